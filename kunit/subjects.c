// SPDX-License-Identifier: GPL-2.0-only
/*
 * The code under test. The drivers do not export it, so this module has a copy
 * of its own, which shares no state with them.
 */
#include <linux/module.h>

#include "core/dma.c"
#include "core/frames.c"
#include "core/graph.c"
#include "core/ids.c"
#include "core/log.c"
#include "core/pace.c"
#include "core/ring.c"
#include "core/route.c"
#include "core/sink-memory.c"
#include "core/sink.c"
#include "etm4/image.c"
#include "pmu/filters.c"
#include "pmu/options.c"
#include "pmu/session.c"

static void __exit subjects_exit(void)
{
	csperf_log_exit();
}
module_exit(subjects_exit);

MODULE_DESCRIPTION("KUnit tests for coresight-etm-perf");
MODULE_LICENSE("GPL");
