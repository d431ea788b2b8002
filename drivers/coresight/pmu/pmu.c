// SPDX-License-Identifier: GPL-2.0-only
/*
 * The cs_etm PMU: what perf's core calls.
 */
#include <linux/pid_namespace.h>
#include <linux/sched.h>

#include "buffer.h"
#include "event.h"
#include "filters.h"
#include "linger.h"
#include "options.h"
#include "pmu.h"

#define CONTEXT_IDS	(CSPERF_CONTEXTID1 | CSPERF_CONTEXTID2)

atomic64_t csperf_untraced_runs;

/* perf has disabled the PMU only to schedule an event in, or to switch tasks. */
static DEFINE_PER_CPU(bool, scheduling);

static struct perf_event *run_event(const struct csperf_run *run)
{
	return container_of(run->client, struct csperf_event, client)->event;
}

static void client_publish(const struct csperf_run *run, bool more)
{
	csperf_buffer_publish(run_event(run), run, more);
	csperf_linger_end();
}

static void client_announce(const struct csperf_run *run)
{
	csperf_buffer_announce(run_event(run), run);
}

/* A context ID is a PID of the root namespace, which others must not learn. */
static int check_context_ids(const struct csperf_config *config, struct csperf_why *why)
{
	if (!(config->features & CONTEXT_IDS))
		return 0;

	if (!IS_ENABLED(CONFIG_PID_IN_CONTEXTIDR))
		return csperf_explain(why, -EOPNOTSUPP,
				      "option contextid needs a kernel with CONFIG_PID_IN_CONTEXTIDR; use contextid=0");
	if (task_active_pid_ns(current) != &init_pid_ns)
		return csperf_explain(why, -EPERM,
				      "option contextid is only for the root PID namespace; use contextid=0 or --per-thread");

	return 0;
}

static struct csperf_session *event_open_session(struct perf_event *event, struct csperf_why *why)
{
	struct csperf_config config;
	int ret;

	if (event->parent)
		return csperf_session_get(to_csperf_event(event->parent)->session);

	ret = csperf_options_parse(&event->attr, &config, why) ?: check_context_ids(&config, why);
	if (ret)
		return ERR_PTR(ret);

	return csperf_session_open(&csperf_machine, event->cpu,
				   csperf_option(&event->attr, CSPERF_FIELD_SINKID), &config, why);
}

static void event_destroy(struct perf_event *event)
{
	struct csperf_event *ours = to_csperf_event(event);

	if (!event->parent) {
		csperf_watch_remove(&ours->session->watch);
		csperf_feeds_forget(&ours->client, event->cpu);
	}
	csperf_session_put(ours->session);
	kfree(ours);
}

static int event_create(struct perf_event *event, struct csperf_why *why)
{
	struct csperf_event *ours __free(kfree) = kzalloc_obj(*ours);

	if (!ours)
		return csperf_explain(why, -ENOMEM, CSPERF_NO_MEMORY);

	ours->session = event_open_session(event, why);
	if (IS_ERR(ours->session))
		return PTR_ERR(ours->session);
	ours->config = ours->session->config;
	ours->client.publish = client_publish;
	ours->client.announce = client_announce;
	ours->event = event;

	/*
	 * Any task can publish into a CPU's buffer, and with context IDs the trace
	 * itself says whose it is. So it needs no record at a switch, not even the
	 * ITRACE_START that this flag stops.
	 */
	ours->lazy = event->cpu >= 0 && event->hw.target && (ours->config.features & CONTEXT_IDS);
	if (ours->lazy)
		event->attach_state |= PERF_ATTACH_ITRACE;

	event->hw.state = PERF_HES_STOPPED;
	event->pmu_private = no_free_ptr(ours);
	event->destroy = event_destroy;

	return 0;
}

static int pmu_event_init(struct perf_event *event)
{
	struct csperf_why why;
	int ret;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;

	ret = event_create(event, &why);
	if (ret)
		csperf_log_refusal(&why);

	return ret;
}

static void event_run(struct perf_event *event)
{
	struct csperf_event *ours = to_csperf_event(event);
	const struct csperf_run *last = ours->lazy ? csperf_feed_lingering() : NULL;
	struct perf_event *parent = event->parent ?: event;
	struct csperf_run run;

	if (last && run_event(last) == parent && csperf_buffer_serves(parent, last))
		run = *last;
	else if (!csperf_buffer_prepare(event, &run))
		return;

	/* The sync takes a lock that all inherited events share, so look first. */
	if (READ_ONCE(event->addr_filters_gen) != event->hw.addr_filters_gen)
		perf_event_addr_filters_sync(event);

	/* A thread's ITRACE_START says the same each time, and this flag stops it. */
	if (event->cpu < 0)
		event->attach_state |= PERF_ATTACH_ITRACE;

	run.client = &to_csperf_event(parent)->client;
	run.config = &ours->config;
	csperf_feed_start(&run, csperf_aux_paused(event));
	WRITE_ONCE(ours->running, true);
}

static void pmu_start(struct perf_event *event, int flags)
{
	if (!(flags & PERF_EF_RESUME))
		event->hw.state = 0;

	if (READ_ONCE(to_csperf_event(event)->running))
		csperf_feed_pause(event->hw.state || csperf_aux_paused(event));
	else if (!(flags & PERF_EF_RESUME))
		event_run(event);
}

/*
 * Whether the event stops only because its task is switched out. perf ends a
 * task's events in the same way, but with the context's mutex held.
 */
