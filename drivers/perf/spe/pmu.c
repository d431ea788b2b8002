// SPDX-License-Identifier: GPL-2.0-only
/*
 * Starting and stopping a CPU's profiler: what perf's core calls, and the
 * interrupt of a full window. All of it runs on that CPU with interrupts off.
 */
#include <linux/bitfield.h>
#include <linux/device.h>
#include <linux/interrupt.h>

#include <asm/barrier.h>
#include <asm/sysreg.h>

#include "spe.h"

#define RETRY_NS	NSEC_PER_MSEC

/* The registers are unknown after a CPU has been without power. */
void spe_cpu_reset(void)
{
	write_sysreg_s(0, SYS_PMSCR_EL1);
	write_sysreg_s(0, SYS_PMBLIMITR_EL1);
	isb();
	write_sysreg_s(0, SYS_PMBSR_EL1);
	isb();
}

static void buffer_enable(const struct csperf_aux_window *window)
{
	/* The padding must be in memory before the hardware writes over it. */
	dsb(nshst);
	write_sysreg_s((unsigned long)window->data, SYS_PMBPTR_EL1);
	isb();
	write_sysreg_s((unsigned long)(window->data + window->size) | PMBLIMITR_EL1_E,
		       SYS_PMBLIMITR_EL1);
}

/* Profiles for the CPU's event, or arranges to as soon as its buffer has room. */
void spe_cpu_run(struct spe_cpu *cpu)
{
	struct perf_event *event = cpu->event;
	int ret;

	if (!event || event->hw.state)
		return;

	if (spe_event_discards(event)) {
		write_sysreg_s(FIELD_PREP(PMBLIMITR_EL1_FM, PMBLIMITR_EL1_FM_DISCARD) |
			       PMBLIMITR_EL1_E, SYS_PMBLIMITR_EL1);
	} else {
		ret = spe_buffer_open(cpu);
		if (ret == -ENOSPC)
			hrtimer_start(&cpu->retry, RETRY_NS, HRTIMER_MODE_REL_PINNED_HARD);
		if (ret)
			return;
		buffer_enable(&cpu->window);
	}

	spe_event_program(event);
	/* A counter of zero takes the interval that is in force by then. */
	isb();
	write_sysreg_s(local64_read(&event->hw.period_left), SYS_PMSICR_EL1);
	isb();
	write_sysreg_s(event->hw.config, SYS_PMSCR_EL1);
}

/* Whether the buffer, if it has stopped, did so after a whole record because it is full. */
static bool status_is_sound(u64 status)
{
	if (!(status & PMBSR_EL1_S))
		return true;

	return !(status & (PMBSR_EL1_EC_MASK | PMBSR_EL1_EA | PMBSR_EL1_DL)) &&
	       (status & PMBSR_EL1_BUF_BSC_MASK) == PMBSR_EL1_BUF_BSC_FULL;
}

static void cpu_complain(struct irq_work *work)
{
	struct spe_cpu *cpu = container_of(work, struct spe_cpu, complaint);

	dev_err_ratelimited(cpu->spe->dev, "CPU %d lost samples to a fault: PMBSR_EL1 is %#llx\n",
			    smp_processor_id(), cpu->fault);
}

/* Returns false if the hardware misbehaved. */
static bool cpu_collect(struct spe_cpu *cpu)
{
	u64 status = read_sysreg_s(SYS_PMBSR_EL1);
	u64 pointer = read_sysreg_s(SYS_PMBPTR_EL1);
	ssize_t size = -EIO;

	if (status_is_sound(status))
		size = csperf_aux_written(cpu->window.data, cpu->window.size, pointer);
	if (status) {
		write_sysreg_s(0, SYS_PMBSR_EL1);
		/* Lower the interrupt before it is acknowledged. */
		isb();
	}
	spe_buffer_close(cpu, size, status & PMBSR_EL1_COLL ? PERF_AUX_FLAG_COLLISION : 0);
	if (size < 0) {
		cpu->fault = status;
		irq_work_queue(&cpu->complaint);
	}

	return size >= 0;
}

