// SPDX-License-Identifier: GPL-2.0-only
/*
 * coresight-etm-perf: the core and the cs_etm PMU.
 */
#include <linux/module.h>

#include "pmu.h"

static int __init csperf_init(void)
{
	int ret = csperf_conflict_init();

	if (ret)
		return ret;

	csperf_cpus_init(&csperf_buffer_client);
	ret = csperf_bus_init(&csperf_pmu_observer);
	if (ret)
		goto exit_conflict;

	csperf_formats_init();
	ret = perf_pmu_register(&csperf_pmu, "cs_etm", -1);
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
	perf_pmu_unregister(&csperf_pmu);
	csperf_bus_exit();
	csperf_cpus_exit();
	csperf_log_exit();
	csperf_conflict_exit();
	/* Whoever freed the last AUX buffer, or ran our probe, may still be in our code. */
	synchronize_rcu_tasks();
}
module_exit(csperf_exit);

MODULE_DESCRIPTION("CoreSight trace core and cs_etm perf PMU");
MODULE_LICENSE("GPL");
