/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_FILTERS_H
#define _CSPERF_FILTERS_H

#include <linux/csperf.h>
#include <linux/perf_event.h>

#include "core/log.h"

int csperf_filters_check(struct list_head *filters, unsigned int comparators,
			 struct csperf_why *why);
void csperf_filters_apply(struct csperf_config *config, struct list_head *filters,
			  const struct perf_addr_filter_range *ranges);

#endif /* _CSPERF_FILTERS_H */
