// SPDX-License-Identifier: GPL-2.0-only
/*
 * An example for pmu-lookup: count one event on a named PMU while the module
 * loads, and log the result.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/pmu-lookup.h>

static char *pmu = "";
module_param(pmu, charp, 0444);
MODULE_PARM_DESC(pmu, "The PMU's name in /sys/bus/event_source/devices");

static unsigned long long config = 0x11;
module_param(config, ullong, 0444);
MODULE_PARM_DESC(config, "The event (default 0x11: cycles on an Arm CPU or DSU)");

static unsigned int cpu;
module_param(cpu, uint, 0444);
MODULE_PARM_DESC(cpu, "The CPU to count on (default 0)");

static unsigned short ms = 100;
module_param(ms, ushort, 0444);
MODULE_PARM_DESC(ms, "How long to count, in milliseconds (default 100)");

static int __init pmu_lookup_sample_init(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .config = config };
	u64 count, enabled, running;
	struct perf_event *event;

	event = csperf_pmu_create_counter(pmu, &attr, cpu, NULL, NULL, NULL);
	if (IS_ERR(event)) {
		pr_err("cannot count event %#llx of PMU \"%s\" on CPU %u: %pe\n",
		       config, pmu, cpu, event);
		return PTR_ERR(event);
	}

	msleep_interruptible(ms);
	count = perf_event_read_value(event, &enabled, &running);
	perf_event_release_kernel(event);

	pr_info("%s counted %llu of event %#llx on CPU %u in %llu ns\n",
		pmu, count, config, cpu, running);
	return 0;
}
module_init(pmu_lookup_sample_init);

/* A module without an exit function cannot be unloaded. */
static void __exit pmu_lookup_sample_exit(void)
{
}
module_exit(pmu_lookup_sample_exit);

CSPERF_IMPORT();
MODULE_DESCRIPTION("Count an event on a PMU found by name");
MODULE_LICENSE("GPL");
