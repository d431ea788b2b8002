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
#include "sink/cpu.h"

atomic64_t csperf_untraced_runs;

static void client_publish(struct csperf_source *source, bool last)
{
	struct pid_namespace *ns = csperf_linger_hide(source);

	csperf_buffer_publish(&source->request, last);
	csperf_linger_published(source, ns, last);
}

static void client_announce(struct csperf_source *source)
{
	csperf_buffer_announce(&source->request);
}

const struct csperf_source_client csperf_pmu_client = {
	.publish = client_publish,
	.announce = client_announce,
	.arm = csperf_cpu_arm,
};

static struct csperf_session *event_open_session(struct perf_event *event, struct csperf_why *why)
{
	struct csperf_config config;
	int ret;

	if (event->parent)
		return csperf_session_get(to_csperf_event(event->parent)->session);

	ret = csperf_options_parse(&event->attr, &config, why);
	if (ret)
		return ERR_PTR(ret);

	/*
	 * A context ID is a PID of the root namespace, if the kernel keeps it at all.
	 * perf asks for them by itself, and decodes without, so this is no refusal.
	 */
	if (!IS_ENABLED(CONFIG_PID_IN_CONTEXTIDR) || task_active_pid_ns(current) != &init_pid_ns)
		config.features &= ~(CSPERF_CONTEXTID1 | CSPERF_CONTEXTID2);

	return csperf_session_open(&csperf_machine, event->cpu,
				   csperf_option(&event->attr, CSPERF_FIELD_SINKID), &config, why);
}

static void event_destroy(struct perf_event *event)
{
	struct csperf_event *ours = to_csperf_event(event);

	if (!event->parent) {
		csperf_linger_unwatch(event);
		csperf_cpus_forget(event, event->cpu);
	}
	csperf_session_put(ours->session);
	kfree_rcu(ours, rcu);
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

	event->hw.state = PERF_HES_STOPPED;
	event->pmu_private = no_free_ptr(ours);
	event->destroy = event_destroy;
	csperf_linger_event_init(event);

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

/* An inherited event's request names its parent, as its trace may outlast it. */
static void event_run(struct perf_event *event)
{
	struct csperf_source *source = csperf_this_source();
	struct csperf_event *ours = to_csperf_event(event);
	struct csperf_request fresh, *request = NULL;

	if (!csperf_source_lingers(source) || !ours->lazy ||
	    source->request.event != (event->parent ?: event) ||
	    !csperf_buffer_serves(&source->request)) {
		csperf_source_flush(source, source->request.event);
		request = &fresh;
		if (!csperf_buffer_prepare(event, request))
			return;
	}

	/* The sync takes a lock that all inherited events share, so look first. */
	if (READ_ONCE(event->addr_filters_gen) != event->hw.addr_filters_gen)
		perf_event_addr_filters_sync(event);

	/* A thread's ITRACE_START says the same each time, and this flag stops it. */
	if (event->cpu < 0)
		event->attach_state |= PERF_ATTACH_ITRACE;

	csperf_source_start(source, request, &ours->config, csperf_aux_paused(event));
	WRITE_ONCE(ours->running, true);
}

static void pmu_start(struct perf_event *event, int flags)
{
	if (!(flags & PERF_EF_RESUME))
		event->hw.state = 0;

	if (READ_ONCE(to_csperf_event(event)->running))
		csperf_source_pause(csperf_this_source(),
				    event->hw.state || csperf_aux_paused(event));
	else if (!(flags & PERF_EF_RESUME))
		event_run(event);
}

static void event_stop(struct perf_event *event, bool removed)
{
	enum csperf_stop how = csperf_linger_stop(event, removed);
	struct csperf_source *source = csperf_this_source();
	struct csperf_event *ours = to_csperf_event(event);

	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (!READ_ONCE(ours->running))
		return;

	/* A group can be throttled from an NMI, and then a pause has to do. */
	if (csperf_source_stop(source, how)) {
		WRITE_ONCE(ours->running, false);
		csperf_linger_stopped(source);
	} else {
		csperf_source_pause(source, true);
	}
}

static void pmu_stop(struct perf_event *event, int flags)
{
	if (!(flags & PERF_EF_PAUSE))
		event_stop(event, false);
	else if (READ_ONCE(to_csperf_event(event)->running))
		csperf_source_pause(csperf_this_source(), true);
}

static int pmu_add(struct perf_event *event, int flags)
{
	csperf_linger_add();
	if (flags & PERF_EF_START)
		pmu_start(event, 0);

	return 0;
}

static void pmu_del(struct perf_event *event, int flags)
{
	event_stop(event, true);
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
	.pmu_enable		= csperf_linger_pmu_enable,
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
