/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Find a perf PMU by name from kernel code. A module that calls these functions
 * says CSPERF_IMPORT() once. See Documentation/pmu-lookup.rst.
 */
#ifndef _LINUX_PMU_LOOKUP_H
#define _LINUX_PMU_LOOKUP_H

#include <linux/csperf-compat.h>
#include <linux/perf_event.h>

int csperf_pmu_type(const char *name);
struct perf_event *csperf_pmu_create_counter(const char *name, const struct perf_event_attr *attr,
					     int cpu, struct task_struct *task,
					     perf_overflow_handler_t handler, void *context);

#endif /* _LINUX_PMU_LOOKUP_H */
