// SPDX-License-Identifier: GPL-2.0-only
/*
 * Letting trace linger in a sink over a context switch, and noticing that an
 * event is disabled while its task is elsewhere. Both lean on how perf's core
 * works inside, and no other file does.
 *
 * The next drain would publish what lingers. But once an event is disabled or
 * its task has ended, the reader looks at the buffers, perhaps for the last time,
 * and none of the event's callbacks runs on the CPUs that the task has left.
 * pmu_enable() does run, on one CPU, just after the change of state. There we
 * hurry the others, and note that a snapshot is most likely being taken.
 */
#include <linux/csperf-mgmt.h>
#include <linux/irq_work.h>
#include <linux/pid_namespace.h>

#include "event.h"
#include "linger.h"
#include "sink/cpu.h"

/* Another CPU must answer, and then drain its sink. If it takes longer, it still publishes. */
#define FETCH_DEADLINES	10

/* perf has disabled the PMU only to schedule an event in, or to switch tasks. */
static DEFINE_PER_CPU(bool, scheduling);

/* The event that has lingered since the CPU last published all it had. Read under RCU. */
static DEFINE_PER_CPU(struct perf_event *, lingering);

/* The CPUs that have one. It changes with drains, not with switches. */
static struct cpumask lingering_cpus;

/* Fetches on behalf of a caller that holds locks. */
static DEFINE_PER_CPU(struct irq_work, fetcher);

static HLIST_HEAD(watched);	/* read under RCU */
static DEFINE_MUTEX(watched_lock);

/*
 * Any task can publish into a CPU's buffer, and with context IDs the trace itself
 * says whose it is. So it needs no record at a switch, not even the ITRACE_START
 * that this flag stops.
 */
void csperf_linger_event_init(struct perf_event *event)
{
	struct csperf_event *ours = to_csperf_event(event);

	ours->lazy = CSPERF_LINUX_IS_TESTED && event->cpu >= 0 && event->hw.target &&
		     (ours->config.features & (CSPERF_CONTEXTID1 | CSPERF_CONTEXTID2));
	if (ours->lazy)
		event->attach_state |= PERF_ATTACH_ITRACE;
}

/* perf ends a task's events when it exits, and when it executes a privileged program. */
static bool task_may_end(void)
{
	return (current->flags & PF_EXITING) || current->in_execve;
}

void csperf_linger_add(void)
{
	__this_cpu_write(scheduling, true);
}

/* How to stop an event, which with @removed is being scheduled out. */
enum csperf_stop csperf_linger_stop(struct perf_event *event, bool removed)
{
	bool is_switch = removed && event->hw.target && !event->ctx->is_active && !in_hardirq() &&
			 !task_may_end();

	if (removed)
		__this_cpu_write(scheduling, is_switch);

	/* perf drops a CPU's events when it goes offline, and does not bring them back. */
	if (!cpu_active(smp_processor_id()))
		return event->hw.target ? CSPERF_STOP_PUBLISH : CSPERF_STOP_CUT;

	/* In a group, an event can be disabled without our pmu_enable() being called. */
	return is_switch && to_csperf_event(event)->lazy && event->group_leader == event &&
	       event->pmu_ctx->pmu == event->pmu ? CSPERF_STOP_LINGER : CSPERF_STOP_PUBLISH;
}

void csperf_linger_stopped(struct csperf_source *source)
{
	if (!csperf_source_lingers(source))
		return;
	if (!__this_cpu_read(lingering))
		cpumask_set_cpu(smp_processor_id(), &lingering_cpus);
	WRITE_ONCE(*this_cpu_ptr(&lingering), source->request.event);
}

/*
 * perf puts the current task's IDs into each record, and while trace lingers that
 * is a stranger. In a namespace that has no tasks, they are 0. All records of a
 * per-CPU event are written on its CPU, so no other sees the change.
 */
struct pid_namespace *csperf_linger_hide(struct csperf_source *source)
{
	static struct pid_namespace nowhere;
	struct perf_event *event = source->request.event;
	struct pid_namespace *ns = event->ns;

