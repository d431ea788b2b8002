/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_CPU_H
#define _CSPERF_CPU_H

#include <linux/percpu.h>
#include <linux/smp.h>

#include "source.h"

/**
 * struct csperf_cpu - a CPU's source, and the interrupts that serve it
 * @source: see source.h
 * @cpu: whose it is
 * @armed_ns: the delay that @timer was last started with; 0 once it has fired
 * @timer: it is left to lapse rather than cancelled
 * @kicked: what other CPUs have asked for
 * @csd: their interrupt to us
 * @asleep: the tracer has been turned off for a power-down
 */
struct csperf_cpu {
	struct csperf_source source;
	int cpu;
	u64 armed_ns;
	struct hrtimer timer;
	unsigned long kicked;
	call_single_data_t csd;
	bool asleep;
};

DECLARE_PER_CPU(struct csperf_cpu, csperf_cpus);

static inline struct csperf_source *csperf_this_source(void)
{
	return &this_cpu_ptr(&csperf_cpus)->source;
}

/* Interrupts must be off. */
void csperf_cpu_arm(struct csperf_source *source, u64 delay);
void csperf_cpu_hurry(int cpu);
bool csperf_cpu_is_hurried(int cpu);

/* These may sleep. */
void csperf_cpu_sync(int cpu);
void csperf_cpu_online(int cpu);
void csperf_cpus_forget(const void *event_or_aux, int cpu);
int csperf_cpus_init(const struct csperf_source_client *client);
void csperf_cpus_exit(void);

#endif /* _CSPERF_CPU_H */
