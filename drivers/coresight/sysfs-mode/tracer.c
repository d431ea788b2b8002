// SPDX-License-Identifier: GPL-2.0-only
/*
 * A tracer's files. They change settings, which take effect at the next enable.
 */
#include <linux/percpu.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "sysfs-mode.h"

/* In the file "mode". */
#define MODE_EXCLUDE	BIT(0)
#define MODE_STARTED	BIT(27)
#define MODE_NO_KERNEL	BIT(30)
#define MODE_NO_USER	BIT(31)
#define MODE_KNOWN	(GENMASK(27, 0) | MODE_NO_KERNEL | MODE_NO_USER)

struct tracer {
	struct csperf_node *node;
	struct {
		u32 mode;
		unsigned int index;	/* of the comparator that addr_range is about */
		unsigned long used;	/* a bit for each of @ranges */
		struct csperf_filter ranges[CSPERF_MAX_FILTERS];
	} settings;
	struct csperf_dump *dump;	/* where it traces to, or NULL */
	u8 id;				/* the trace ID that it has, had or would prefer */
	u32 configr;			/* TRCCONFIGR at the last enable, or 0 */
};

static DEFINE_PER_CPU(struct tracer *, tracers);

static struct tracer *tracer_of(struct device *dev)
{
	return per_cpu(tracers, to_csperf_node(dev)->desc.cpu);
}

/* What the tracer lacks is left out in silence. Returns TRCCONFIGR. */
static u32 make_config(const struct tracer *tracer, struct csperf_config *config)
{
	static const u32 features[] = {
		[4] = CSPERF_BROADCAST, [5] = CSPERF_CYCLES, [6] = CSPERF_CONTEXTID1,
		[7] = CSPERF_CONTEXTID2, [11] = CSPERF_TIMESTAMP, [12] = CSPERF_RETSTACK,
	};
	const struct csperf_node *node = tracer->node;
	u32 mode = tracer->settings.mode;
	struct csperf_tracer_regs regs;
	unsigned int i;

	*config = (struct csperf_config) {
		.features = (mode & MODE_NO_KERNEL ? 0 : CSPERF_KERNEL) |
			    (mode & MODE_NO_USER ? 0 : CSPERF_USER),
	};
	for (i = 0; i < ARRAY_SIZE(features); i++)
		if (mode & BIT(i))
			config->features |= features[i] & node->desc.features;
	/* The architecture does not say what the two would do together. */
	if (config->features & CSPERF_BROADCAST)
		config->features &= ~CSPERF_RETSTACK;
	for_each_set_bit(i, &tracer->settings.used, CSPERF_MAX_FILTERS)
		config->filters[config->nr_filters++] = tracer->settings.ranges[i];
	node->desc.source->describe(node->hw, config, &regs);

	return regs.configr;
}

/* The first flagged TMC, depth first and by the number of the output. */
static struct csperf_dump *find_dump(struct csperf_node *node)
{
	struct csperf_dump *dump = READ_ONCE(node->flagged) ? csperf_dump_of(node) : NULL;
	unsigned int lowest = UINT_MAX;
	struct csperf_port *port;

	if (dump)
		return dump;
	list_for_each_entry(port, &node->out, link) {
		struct csperf_dump *found = port->peer ? find_dump(port->peer->node) : NULL;

		if (found && port->nr <= lowest) {
			lowest = port->nr;
			dump = found;
		}
	}

	return dump;
}

static int source_enable(struct tracer *tracer, struct csperf_why *why)
{
	int id, cpu = tracer->node->desc.cpu;
	struct csperf_config config;
	struct csperf_dump *dump;
	u32 configr;

	scoped_guard(mutex, &csperf_machine.lock)
		dump = find_dump(tracer->node);
	if (!dump)
		return csperf_explain(why, -EINVAL,
				      "CPU %d reaches no enabled TMC; first write 1 to the enable_sink of one",
				      cpu);

	configr = make_config(tracer, &config);
	id = csperf_dump_attach(dump, cpu, &config, why);
	if (id < 0)
		return id;
	tracer->dump = dump;
	tracer->id = id;
	tracer->configr = configr;

	return 0;
}

static void source_disable(struct tracer *tracer)
{
	if (tracer->dump)
		csperf_dump_detach(tracer->dump, tracer->node->desc.cpu);
	tracer->dump = NULL;
}

/* For a sink that is going away. */
void csperf_tracers_leave(struct csperf_dump *dump)
{
	int cpu;

	for_each_possible_cpu(cpu)
		if (per_cpu(tracers, cpu) && per_cpu(tracers, cpu)->dump == dump)
			source_disable(per_cpu(tracers, cpu));
}

static ssize_t enable_source_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	guard(mutex)(&csperf_sysfs_lock);
	return sysfs_emit(buf, "%u\n", !!tracer_of(dev)->dump);
}

static ssize_t enable_source_store(struct device *dev, struct device_attribute *attr,
				   const char *buf, size_t count)
{
	struct tracer *tracer = tracer_of(dev);
	struct csperf_why why;
	unsigned long value;
	int ret = kstrtoul(buf, 10, &value);

	if (ret)
		return ret;

	guard(mutex)(&csperf_sysfs_lock);
	if (!value)
		source_disable(tracer);
	else if (!tracer->dump)
		ret = source_enable(tracer, &why);
	if (ret)
		csperf_log("%s", why.text);

	return ret ?: count;
}
static DEVICE_ATTR_RW(enable_source);

static ssize_t mode_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	guard(mutex)(&csperf_sysfs_lock);
	return sysfs_emit(buf, "%#x\n", tracer_of(dev)->settings.mode);
}

