// SPDX-License-Identifier: GPL-2.0-only
/*
 * The code under test. The drivers do not export it, so this module has a copy
 * of its own, which shares no state with them.
 */
#include <linux/csperf.h>
#include <linux/module.h>

#undef CSPERF_EXPORT
#define CSPERF_EXPORT(sym)	static_assert(true, #sym)

#include "core/config.c"
#include "core/graph.c"
#include "core/hw.c"
#include "core/ids.c"
#include "core/log.c"
#include "core/path.c"
#include "etm4/image.c"
#include "pmu/filters.c"
#include "pmu/options.c"
#include "sink/aux.c"
#include "sink/dma.c"
#include "sink/frames.c"
#include "sink/sink.c"
#undef CREATE_TRACE_POINTS
#include "sink/snapshot.c"
#include "sink/source.c"
#include "sink/window.c"
#include "sink/deliver.c"

/* Lets the other CPUs have their turn between a drain and its split. */
#include "world.h"
#define csperf_window_deliver world_deliver
#include "sink/drain.c"

/* Sessions see two CPUs, however many there are: kunit.py boots with one. */
static const unsigned long both_cpus = BIT(0) | BIT(1);
#undef for_each_online_cpu
#undef nr_cpu_ids
#define nr_cpu_ids			2
#define cpu_online(cpu)			((cpu) < nr_cpu_ids)
#define for_each_online_cpu(cpu)	for_each_set_bit(cpu, &both_cpus, nr_cpu_ids)
#include "pmu/session.c"

void world_halt(struct csperf_source *source)
{
	source_halt(source);
}

static void __exit subjects_exit(void)
{
	csperf_log_exit();
}
module_exit(subjects_exit);

MODULE_DESCRIPTION("KUnit tests for coresight-etm-perf");
MODULE_LICENSE("GPL");