	if (event->cpu < 0 || !event->hw.target || !__this_cpu_read(lingering) || source->config)
		return NULL;
	event->ns = &nowhere;

	return ns;
}

/* @ns is what csperf_linger_hide() returned. */
void csperf_linger_published(struct csperf_source *source, struct pid_namespace *ns, bool last)
{
	if (ns)
		source->request.event->ns = ns;
	if (!last || !__this_cpu_read(lingering))
		return;
	/* Pairs with is_wanted(): what has been published is visible. */
	smp_store_release(this_cpu_ptr(&lingering), NULL);
	cpumask_clear_cpu(smp_processor_id(), &lingering_cpus);
}

/* Inherited events mix their tasks' trace, so a task that ends cannot tell where its own is. */
static bool is_wanted(int cpu)
{
	struct perf_event *event;

	guard(rcu)();
	/* Pairs with csperf_linger_published(). */
	event = smp_load_acquire(per_cpu_ptr(&lingering, cpu));

	return event && (task_may_end() || READ_ONCE(event->state) <= PERF_EVENT_STATE_OFF);
}

static void linger_fetch(struct irq_work *work)
{
	u64 patience = FETCH_DEADLINES * READ_ONCE(csperf_deadline_us) + CS_TIMEOUT_US;
	struct csperf_source *source = csperf_this_source();
	int cpu, here = smp_processor_id();
	u64 deadline;

	if (is_wanted(here))
		csperf_source_flush(source, NULL);

	/* Their drains must not have to wait for us. */
	csperf_source_yield(source);
	deadline = ktime_get_mono_fast_ns() + patience * NSEC_PER_USEC;
	for_each_cpu(cpu, &lingering_cpus)
		if (cpu != here && is_wanted(cpu))
			csperf_cpu_hurry(cpu);
	for_each_cpu(cpu, &lingering_cpus)
		while (cpu != here && is_wanted(cpu) && csperf_cpu_is_hurried(cpu) &&
		       ktime_get_mono_fast_ns() < deadline)
			cpu_relax();
	csperf_source_resume(source);
}

/*
 * If this is an interrupt, the reader is waiting for it and the task is running
 * here. Otherwise the task may be starting on another CPU, which would then be
 * spinning on the lock that our caller holds.
 */
void csperf_linger_pmu_enable(struct pmu *pmu)
{
	struct csperf_event *ours;
	int cpu;

	if (__this_cpu_read(scheduling)) {
		__this_cpu_write(scheduling, false);
		return;
	}

	hlist_for_each_entry_rcu(ours, &watched, watch, rcu_read_lock_any_held())
		if (READ_ONCE(ours->watched->state) == PERF_EVENT_STATE_OFF)
			WRITE_ONCE(ours->disabled, true);

	for_each_cpu(cpu, &lingering_cpus) {
		if (!is_wanted(cpu))
			continue;
		if (in_hardirq() && !in_nmi())
			linger_fetch(NULL);
		else
			irq_work_queue(this_cpu_ptr(&fetcher));
		return;
	}
}

/* From now on, a disable of @event sets its &csperf_event.disabled. */
void csperf_linger_watch(struct perf_event *event)
{
	struct csperf_event *ours = to_csperf_event(event);

	guard(mutex)(&watched_lock);
	if (ours->watched)
		return;
	ours->watched = event;
	hlist_add_head_rcu(&ours->watch, &watched);
}

/* perf frees an event only after a grace period, so a look in progress is safe. */
void csperf_linger_unwatch(struct perf_event *event)
{
	guard(mutex)(&watched_lock);
	hlist_del_init_rcu(&to_csperf_event(event)->watch);
}

/* Not an initialiser: Linux 6.12 does not relocate a module's per-CPU data. */
void csperf_linger_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(fetcher, cpu) = IRQ_WORK_INIT_HARD(linger_fetch);
}

void csperf_linger_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(per_cpu_ptr(&fetcher, cpu));
}