static ssize_t mode_store(struct device *dev, struct device_attribute *attr, const char *buf,
			  size_t count)
{
	unsigned long value;

	if (kstrtoul(buf, 16, &value))
		return -EINVAL;

	guard(mutex)(&csperf_sysfs_lock);
	tracer_of(dev)->settings.mode = value & MODE_KNOWN;

	return count;
}
static DEVICE_ATTR_RW(mode);

static ssize_t reset_store(struct device *dev, struct device_attribute *attr, const char *buf,
			   size_t count)
{
	struct tracer *tracer = tracer_of(dev);
	unsigned long value;

	if (kstrtoul(buf, 16, &value))
		return -EINVAL;

	guard(mutex)(&csperf_sysfs_lock);
	memset(&tracer->settings, 0, sizeof(tracer->settings));
	tracer->settings.mode = tracer->node->desc.comparators ? MODE_STARTED : 0;

	return count;
}
static DEVICE_ATTR_WO(reset);

static ssize_t addr_idx_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	guard(mutex)(&csperf_sysfs_lock);
	return sysfs_emit(buf, "%#x\n", tracer_of(dev)->settings.index);
}

static ssize_t addr_idx_store(struct device *dev, struct device_attribute *attr, const char *buf,
			      size_t count)
{
	unsigned long value;

	if (kstrtoul(buf, 16, &value) ||
	    value >= min(to_csperf_node(dev)->desc.comparators, 2 * CSPERF_MAX_FILTERS))
		return -EINVAL;

	guard(mutex)(&csperf_sysfs_lock);
	tracer_of(dev)->settings.index = value;

	return count;
}
static DEVICE_ATTR_RW(addr_idx);

/* The number of the pair of comparators that addr_idx has chosen, or -EPERM. */
static int chosen_range(const struct tracer *tracer)
{
	unsigned int index = tracer->settings.index;

	return index % 2 || index >= tracer->node->desc.comparators ? -EPERM : index / 2;
}

static ssize_t addr_range_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct tracer *tracer = tracer_of(dev);
	int n;

	guard(mutex)(&csperf_sysfs_lock);
	n = chosen_range(tracer);

	return n < 0 ? n : sysfs_emit(buf, "%#llx %#llx\n", tracer->settings.ranges[n].first,
				      tracer->settings.ranges[n].last);
}

static ssize_t addr_range_store(struct device *dev, struct device_attribute *attr, const char *buf,
				size_t count)
{
	struct tracer *tracer = tracer_of(dev);
	struct csperf_filter range;
	unsigned int exclude;
	int n;

	guard(mutex)(&csperf_sysfs_lock);
	exclude = tracer->settings.mode & MODE_EXCLUDE;
	if (sscanf(buf, "%llx %llx %x", &range.first, &range.last, &exclude) < 2 ||
	    range.first > range.last)
		return -EINVAL;
	n = chosen_range(tracer);
	if (n < 0)
		return n;

	range.kind = exclude ? CSPERF_FILTER_EXCLUDE : CSPERF_FILTER_RANGE;
	tracer->settings.ranges[n] = range;
	tracer->settings.used |= BIT(n);

	return count;
}
static DEVICE_ATTR_RW(addr_range);

static ssize_t nr_addr_cmp_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%#x\n", to_csperf_node(dev)->desc.comparators / 2);
}
static DEVICE_ATTR_RO(nr_addr_cmp);

static ssize_t trctraceid_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	guard(mutex)(&csperf_sysfs_lock);
	return sysfs_emit(buf, "%#x\n", tracer_of(dev)->id);
}
static DEVICE_ATTR_RO(trctraceid);

static ssize_t trcconfig_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct csperf_config config;

	guard(mutex)(&csperf_sysfs_lock);
	return sysfs_emit(buf, "%#x\n",
			  tracer_of(dev)->configr ?: make_config(tracer_of(dev), &config));
}
static DEVICE_ATTR_RO(trcconfig);

static const struct attribute_group top_group = {
	.attrs = (struct attribute *[]) {
		&dev_attr_enable_source.attr,
		&dev_attr_mode.attr,
		&dev_attr_reset.attr,
		&dev_attr_addr_idx.attr,
		&dev_attr_addr_range.attr,
		&dev_attr_nr_addr_cmp.attr,
		NULL
	},
};

/* The tracer's driver has made the directory. */
static const struct attribute_group mgmt_group = {
	.name = "mgmt",
	.attrs = (struct attribute *[]) {
		&dev_attr_trctraceid.attr,
		&dev_attr_trcconfig.attr,
		NULL
	},
};

int csperf_tracer_add(struct csperf_node *node)
{
	struct tracer *tracer = kzalloc_obj(*tracer);
	int ret, cpu = node->desc.cpu;

	if (!tracer)
		return -ENOMEM;
	tracer->node = node;
	if (CSPERF_ID_LEGACY + 2 * cpu < CSPERF_ID_LIMIT)
		tracer->id = CSPERF_ID_LEGACY + 2 * cpu;
	scoped_guard(mutex, &csperf_sysfs_lock)
		per_cpu(tracers, cpu) = tracer;

	ret = device_add_group(&node->dev, &top_group) ?:
	      sysfs_merge_group(&node->dev.kobj, &mgmt_group);
	if (ret)
		csperf_tracer_remove(node);

	return ret;
}

void csperf_tracer_remove(struct csperf_node *node)
{
	struct tracer *tracer = per_cpu(tracers, node->desc.cpu);

	if (!tracer)
		return;
	/* This waits for the files' users, who may want the lock. */
	sysfs_unmerge_group(&node->dev.kobj, &mgmt_group);
	device_remove_group(&node->dev, &top_group);

	guard(mutex)(&csperf_sysfs_lock);
	source_disable(tracer);
	per_cpu(tracers, node->desc.cpu) = NULL;
	kfree(tracer);
}
