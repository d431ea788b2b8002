// SPDX-License-Identifier: GPL-2.0-only
/*
 * The coresight bus: how devices enter and leave the machine's graph, and
 * what CPU hotplug and system sleep do to it.
 */
#include <linux/cpuhotplug.h>
#include <linux/property.h>

#include "bus.h"
#include "fw/fw.h"
#include "ring/ring.h"
#include "sink/sink.h"

struct csperf_graph csperf_machine;
CSPERF_EXPORT(csperf_machine);

static const struct csperf_observer *observer;
static enum cpuhp_state hotplug_state;

/* How many devices are prepared for system sleep; under the graph's lock. */
static unsigned int sleepers;

/* A device gets its old number back when it is bound again. */
struct known_device {
	struct list_head link;
	struct fwnode_handle *fwnode;
	enum csperf_kind kind;
};

static LIST_HEAD(known_devices);	/* under the graph's lock */

static const char *const kind_names[] = {
	[CSPERF_TRACER]		= "etm",
	[CSPERF_FUNNEL]		= "funnel",
	[CSPERF_REPLICATOR]	= "replicator",
	[CSPERF_ETB]		= "tmc_etb",
	[CSPERF_ETF]		= "tmc_etf",
	[CSPERF_ETR]		= "tmc_etr",
	[CSPERF_TRBE]		= "trbe",
	[CSPERF_TPIU]		= "tpiu",
	[CSPERF_CATU]		= "catu",
};

static int node_number(const struct csperf_node *node)
{
	struct fwnode_handle *fwnode = dev_fwnode(node->hw->dev);
	struct known_device *known;
	int number = 0;

	if (node->desc.kind == CSPERF_TRACER || node->desc.kind == CSPERF_TRBE)
		return node->desc.cpu;

	guard(mutex)(&csperf_machine.lock);

	list_for_each_entry(known, &known_devices, link) {
		if (known->kind != node->desc.kind)
			continue;
		if (known->fwnode == fwnode)
			return number;
		number++;
	}

	known = kzalloc_obj(*known);
	if (!known)
		return -ENOMEM;
	known->fwnode = fwnode_handle_get(fwnode);
	known->kind = node->desc.kind;
	list_add_tail(&known->link, &known_devices);

	return number;
}

/* Runs for each device before any is suspended, and when tasks are already frozen. */
static int bus_prepare(struct device *dev)
{
	guard(mutex)(&csperf_machine.lock);

	if (!sleepers++)
		csperf_paths_suspend(&csperf_machine);

	return 0;
}

static void bus_complete(struct device *dev)
{
	guard(mutex)(&csperf_machine.lock);

	if (!--sleepers)
		csperf_paths_resume(&csperf_machine);
}

static const struct dev_pm_ops bus_pm_ops = {
	.prepare = bus_prepare,
	.complete = bus_complete,
};

/* Has the modules loaded that stand in for the rest of the in-tree interface. */
static int bus_uevent(const struct device *dev, struct kobj_uevent_env *env)
{
	return add_uevent_var(env, "MODALIAS=" CSPERF_MODALIAS);
}

const struct bus_type csperf_bus = {
	.name = "coresight",
	.uevent = bus_uevent,
	.pm = &bus_pm_ops,
};

CSPERF_EXPORT(csperf_bus);

static int node_add_device(struct csperf_node *node)
{
	int ret = node_number(node);

	if (ret < 0)
		return ret;
	ret = dev_set_name(&node->dev, "%s%d", node->desc.name ?: kind_names[node->desc.kind],
			   ret);
	if (!ret && node->desc.sink)
		ret = csperf_sink_create(node);
	if (ret)
		return ret;

	node->dev.bus = &csperf_bus;
	node->dev.parent = node->hw->dev;
	node->dev.type = &csperf_device_type;
	node->dev.groups = node->desc.groups;
	dev_set_drvdata(&node->dev, node->hw);

	return device_add(&node->dev);
}

static int node_publish(struct csperf_node *node, struct csperf_why *why)
{
	int ret;

	guard(mutex)(&csperf_machine.lock);

	ret = csperf_graph_add(&csperf_machine, node, why);
	if (ret)
		return ret;

	ret = csperf_sysfs_link(node) ?: observer->add(node);
	if (ret) {
		csperf_sysfs_unlink(node);
		csperf_graph_remove(&csperf_machine, node);
	}

	return ret;
}

