/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_PMU_H
#define _CSPERF_PMU_H

#include <linux/perf_event.h>

#include "bus/bus.h"
#include "sink/source.h"

extern struct pmu csperf_pmu;
extern const struct attribute_group *csperf_pmu_groups[];
extern const struct csperf_source_client csperf_pmu_client;
extern const struct csperf_observer csperf_pmu_observer;

/* How often a task has been scheduled on a CPU that its event could not trace. */
extern atomic64_t csperf_untraced_runs;

void csperf_formats_init(void);
int csperf_pmu_init(void);
void csperf_pmu_exit(void);

#endif /* _CSPERF_PMU_H */
