/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_SPE_H
#define _CSPERF_SPE_H

#include <linux/csperf-compat.h>
#include <linux/cpumask.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/notifier.h>
#include <linux/perf_event.h>

#include "aux/window.h"

#define DFR0_SPE_VERSION	GENMASK_ULL(35, 32)
#define SPE_VERSION_1_2		3

/**
 * struct spe_cpu - one CPU's profiler. Only that CPU touches it, with interrupts off.
 * @spe: the PMU
 * @event: the event that is started here, or NULL
 * @buffer: what the hardware writes to, or NULL if it has no window
 * @window: the part of @buffer that it may fill
 * @retry: looks for room again while the buffer is full
 * @complaint: logs a fault, which cannot be done inside the scheduler
 * @fault: the status that it logs
 */
struct spe_cpu {
	struct spe *spe;
	struct perf_event *event;
	struct spe_buffer *buffer;
	struct csperf_aux_window window;
	struct hrtimer retry;
	struct irq_work complaint;
	u64 fault;
};

/**
 * struct spe - the profilers of CPUs that are alike and share an interrupt
 * @pmu: perf's part
 * @dev: the hardware device
 * @cpus: its CPUs
 * @percpu: the state of each
 * @irq: their interrupt
 * @hotplug: in the list of the hotplug state
 * @idle: hears that a CPU may lose power
 * @version: as ID_AA64DFR0_EL1 gives it
 * @pmsidr: the register of that name
 * @events: the events that can be filtered on
 * @device: what the hardware needs of a window
 */
struct spe {
	struct pmu pmu;
	struct device *dev;
	struct cpumask cpus;
	struct spe_cpu __percpu *percpu;
	int irq;
	struct hlist_node hotplug;
	struct notifier_block idle;
	unsigned int version;
	u64 pmsidr;
	u64 events;
	struct csperf_aux_device device;
};

static inline struct spe *to_spe(struct pmu *pmu)
{
	return container_of(pmu, struct spe, pmu);
}

/* terms.c */
extern const struct attribute_group *spe_groups[];
int spe_event_init(struct perf_event *event);
bool spe_event_discards(const struct perf_event *event);
void spe_event_program(const struct perf_event *event);

/* buffer.c */
void *spe_buffer_setup(struct perf_event *event, void **pages, int nr_pages, bool overwrite);
void spe_buffer_free(void *aux);
int spe_buffer_open(struct spe_cpu *cpu);
void spe_buffer_close(struct spe_cpu *cpu, ssize_t size, u64 flags);

/* pmu.c */
void spe_pmu_init(struct spe *spe);
void spe_cpu_reset(void);
void spe_cpu_run(struct spe_cpu *cpu);
void spe_cpu_halt(struct spe_cpu *cpu);
irqreturn_t spe_interrupt(int irq, void *data);

#endif /* _CSPERF_SPE_H */
