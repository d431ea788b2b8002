// SPDX-License-Identifier: GPL-2.0-only
/*
 * The files under /sys/bus/coresight/devices that need no registers.
 */
#include <linux/mm.h>
#include <linux/sysfs.h>

#include "bus.h"
#include "sink/sink.h"

#define CONNECTIONS	"connections"

static ssize_t cpu_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", to_csperf_node(dev)->desc.cpu);
}
static DEVICE_ATTR_RO(cpu);

static ssize_t default_sink_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct csperf_node *sink;

	guard(mutex)(&csperf_machine.lock);
	sink = csperf_graph_default_sink(&csperf_machine, to_csperf_node(dev));

	return sysfs_emit(buf, "%s\n", sink ? csperf_node_name(sink) : "none");
}
static DEVICE_ATTR_RO(default_sink);

static struct attribute *tracer_attrs[] = {
	&dev_attr_cpu.attr,
	&dev_attr_default_sink.attr,
	NULL
};

static umode_t tracer_visible(struct kobject *kobj, struct attribute *attr, int n)
{
	return to_csperf_node(kobj_to_dev(kobj))->desc.kind == CSPERF_TRACER ? attr->mode : 0;
}

static const struct attribute_group tracer_group = {
	.attrs = tracer_attrs,
	.is_visible = tracer_visible,
};

/* Only a flag, for csperf-sysfs. It is here because scripts tell a sink by this file. */
static ssize_t enable_sink_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(to_csperf_node(dev)->flagged));
}

static ssize_t enable_sink_store(struct device *dev, struct device_attribute *attr,
				 const char *buf, size_t count)
{
	unsigned long value;
	int ret = kstrtoul(buf, 10, &value);

	if (!ret)
		WRITE_ONCE(to_csperf_node(dev)->flagged, value);

	return ret ?: count;
}
static DEVICE_ATTR_RW(enable_sink);

static ssize_t trace_ids_used_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	unsigned int used, free;

	csperf_id_pool_count(to_csperf_node(dev)->pool, &used, &free);
	return sysfs_emit(buf, "%u\n", used);
}
static DEVICE_ATTR_RO(trace_ids_used);

static ssize_t trace_ids_free_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	unsigned int used, free;

	csperf_id_pool_count(to_csperf_node(dev)->pool, &used, &free);
	return sysfs_emit(buf, "%u\n", free);
}
static DEVICE_ATTR_RO(trace_ids_free);

static ssize_t buffer_size_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%#zx\n", READ_ONCE(to_csperf_node(dev)->sink->staging_size));
}

static ssize_t buffer_size_store(struct device *dev, struct device_attribute *attr,
				 const char *buf, size_t count)
{
	char *end;
	u64 size = memparse(buf, &end);

	if (to_csperf_node(dev)->desc.kind != CSPERF_ETR)
		return -EPERM;
	if (*skip_spaces(end) || !size || size > SZ_4G || !PAGE_ALIGNED(size)) {
		csperf_log("buffer_size of %s must be a multiple of %lu bytes, up to 4G",
			   dev_name(dev), PAGE_SIZE);
		return -EINVAL;
	}
	WRITE_ONCE(to_csperf_node(dev)->sink->staging_size, size);

	return count;
}
static DEVICE_ATTR_RW(buffer_size);

static struct attribute *sink_attrs[] = {
	&dev_attr_enable_sink.attr,
	&dev_attr_trace_ids_used.attr,
	&dev_attr_trace_ids_free.attr,
	&dev_attr_buffer_size.attr,
	NULL
};

static umode_t sink_visible(struct kobject *kobj, struct attribute *attr, int n)
{
	return to_csperf_node(kobj_to_dev(kobj))->sink ? attr->mode : 0;
}

static const struct attribute_group sink_group = {
	.attrs = sink_attrs,
	.is_visible = sink_visible,
};

#define STAT_ATTR(name, read)								\
static ssize_t name##_show(struct device *dev, struct device_attribute *attr, char *buf)	\
{											\
	struct csperf_sink *sink = to_csperf_node(dev)->sink;					\
											\
	return sysfs_emit(buf, "%llu\n", (u64)(read));					\
}											\
static DEVICE_ATTR_RO(name)

STAT_ATTR(bytes, READ_ONCE(sink->stats.bytes));
STAT_ATTR(copied_bytes, READ_ONCE(sink->stats.copied_bytes));
STAT_ATTR(drains, READ_ONCE(sink->stats.drains));
STAT_ATTR(losses, atomic64_read(&sink->stats.losses));

static struct attribute *stats_attrs[] = {
	&dev_attr_bytes.attr,
	&dev_attr_copied_bytes.attr,
	&dev_attr_drains.attr,
	&dev_attr_losses.attr,
	NULL
};

static umode_t stats_visible(struct kobject *kobj, struct attribute *attr, int n)
{
	return to_csperf_node(kobj_to_dev(kobj))->sink ? attr->mode : SYSFS_GROUP_INVISIBLE;
}

static const struct attribute_group stats_group = {
	.name = "stats",
	.attrs = stats_attrs,
	.is_visible = stats_visible,
};

static unsigned int count_peers(const struct list_head *ports)
{
	const struct csperf_port *port;
	unsigned int count = 0;

	list_for_each_entry(port, ports, link)
		count += !!READ_ONCE(port->peer);

	return count;
}

static ssize_t nr_links_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct csperf_node *node = to_csperf_node(dev);

	return sysfs_emit(buf, "%u\n", count_peers(&node->in) + count_peers(&node->out));
}
static DEVICE_ATTR_RO(nr_links);

static struct attribute *connections_attrs[] = {
	&dev_attr_nr_links.attr,
	NULL
};

static const struct attribute_group connections_group = {
	.name = CONNECTIONS,
	.attrs = connections_attrs,
};

static const struct attribute_group *node_groups[] = {
	&tracer_group,
	&sink_group,
	&stats_group,
	&connections_group,
	NULL
};

const struct device_type csperf_device_type = {
	.groups = node_groups,
};

static int link_port(struct csperf_port *port, const char *side, bool add)
{
	struct kobject *peer = &port->peer->node->dev.kobj;
	struct kobject *kobj = &port->node->dev.kobj;
	char name[sizeof("out:4294967295")];

	snprintf(name, sizeof(name), "%s:%u", side, port->nr);
	if (add)
		return sysfs_add_link_to_group(kobj, CONNECTIONS, peer, name);
	sysfs_remove_link_from_group(kobj, CONNECTIONS, name);

	return 0;
}

static int link_connection(struct csperf_port *out, bool add)
{
	return link_port(out, "out", add) ?: link_port(out->peer, "in", add);
}

static int link_node(struct csperf_node *node, bool add)
{
	struct csperf_port *port;
	int ret = 0;

	lockdep_assert_held(&csperf_machine.lock);

	list_for_each_entry(port, &node->out, link)
		if (port->peer && !ret)
			ret = link_connection(port, add);
	list_for_each_entry(port, &node->in, link)
		if (port->peer && !ret)
			ret = link_connection(port->peer, add);

	return ret;
}

/* Shows each of a node's connections at both ends. */
int csperf_sysfs_link(struct csperf_node *node)
{
	return link_node(node, true);
}

/* Undoes csperf_sysfs_link(), even if that failed part way. */
void csperf_sysfs_unlink(struct csperf_node *node)
{
	link_node(node, false);
}