static bool cpu_stop(struct spe_cpu *cpu)
{
	write_sysreg_s(0, SYS_PMSCR_EL1);
	isb();
	/* Records of operations in flight reach the buffer, and then memory. */
	psb_csync();
	dsb(nsh);
	write_sysreg_s(0, SYS_PMBLIMITR_EL1);
	isb();
	local64_set(&cpu->event->hw.period_left, read_sysreg_s(SYS_PMSICR_EL1));

	return !cpu->buffer || cpu_collect(cpu);
}

/* Stops profiling and publishes the samples. The CPU keeps its event. */
void spe_cpu_halt(struct spe_cpu *cpu)
{
	if (!cpu->event)
		return;
	hrtimer_try_to_cancel(&cpu->retry);
	if (cpu->buffer || spe_event_discards(cpu->event))
		cpu_stop(cpu);
}

irqreturn_t spe_interrupt(int irq, void *data)
{
	struct spe_cpu *cpu = data;

	/* A stop may have dealt with the cause since the interrupt was raised. */
	if (!(read_sysreg_s(SYS_PMBSR_EL1) & PMBSR_EL1_S))
		return IRQ_NONE;

	if (!cpu->buffer)
		spe_cpu_reset();
	else if (cpu_stop(cpu))
		spe_cpu_run(cpu);
	else	/* A fault that persists must not become a storm of interrupts. */
		hrtimer_start(&cpu->retry, NSEC_PER_SEC, HRTIMER_MODE_REL_PINNED_HARD);

	return IRQ_HANDLED;
}

static enum hrtimer_restart cpu_retry(struct hrtimer *timer)
{
	spe_cpu_run(container_of(timer, struct spe_cpu, retry));
	return HRTIMER_NORESTART;
}

static void pmu_start(struct perf_event *event, int flags)
{
	struct spe *spe = to_spe(event->pmu);
	struct spe_cpu *cpu = this_cpu_ptr(spe->percpu);

	/* A thread can visit CPUs that are another PMU's, or have no profiler. */
	if (!cpumask_test_cpu(smp_processor_id(), &spe->cpus))
		return;

	spe_cpu_halt(cpu);
	event->hw.state = 0;
	cpu->event = event;
	spe_cpu_run(cpu);
}

static void pmu_stop(struct perf_event *event, int flags)
{
	struct spe_cpu *cpu = this_cpu_ptr(to_spe(event->pmu)->percpu);

	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (cpu->event != event)
		return;

	/* A group can be throttled from an NMI. The next start or stop does the rest. */
	if (in_nmi()) {
		write_sysreg_s(0, SYS_PMSCR_EL1);
		return;
	}
	spe_cpu_halt(cpu);
	cpu->event = NULL;
}

static int pmu_add(struct perf_event *event, int flags)
{
	if (this_cpu_ptr(to_spe(event->pmu)->percpu)->event)
		return -EBUSY;
	if (flags & PERF_EF_START)
		pmu_start(event, 0);

	return 0;
}

/* There is nothing to count. */
static void pmu_read(struct perf_event *event)
{
}

void spe_pmu_init(struct spe *spe)
{
	int i;

	for_each_possible_cpu(i) {
		struct spe_cpu *cpu = per_cpu_ptr(spe->percpu, i);

		cpu->spe = spe;
		cpu->complaint = IRQ_WORK_INIT_HARD(cpu_complain);
		hrtimer_setup(&cpu->retry, cpu_retry, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
	}

	spe->pmu = (struct pmu) {
		.module		= THIS_MODULE,
		.parent		= spe->dev,
		.capabilities	= PERF_PMU_CAP_EXCLUSIVE | PERF_PMU_CAP_ITRACE,
		.task_ctx_nr	= perf_sw_context,
		.attr_groups	= spe_groups,
		.event_init	= spe_event_init,
		.add		= pmu_add,
		.del		= pmu_stop,
		.start		= pmu_start,
		.stop		= pmu_stop,
		.read		= pmu_read,
		.setup_aux	= spe_buffer_setup,
		.free_aux	= spe_buffer_free,
	};
}
