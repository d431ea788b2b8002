/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_CONFIG_H
#define _CSPERF_CONFIG_H

#include <linux/csperf.h>

u64 csperf_serial(void);
void csperf_config_set_serial(struct csperf_config *config);

#endif /* _CSPERF_CONFIG_H */
