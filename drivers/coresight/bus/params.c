// SPDX-License-Identifier: GPL-2.0-only
/*
 * Module parameters.
 */
#include <linux/moduleparam.h>

#include "bus.h"
#include "pmu/options.h"
#include "sink/sink.h"

#define DRAIN_MIN_US	(CSPERF_LOOK_MIN_NS / NSEC_PER_USEC)
#define DRAIN_MAX_US	(10 * USEC_PER_SEC)

#define DEADLINE_MIN_US	10
#define DEADLINE_MAX_US	10000

/* Both are under the module's parameter lock. Parameters are set before init runs. */
static DECLARE_BITMAP(reserved, CSPERF_ID_LIMIT);
static struct csperf_ids *live_ids;

static int reserved_ids_set(const char *text, const struct kernel_param *param)
{
	DECLARE_BITMAP(parsed, CSPERF_ID_LIMIT);
	int ret = csperf_ids_parse(text, parsed);

	if (ret) {
		pr_warn_ratelimited("cs_etm: reserved_ids takes IDs from %d to %d, as in 1-15,0x20\n",
				    CSPERF_ID_FIRST, CSPERF_ID_LIMIT - 1);
		return ret;
	}

	bitmap_copy(reserved, parsed, CSPERF_ID_LIMIT);
	if (live_ids)
		csperf_ids_reserve(live_ids, reserved);

	return 0;
}

static int reserved_ids_get(char *buf, const struct kernel_param *param)
{
	return sysfs_emit(buf, "%*pbl\n", CSPERF_ID_LIMIT, reserved);
}

static const struct kernel_param_ops reserved_ids_ops = {
	.set = reserved_ids_set,
	.get = reserved_ids_get,
};
module_param_cb(reserved_ids, &reserved_ids_ops, NULL, 0644);
MODULE_PARM_DESC(reserved_ids, "trace IDs that others use, as in 1-15,0x20");

void csperf_params_apply_to(struct csperf_ids *ids)
{
	kernel_param_lock(THIS_MODULE);
	live_ids = ids;
	csperf_ids_reserve(ids, reserved);
	kernel_param_unlock(THIS_MODULE);
}

static int drain_set(const char *text, const struct kernel_param *param)
{
	unsigned int us;

	if (sysfs_streq(text, "auto")) {
		us = CSPERF_DRAIN_AUTO;
	} else if (sysfs_streq(text, "off")) {
		us = CSPERF_DRAIN_OFF;
	} else if (kstrtouint(text, 10, &us) || us < DRAIN_MIN_US || us > DRAIN_MAX_US) {
		pr_warn_ratelimited("cs_etm: drain takes auto, off, or %ld to %ld microseconds\n",
				    DRAIN_MIN_US, DRAIN_MAX_US);
		return -EINVAL;
	}
	WRITE_ONCE(csperf_drain_us, us);

	return 0;
}

static int drain_get(char *buf, const struct kernel_param *param)
{
	if (csperf_drain_us == CSPERF_DRAIN_AUTO)
		return sysfs_emit(buf, "auto\n");
	if (csperf_drain_us == CSPERF_DRAIN_OFF)
		return sysfs_emit(buf, "off\n");

	return sysfs_emit(buf, "%u\n", csperf_drain_us);
}

static const struct kernel_param_ops drain_ops = {
	.set = drain_set,
	.get = drain_get,
};
module_param_cb(drain, &drain_ops, NULL, 0644);
MODULE_PARM_DESC(drain, "when to drain sinks: auto (default), off, or every so many microseconds");

static int deadline_set(const char *text, const struct kernel_param *param)
{
	int ret = param_set_uint_minmax(text, param, DEADLINE_MIN_US, DEADLINE_MAX_US);

	if (ret)
		pr_warn_ratelimited("cs_etm: drain_deadline_us takes %d to %d\n", DEADLINE_MIN_US,
				    DEADLINE_MAX_US);

	return ret;
}

static const struct kernel_param_ops deadline_ops = {
	.set = deadline_set,
	.get = param_get_uint,
};
module_param_cb(drain_deadline_us, &deadline_ops, &csperf_deadline_us, 0644);
MODULE_PARM_DESC(drain_deadline_us, "how long a drain waits for other CPUs (default 100)");

module_param_named(timestamp_levels, csperf_timestamp_levels, bool, 0644);
MODULE_PARM_DESC(timestamp_levels, "take Linux 7's timestamp=N, in place of the bare word");
