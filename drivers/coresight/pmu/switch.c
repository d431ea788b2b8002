// SPDX-License-Identifier: GPL-2.0-only
/*
 * Without context IDs, only its AUX record says which thread a CPU's trace is from.
 * But perf keeps an event running from thread to thread if it is CPU-wide, or both
 * have inherited it. So while there is such an event, each switch ends a record.
 */
#include <linux/csperf-tracepoint.h>

#include "pmu.h"

static DEFINE_MUTEX(lock);
static struct tracepoint *sched_switch;
static unsigned int users;

static void switch_probe(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	struct csperf_source *source = csperf_this_source();

	if (source->config && source->request.by_thread)
		csperf_source_flush(source, NULL);
}

int csperf_switch_get(struct csperf_why *why)
{
	guard(mutex)(&lock);

	sched_switch = sched_switch ?: csperf_tracepoint("sched_switch");
	if (!IS_ENABLED(CONFIG_TRACEPOINTS) || !sched_switch)
		return csperf_explain(why, -EOPNOTSUPP,
				      "threads cannot be told apart with neither context IDs nor tracepoints; add --per-thread");
	if (!users && tracepoint_probe_register(sched_switch, switch_probe, NULL))
		return csperf_explain(why, -ENOMEM, CSPERF_NO_MEMORY);
	users++;

	return 0;
}

void csperf_switch_put(void)
{
	guard(mutex)(&lock);

	if (IS_ENABLED(CONFIG_TRACEPOINTS) && !--users)
		tracepoint_probe_unregister(sched_switch, switch_probe, NULL);
}
