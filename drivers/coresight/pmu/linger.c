// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fetching the trace that context switches have left in the sinks.
 *
 * The next drain would publish it. But once an event is disabled or its task
 * has ended, the reader looks at the buffers, perhaps for the last time, and no
 * callback runs on the CPUs that the task has left. So we hurry those CPUs, and
 * hold the reader or the task until they are done.
 */
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>
#include <linux/sched.h>

#include "core/feed.h"
#include "linger.h"

/* For all CPUs together. One that is later than this publishes all the same. */
#define PATIENCE_NS	(100 * NSEC_PER_MSEC)

/**
 * struct lingerer - written only by its own CPU
 * @event: has stopped lazily there since the CPU last published. Read under RCU.
 * @ends: how often @event has been cleared
 * @fetcher: fetches on behalf of a caller that holds perf's locks
 */
struct lingerer {
	struct perf_event *event;
	unsigned int ends;
	struct irq_work fetcher;
};

static DEFINE_PER_CPU(struct lingerer, lingers);

/* Those with an event. It changes with drains, not with switches. */
static struct cpumask lingering_cpus;

/* csperf_linger_end() must follow before the event is destroyed. */
void csperf_linger_begin(struct perf_event *event)
{
	struct lingerer *linger = this_cpu_ptr(&lingers);

	if (!linger->event)
		cpumask_set_cpu(smp_processor_id(), &lingering_cpus);
	WRITE_ONCE(linger->event, event);
}

void csperf_linger_end(void)
{
	struct lingerer *linger = this_cpu_ptr(&lingers);

	if (!linger->event)
		return;
	WRITE_ONCE(linger->event, NULL);
	cpumask_clear_cpu(smp_processor_id(), &lingering_cpus);
	/* Pairs with linger_fetch(): what has been published is visible. */
	smp_store_release(&linger->ends, linger->ends + 1);
}

/* Inherited events mix their tasks' trace, so a task that ends cannot tell where its own is. */
static bool is_wanted(int cpu)
{
	struct perf_event *event;

	guard(rcu)();
	event = READ_ONCE(per_cpu(lingers, cpu).event);

	return event && ((current->flags & PF_EXITING) ||
			 READ_ONCE(event->state) <= PERF_EVENT_STATE_OFF);
}

/*
 * A CPU that others may be waiting for must not wait for them. So it does its
 * own part first, and only sends word if it is tracing: that holds up a drain.
 */
static void linger_fetch(struct irq_work *work)
{
	u64 deadline = ktime_get_ns() + PATIENCE_NS;
	int cpu;

	if (__this_cpu_read(lingers.event))
		csperf_feed_hurry(smp_processor_id());

	for_each_cpu(cpu, &lingering_cpus) {
		unsigned int *ends = &per_cpu(lingers, cpu).ends;
		/* Pairs with csperf_linger_end(). */
		unsigned int before = smp_load_acquire(ends);

		if (!is_wanted(cpu))
			continue;
		csperf_feed_hurry(cpu);
		/* Pairs with csperf_linger_end(). */
		while (smp_load_acquire(ends) == before && !csperf_feed_is_active() &&
		       ktime_get_ns() < deadline)
			cpu_relax();
	}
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
			irq_work_queue(this_cpu_ptr(&lingers.fetcher));
		return;
	}
}

/* Not an initialiser: Linux 6.12 does not relocate a module's per-CPU data. */
void csperf_linger_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(lingers, cpu).fetcher = IRQ_WORK_INIT_HARD(linger_fetch);
}

void csperf_linger_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(per_cpu_ptr(&lingers.fetcher, cpu));
}