/**
 * csperf_register() - add a device to the graph
 * @hw: the device, after csperf_hw_init()
 * @desc: what it is; this is copied
 *
 * Return: 0 or an error, which has been logged.
 */
int csperf_register(struct csperf_hw *hw, const struct csperf_desc *desc)
{
	struct csperf_why why = { "it cannot be registered" };
	struct csperf_node *node;
	int ret = -ENOMEM;

	node = csperf_node_alloc(&csperf_machine, hw, desc);
	if (!node)
		goto fail;
	hw->node = node;

	ret = csperf_fw_read_ports(node, &why) ?: node_add_device(node);
	if (ret)
		goto put;
	hw->has_catu = csperf_node_needs_catu(node);

	ret = node_publish(node, &why);
	if (!ret)
		return 0;

	device_del(&node->dev);
put:
	put_device(&node->dev);
	hw->node = NULL;
fail:
	dev_err(hw->dev, "%pfw: refused: %s (%pe)\n", dev_fwnode(hw->dev), why.text, ERR_PTR(ret));
	return ret;
}

CSPERF_EXPORT(csperf_register);

/**
 * csperf_unregister() - take a device out of the graph
 * @hw: the device; nothing happens if it is not registered
 *
 * Recordings that use it go on with a gap. On return it is closed, and the
 * core makes no more calls to its driver.
 */
void csperf_unregister(struct csperf_hw *hw)
{
	struct csperf_node *node = hw->node;

	if (!node)
		return;

	scoped_guard(mutex, &csperf_machine.lock) {
		csperf_paths_sever(&csperf_machine, node);
		if (node->sink)
			csperf_sink_unmap_all(node->sink);
		observer->remove(node);
		csperf_sysfs_unlink(node);
		csperf_graph_remove(&csperf_machine, node);
	}

	/* Not under the lock: this waits for sysfs readers, which may want it. */
	device_unregister(&node->dev);
	hw->node = NULL;
}

CSPERF_EXPORT(csperf_unregister);

static int bus_cpu_online(unsigned int cpu)
{
	csperf_cpu_online(cpu);
	csperf_ring_cpu_hotplug(true);

	guard(mutex)(&csperf_machine.lock);
	if (!sleepers)
		csperf_paths_resume(&csperf_machine);
	observer->cpu_online(cpu);

	return 0;
}

/* The CPU is inactive by now, so it leaves no trace in a sink after this. */
static int bus_cpu_offline(unsigned int cpu)
{
	csperf_cpu_sync(cpu);
	csperf_ring_cpu_hotplug(false);

	return 0;
}

static void sync_cpu(int cpu)
{
	csperf_cpu_sync(cpu);
	csperf_ring_cpu_sync(cpu);
}

static int call_on_cpu(int cpu, smp_call_func_t function, void *data)
{
	return smp_call_function_single(cpu, function, data, true);
}

static const struct csperf_graph_ops machine_ops = {
	.open_sink = csperf_sink_open,
	.close_sink = csperf_sink_close,
	.call = call_on_cpu,
	.sync_cpu = sync_cpu,
};

int csperf_bus_init(const struct csperf_observer *with)
{
	int ret;

	observer = with;
	csperf_graph_init(&csperf_machine, &machine_ops);
	csperf_params_apply_to(&csperf_machine.ids);
	ret = bus_register(&csperf_bus);
	if (ret)
		return ret;

	ret = csperf_idle_init();
	if (ret)
		goto unregister;

	ret = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "csperf/core:online",
					bus_cpu_online, bus_cpu_offline);
	if (ret < 0)
		goto exit_idle;
	hotplug_state = ret;

	return 0;

exit_idle:
	csperf_idle_exit();
unregister:
	bus_unregister(&csperf_bus);
	return ret;
}

void csperf_bus_exit(void)
{
	struct known_device *known, *next;

	cpuhp_remove_state_nocalls(hotplug_state);
	csperf_idle_exit();
	bus_unregister(&csperf_bus);

	list_for_each_entry_safe(known, next, &known_devices, link) {
		fwnode_handle_put(known->fwnode);
		kfree(known);
	}
}
