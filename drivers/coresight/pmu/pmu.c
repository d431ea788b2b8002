// SPDX-License-Identifier: GPL-2.0-only
/*
 * The cs_etm PMU: what perf's core calls.
 */
#include <linux/pid_namespace.h>
#include <linux/sched.h>

#include "options.h"
#include "pmu.h"

atomic64_t csperf_untraced_runs;

static LIST_HEAD(cpu_events);	/* under the graph's lock */

static int event_open_session(struct csperf_event *ours, struct perf_event *event,
			      struct csperf_why *why)
{
	struct csperf_config config;
	bool asked;
	int ret;

	ours->event = event;
	if (event->parent) {
		ours->session = csperf_session_get(to_csperf_event(event->parent)->session);
		return 0;
	}

	ret = csperf_options_parse(&event->attr, &config, why);
	if (ret)
		return ret;
	asked = config.features & CSPERF_CONTEXTIDS;

	/*
	 * A context ID is a PID of the root namespace, if the kernel keeps it at all.
	 * perf asks for them by itself, and decodes without, so this is no refusal.
	 */
	if (!IS_ENABLED(CONFIG_PID_IN_CONTEXTIDR) || task_active_pid_ns(current) != &init_pid_ns)
		config.features &= ~CSPERF_CONTEXTIDS;
	ours->by_thread = event->cpu >= 0 && !(config.features & CSPERF_CONTEXTIDS) &&
			  (event->hw.target ? event->attr.inherit : asked);

	ours->session = csperf_session_open(&csperf_machine, event->cpu,
					    csperf_option(&event->attr, CSPERF_FIELD_SINKID),
					    &config, why);
	if (IS_ERR(ours->session))
		return PTR_ERR(ours->session);

	ret = ours->by_thread ? csperf_switch_get(why) : 0;
	if (ret) {
		csperf_session_put(ours->session);
	} else if (event->cpu >= 0) {
		guard(mutex)(&csperf_machine.lock);
		list_add_tail(&ours->link, &cpu_events);
	}

	return ret;
}

static void event_destroy(struct perf_event *event)
{
	struct csperf_event *ours = to_csperf_event(event);

	if (!event->parent && event->cpu >= 0) {
		guard(mutex)(&csperf_machine.lock);
		list_del(&ours->link);
	}
	if (ours->by_thread)
		csperf_switch_put();
	csperf_session_put(ours->session);
	kfree(ours);
}

static int pmu_event_init(struct perf_event *event)
{
	struct csperf_why why = { CSPERF_NO_MEMORY };
	struct csperf_event *ours;
	int ret;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;

	ours = kzalloc_obj(*ours);
	ret = ours ? event_open_session(ours, event, &why) : -ENOMEM;
	if (ret) {
		kfree(ours);
		csperf_log_refusal(&why);
		return ret;
	}
	ours->config = ours->session->config;

	event->hw.state = PERF_HES_STOPPED;
	event->pmu_private = ours;
	event->destroy = event_destroy;

	return 0;
}

/* A recording of all other CPUs is meant to have this one too, but perf opens no event for it. */
void csperf_pmu_cpu_online(int cpu)
{
	struct csperf_event *ours;

	list_for_each_entry(ours, &cpu_events, link) {
		struct cpumask *cpus = &ours->session->recording->cpus;

		if (cpumask_test_and_set_cpu(cpu, cpus))
			continue;
		if (cpumask_subset(cpu_online_mask, cpus) &&
		    !smp_call_on_cpu(ours->event->cpu, csperf_buffer_lacks_cpu, ours->event, false))
			csperf_log("CPU %d is not traced: it was offline when the recording began",
				   cpu);
		else
			cpumask_clear_cpu(cpu, cpus);
	}
}

static void event_run(struct perf_event *event)
{
	struct csperf_event *ours = to_csperf_event(event);
	struct csperf_request request __uninitialized;

	if (!csperf_buffer_prepare(event, &request))
		return;

	/* The sync takes a lock that all inherited events share, so look first. */
	if (READ_ONCE(event->addr_filters_gen) != event->hw.addr_filters_gen)
		perf_event_addr_filters_sync(event);

	csperf_source_start(csperf_this_source(), &request, &ours->config);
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

static __flatten void pmu_stop(struct perf_event *event, int flags)
{
	struct csperf_source *source = csperf_this_source();
	struct csperf_event *ours = to_csperf_event(event);
	bool exiting = event->hw.target && (current->flags & PF_EXITING);
	/* perf drops a CPU's own events when it goes offline, and does not bring them back. */
	bool offline = !cpu_active(smp_processor_id());
	enum csperf_gap gap = offline && !event->hw.target ? CSPERF_GAP_REMOVED : CSPERF_GAP_NONE;

	if (!(flags & PERF_EF_PAUSE))
		event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (!READ_ONCE(ours->running))
		return;

	/* A group can be throttled from an NMI, and then a pause has to do. */
	if ((flags & PERF_EF_PAUSE) || !csperf_source_stop(source, exiting || offline, gap)) {
		csperf_source_pause(source, true);
		return;
	}
	WRITE_ONCE(ours->running, false);

	/* The reader may now look for the last time, though other tasks trace on. */
	if (exiting && (source->request.owner & CSPERF_OWNER_SHARED))
		csperf_cpus_drain();
}

static __flatten int pmu_add(struct perf_event *event, int flags)
{
	if (flags & PERF_EF_START)
		pmu_start(event, 0);

	return 0;
}

/* There is nothing to count. */
static void pmu_read(struct perf_event *event)
{
}

/* perf does not say which event the filters are for, so they must suit every tracer. */
static int pmu_filters_validate(struct list_head *filters)
{
	unsigned int comparators = UINT_MAX;
	struct csperf_node *node;
	struct csperf_why why;
	int ret;

	guard(mutex)(&csperf_machine.lock);
	list_for_each_entry(node, &csperf_machine.nodes, link)
		if (node->desc.kind == CSPERF_TRACER)
			comparators = min(comparators, node->desc.comparators);

	ret = csperf_filters_check(filters, comparators, &why);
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
	.event_init		= pmu_event_init,
	.add			= pmu_add,
	.del			= pmu_stop,
	.start			= pmu_start,
	.stop			= pmu_stop,
	.read			= pmu_read,
	.setup_aux		= csperf_buffer_setup,
	.free_aux		= csperf_buffer_free,
	.nr_addr_filters	= CSPERF_MAX_FILTERS,
	.addr_filters_validate	= pmu_filters_validate,
	.addr_filters_sync	= pmu_filters_sync,
};
