// SPDX-License-Identifier: GPL-2.0-only
/*
 * An example for pmu-lookup: the measuring half of a devfreq governor. It finds
 * a cluster's DSU by name, counts its events from load to unload, and polls them
 * for the rates from which a governor would choose the cache's frequency.
 *
 * It needs no hotplug code, as the DSU's driver moves the counters when their
 * CPU goes offline. Each counter pins that driver's module.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cleanup.h>
#include <linux/delay.h>
#include <linux/math64.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/pmu-lookup.h>
#include <linux/sysfs.h>
#include <linux/workqueue.h>

#define MAX_EVENTS	8

static char *pmu = "arm_dsu_0";
module_param(pmu, charp, 0444);
MODULE_PARM_DESC(pmu, "The PMU's name in /sys/bus/event_source/devices (default arm_dsu_0)");

static unsigned long long config[MAX_EVENTS] = { 0x11 };
static unsigned int nr_configs = 1;
module_param_array(config, ullong, &nr_configs, 0444);
MODULE_PARM_DESC(config, "Up to 8 events (default 0x11: cycles on an Arm CPU or DSU)");

static unsigned int cpu;
module_param(cpu, uint, 0444);
MODULE_PARM_DESC(cpu, "The CPU to count on; for a DSU, any of its cluster (default 0)");

static unsigned short ms = 100;
module_param(ms, ushort, 0444);
MODULE_PARM_DESC(ms, "The time from one poll to the next, in milliseconds (default 100)");

/**
 * struct counter - one event, as of the latest poll
 * @event: perf's counter
 * @count: the events so far
 * @running: for how many nanoseconds they were counted
 * @rate: events a second since the poll before
 */
struct counter {
	struct perf_event *event;
	u64 count;
	u64 running;
	u64 rate;
};

/* The parameter "counts" can be read before the module starts and after it stops. */
static DEFINE_MUTEX(counters_lock);
static struct counter counters[MAX_EVENTS];
static unsigned int nr_counters;

static void counter_poll(struct counter *counter)
{
	u64 enabled, running;
	u64 count = perf_event_read_value(counter->event, &enabled, &running);

	counter->rate = 0;
	if (running != counter->running)
		counter->rate = mul_u64_u64_div_u64(count - counter->count, NSEC_PER_SEC,
						    running - counter->running);
	counter->count = count;
	counter->running = running;
}

static void poll_counters(struct work_struct *work)
{
	guard(mutex)(&counters_lock);

	for (unsigned int i = 0; i < nr_counters; i++)
		counter_poll(&counters[i]);
	if (ms)
		queue_delayed_work(system_freezable_wq, to_delayed_work(work),
				   msecs_to_jiffies(ms));
}

/* Deferrable, so that it wakes no idle CPU. */
static DECLARE_DEFERRABLE_WORK(poller, poll_counters);

static int counts_get(char *text, const struct kernel_param *param)
{
	int len = 0;

	guard(mutex)(&counters_lock);

	for (unsigned int i = 0; i < nr_counters; i++) {
		u64 enabled, running;
		u64 count = perf_event_read_value(counters[i].event, &enabled, &running);

		len += sysfs_emit_at(text, len, "%#llx %llu %llu\n", config[i], count,
				     counters[i].rate);
	}

	return len;
}

static int counts_set(const char *text, const struct kernel_param *param)
{
	return -EPERM;
}

static const struct kernel_param_ops counts_ops = { .get = counts_get, .set = counts_set };
module_param_cb(counts, &counts_ops, NULL, 0400);
MODULE_PARM_DESC(counts, "A line for each event: its number, its count and its latest rate");

static void release_counters(void)
{
	guard(mutex)(&counters_lock);

	while (nr_counters)
		perf_event_release_kernel(counters[--nr_counters].event);
}

static int __init create_counters(void)
{
	guard(mutex)(&counters_lock);

	while (nr_counters < nr_configs) {
		struct perf_event_attr attr = {
			.size = sizeof(attr),
			.config = config[nr_counters],
		};
		struct perf_event *event;

		event = csperf_pmu_create_counter(pmu, &attr, cpu, NULL, NULL, NULL);
		if (IS_ERR(event)) {
			pr_err("cannot count event %#llx of PMU \"%s\" on CPU %u: %pe\n",
			       attr.config, pmu, cpu, event);
			return PTR_ERR(event);
		}
		counters[nr_counters++].event = event;
	}

	return 0;
}

static int __init pmu_lookup_sample_init(void)
{
	int ret = create_counters();

	if (ret) {
		release_counters();
		return ret;
	}

	msleep_interruptible(ms);
	poll_counters(&poller.work);

	guard(mutex)(&counters_lock);
	for (unsigned int i = 0; i < nr_counters; i++)
		pr_info("%s counted %llu of event %#llx on CPU %u in %llu ns\n",
			pmu, counters[i].count, config[i], cpu, counters[i].running);

	return 0;
}
module_init(pmu_lookup_sample_init);

static void __exit pmu_lookup_sample_exit(void)
{
	cancel_delayed_work_sync(&poller);
	release_counters();
}
module_exit(pmu_lookup_sample_exit);

CSPERF_IMPORT();
MODULE_DESCRIPTION("Count and poll the events of a DSU, or of any PMU found by name");
MODULE_LICENSE("GPL");