static bool is_switch(const struct perf_event *event)
{
	return event->hw.target && !event->ctx->is_active && !in_hardirq() &&
	       !(csperf_task_may_end() && mutex_is_locked(&event->ctx->mutex));
}

/* Lingering needs pmu_enable() to see the event disabled, which a group can prevent. */
static bool may_linger(struct perf_event *event)
{
	return to_csperf_event(event)->lazy && event->group_leader == event &&
	       event->pmu_ctx->pmu == event->pmu;
}

/*
 * perf drops a CPU's events when it goes offline, and does not bring them back.
 * In an interrupt, somebody is disabling the event and will read the buffer next.
 * A thread's event that stops for good has no later chance to publish.
 */
static enum csperf_stop stop_urgency(struct perf_event *event)
{
	if (!event->hw.target && !cpu_active(event->cpu))
		return CSPERF_STOP_CUT;
	if (is_switch(event))
		return may_linger(event) ? CSPERF_STOP_LAZILY : CSPERF_STOP_SOON;

	return in_hardirq() || event->cpu < 0 ? CSPERF_STOP_NOW : CSPERF_STOP_SOON;
}

/* Returns false, having done nothing, where only a pause is possible. */
static bool event_halt(struct perf_event *event)
{
	const struct csperf_run *last;

	if (!csperf_feed_stop(stop_urgency(event)))
		return false;

	last = csperf_feed_lingering();
	if (last)
		csperf_linger_begin(run_event(last));
	else
		csperf_linger_end();

	return true;
}

static void pmu_stop(struct perf_event *event, int flags)
{
	struct csperf_event *ours = to_csperf_event(event);

	if (!(flags & PERF_EF_PAUSE))
		event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (!READ_ONCE(ours->running))
		return;

	/* A group can be throttled from an NMI, and then a pause has to do. */
	if (!(flags & PERF_EF_PAUSE) && event_halt(event))
		WRITE_ONCE(ours->running, false);
	else
		csperf_feed_pause(true);
}

static int pmu_add(struct perf_event *event, int flags)
{
	__this_cpu_write(scheduling, true);
	if (flags & PERF_EF_START)
		pmu_start(event, 0);

	return 0;
}

static void pmu_del(struct perf_event *event, int flags)
{
	__this_cpu_write(scheduling, is_switch(event));
	pmu_stop(event, PERF_EF_UPDATE);
}

/* The only callback that runs when an event is disabled while its task is elsewhere. */
static void pmu_enable(struct pmu *pmu)
{
	if (__this_cpu_read(scheduling)) {
		__this_cpu_write(scheduling, false);
		return;
	}
	csperf_watch_look();
	csperf_linger_look();
}

/* perf wants this if there is a pmu_enable. */
static void pmu_disable(struct pmu *pmu)
{
}

/* Or perf would disable and enable the PMU once more around each add. */
static void pmu_start_txn(struct pmu *pmu, unsigned int flags)
{
}

static int pmu_commit_txn(struct pmu *pmu)
{
	return 0;
}

static void pmu_cancel_txn(struct pmu *pmu)
{
}

/* There is nothing to count. */
static void pmu_read(struct perf_event *event)
{
}

/* perf does not say which event the filters are for, so they must suit every tracer. */
static unsigned int fewest_comparators(void)
{
	unsigned int fewest = UINT_MAX;
	struct csperf_node *node;

	guard(mutex)(&csperf_machine.lock);
	list_for_each_entry(node, &csperf_machine.nodes, link)
		if (node->desc.kind == CSPERF_TRACER)
			fewest = min(fewest, node->desc.comparators);

	return fewest;
}

static int pmu_filters_validate(struct list_head *filters)
{
	struct csperf_why why;
	int ret = csperf_filters_check(filters, fewest_comparators(), &why);

	if (ret)
		csperf_log_refusal(&why);

	return ret;
}

static void pmu_filters_sync(struct perf_event *event)
{
	csperf_filters_apply(&to_csperf_event(event)->config, &perf_event_addr_filters(event)->list,
			     event->addr_filter_ranges);
}

struct pmu csperf_pmu = {
	.module			= THIS_MODULE,
	.capabilities		= PERF_PMU_CAP_EXCLUSIVE | PERF_PMU_CAP_ITRACE |
				  PERF_PMU_CAP_AUX_PAUSE | PERF_PMU_CAP_AUX_PREFER_LARGE,
	.task_ctx_nr		= perf_sw_context,
	.attr_groups		= csperf_pmu_groups,
	.pmu_enable		= pmu_enable,
	.pmu_disable		= pmu_disable,
	.event_init		= pmu_event_init,
	.add			= pmu_add,
	.del			= pmu_del,
	.start			= pmu_start,
	.stop			= pmu_stop,
	.read			= pmu_read,
	.start_txn		= pmu_start_txn,
	.commit_txn		= pmu_commit_txn,
	.cancel_txn		= pmu_cancel_txn,
	.setup_aux		= csperf_buffer_setup,
	.free_aux		= csperf_buffer_free,
	.nr_addr_filters	= CSPERF_MAX_FILTERS,
	.addr_filters_validate	= pmu_filters_validate,
	.addr_filters_sync	= pmu_filters_sync,
};

int csperf_pmu_init(void)
{
	csperf_formats_init();
	csperf_linger_init();
	return perf_pmu_register(&csperf_pmu, "cs_etm", -1);
}

/* Kernels differ in what this does to live events, but each event pins the module. */
void csperf_pmu_exit(void)
{
	perf_pmu_unregister(&csperf_pmu);
	csperf_linger_exit();
}
