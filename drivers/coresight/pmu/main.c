// SPDX-License-Identifier: GPL-2.0-only
/*
 * coresight-etm-perf: the core and the cs_etm PMU.
 */
#include <linux/module.h>

#include "core/bus.h"
#include "core/conflict.h"
#include "core/feed.h"
#include "core/params.h"
#include "pmu.h"

static int __init csperf_init(void)
{
	int ret = csperf_conflict_init();

	if (ret)
		return ret;

	csperf_graph_init(&csperf_machine, csperf_feed_sync);
	csperf_params_apply_to(&csperf_machine.ids);
	csperf_feeds_init();

	ret = csperf_bus_init(&csperf_pmu_observer);
	if (ret)
		goto exit_conflict;

	ret = csperf_pmu_init();
	if (ret)
		goto exit_bus;

	return 0;

exit_bus:
	csperf_bus_exit();
exit_conflict:
	csperf_conflict_exit();
	return ret;
}
module_init(csperf_init);

/* Events, AUX buffers and drivers all pin this module, so none is left. */
static void __exit csperf_exit(void)
{
	csperf_pmu_exit();
	csperf_bus_exit();
	csperf_feeds_exit();
	csperf_log_exit();
	csperf_conflict_exit();
}
module_exit(csperf_exit);

MODULE_DESCRIPTION("CoreSight trace core and cs_etm perf PMU");
MODULE_LICENSE("GPL");
