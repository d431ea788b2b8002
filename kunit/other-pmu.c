// SPDX-License-Identifier: GPL-2.0-only
/*
 * A second PMU with AUX buffers, which stands in for SPE in the selftests. It
 * writes nothing, but keeps its handle open while it runs, as SPE's driver does.
 */
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>
#include <linux/slab.h>

static DEFINE_PER_CPU(struct perf_output_handle, handles);

static int other_event_init(struct perf_event *event)
{
	return event->attr.type == event->pmu->type ? 0 : -ENOENT;
}

static void other_start(struct perf_event *event, int flags)
{
	struct perf_output_handle *handle = this_cpu_ptr(&handles);

	if (!handle->event)
		perf_aux_output_begin(handle, event);
}

static void other_stop(struct perf_event *event, int flags)
{
	struct perf_output_handle *handle = this_cpu_ptr(&handles);

	if (handle->event)
		perf_aux_output_end(handle, 0);
}

static int other_add(struct perf_event *event, int flags)
{
	other_start(event, flags);
	return 0;
}

static void other_read(struct perf_event *event)
{
}

/* Whoever takes this for a structure of their own will fault. */
static void *other_setup_aux(struct perf_event *event, void **pages, int nr_pages, bool overwrite)
{
	return ZERO_SIZE_PTR;
}

static void other_free_aux(void *aux)
{
}

static struct pmu other_pmu = {
	.module		= THIS_MODULE,
	.capabilities	= PERF_PMU_CAP_EXCLUSIVE | PERF_PMU_CAP_ITRACE,
	.task_ctx_nr	= perf_sw_context,
	.event_init	= other_event_init,
	.add		= other_add,
	.del		= other_stop,
	.start		= other_start,
	.stop		= other_stop,
	.read		= other_read,
	.setup_aux	= other_setup_aux,
	.free_aux	= other_free_aux,
};

static int __init other_init(void)
{
	return perf_pmu_register(&other_pmu, "csperf_other", -1);
}
module_init(other_init);

static void __exit other_exit(void)
{
	perf_pmu_unregister(&other_pmu);
}
module_exit(other_exit);

MODULE_DESCRIPTION("A second AUX PMU for the selftests of coresight-etm-perf");
MODULE_LICENSE("GPL");
