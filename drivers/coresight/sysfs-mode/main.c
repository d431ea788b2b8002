// SPDX-License-Identifier: GPL-2.0-only
/*
 * csperf-sysfs: tracing whole CPUs through sysfs and reading a sink through /dev,
 * with the files, meanings and errors of the in-tree drivers.
 */
#include <linux/module.h>

#include "sysfs-mode.h"

DEFINE_MUTEX(csperf_sysfs_lock);	/* see the header */

static bool is_tmc(const struct csperf_node *node)
{
	return node->sink && node->desc.kind != CSPERF_TRBE;
}

static int add_device(struct device *dev, struct subsys_interface *interface)
{
	struct csperf_node *node = to_csperf_node(dev);
	int ret = 0;

	if (node->desc.kind == CSPERF_TRACER)
		ret = csperf_tracer_add(node);
	else if (is_tmc(node))
		ret = csperf_dump_add(node);
	if (ret)
		dev_err(dev, "has no sysfs mode (%pe)\n", ERR_PTR(ret));

	return ret;
}

static void remove_device(struct device *dev, struct subsys_interface *interface)
{
	struct csperf_node *node = to_csperf_node(dev);

	if (node->desc.kind == CSPERF_TRACER)
		csperf_tracer_remove(node);
	else if (is_tmc(node))
		csperf_dump_remove(node);
}

static struct subsys_interface interface = {
	.name = KBUILD_MODNAME,
	.subsys = &csperf_bus,
	.add_dev = add_device,
	.remove_dev = remove_device,
};
module_driver(interface, subsys_interface_register, subsys_interface_unregister);

MODULE_DESCRIPTION("Tracing through sysfs for coresight-etm-perf");
MODULE_ALIAS(CSPERF_MODALIAS);
MODULE_LICENSE("GPL");
CSPERF_IMPORT();
