// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeping clear of the in-tree CoreSight drivers.
 *
 * Both stacks want the same bus, PMU and devices. Whichever comes second would
 * find that out from sysfs, with a backtrace, so it is turned away before then.
 */
#include <linux/amba/bus.h>
#include <linux/kobject.h>
#include <linux/module.h>
#include <linux/notifier.h>

#include "bus.h"

/* The name of the in-tree core's module, and of its bus. */
#define IN_TREE	"coresight"

static int module_event(struct notifier_block *block, unsigned long state, void *data)
{
#ifdef CONFIG_MODULES
	const struct module *module = data;

	if (state == MODULE_STATE_COMING && !strcmp(module->name, IN_TREE)) {
		pr_err_ratelimited("cs_etm: the in-tree coresight module conflicts with coresight-etm-perf; unload that first\n");
		return notifier_from_errno(-EBUSY);
	}
#endif
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = {
	.notifier_call = module_event,
};

static bool bus_exists(const char *name)
{
	struct kobject *bus = kset_find_obj(bus_get_kset(&amba_bustype)->kobj.kset, name);

	kobject_put(bus);
	return bus;
}

int csperf_conflict_init(void)
{
	int ret = register_module_notifier(&module_notifier);

	if (ret || !bus_exists(IN_TREE))
		return ret;

	unregister_module_notifier(&module_notifier);
	pr_err("cs_etm: coresight-etm-perf conflicts with the in-tree coresight drivers; unload them first\n");

	return -EBUSY;
}

void csperf_conflict_exit(void)
{
	unregister_module_notifier(&module_notifier);
}
