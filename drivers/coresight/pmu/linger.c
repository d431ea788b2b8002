// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fetching the trace that context switches have left in the sinks.
 *
 * The next drain would publish it. But once an event is disabled or its task
 * has ended, the reader looks at the buffers, perhaps for the last time, and no
 * callback runs on the CPUs that the task has left. So we hurry those CPUs, and
 * hold the reader or the task until they are done, unless it is being traced.
 */
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>

#include "core/feed.h"
#include "linger.h"

/* For all other CPUs together. One that is later than this publishes all the same. */
#define PATIENCE_NS	(100 * NSEC_PER_MSEC)

/* The event that has stopped lazily since the CPU last published. Read under RCU. */
static DEFINE_PER_CPU(struct perf_event *, lingering);

/* The CPUs that have one. It changes with drains, not with switches. */
static struct cpumask lingering_cpus;

/* Fetches on behalf of a caller that cannot wait. */
static DEFINE_PER_CPU(struct irq_work, fetcher);

/* csperf_linger_end() must follow before the event is destroyed. */
void csperf_linger_begin(struct perf_event *event)
{
	if (!__this_cpu_read(lingering))
		cpumask_set_cpu(smp_processor_id(), &lingering_cpus);
	WRITE_ONCE(*this_cpu_ptr(&lingering), event);
}

void csperf_linger_end(void)
{
	if (!__this_cpu_read(lingering))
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
	/* Pairs with csperf_linger_end(). */
	event = smp_load_acquire(per_cpu_ptr(&lingering, cpu));

	return event && (csperf_task_may_end() || READ_ONCE(event->state) <= PERF_EVENT_STATE_OFF);
}

/*
 * A CPU that others may be waiting for must not wait for them. So it does its
 * own part first, and only sends word if it is tracing: that holds up a drain.
 */
static void linger_fetch(struct irq_work *work)
{
	u64 deadline;
	int cpu;

	if (__this_cpu_read(lingering))
		csperf_feed_hurry(smp_processor_id());

	for_each_cpu(cpu, &lingering_cpus)
		if (is_wanted(cpu))
			csperf_feed_hurry(cpu);
	if (csperf_feed_is_active())
		return;

	deadline = ktime_get_ns() + PATIENCE_NS;
	for_each_cpu(cpu, &lingering_cpus)
		while (is_wanted(cpu) && csperf_feed_is_hurried(cpu) && ktime_get_ns() < deadline)
			cpu_relax();
}

/*
 * Called when an event may have been disabled, or its task be ending. If this
 * is an interrupt, the reader is waiting for it and the task is running here.
 * Otherwise the task may be starting on another CPU, which would then be
 * spinning on the lock that our caller holds.
 */
void csperf_linger_look(void)
{
	int cpu;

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
