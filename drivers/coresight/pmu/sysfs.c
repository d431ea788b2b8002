// SPDX-License-Identifier: GPL-2.0-only
/*
 * The files under /sys/bus/event_source/devices/cs_etm.
 *
 * There is no cpumask or cpus file: perf would take the PMU for an uncore one.
 */
#include <linux/cpu.h>
#include <linux/sysfs.h>
#include <asm/virt.h>

#include "options.h"
#include "pmu.h"

#define SINKS	"sinks"

/* One for each option, and the alias "contextid". */
static struct dev_ext_attribute formats[CSPERF_NR_FIELDS + 1];
static struct attribute *format_attrs[ARRAY_SIZE(formats) + 1];

static ssize_t format_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct csperf_field *field = container_of(attr, struct dev_ext_attribute, attr)->var;
	const char *word = csperf_word_names[field->word];

	/* perf takes a bare word only for a field of one bit, so this cannot be the default. */
	if (field->feature == CSPERF_TIMESTAMP && READ_ONCE(csperf_timestamp_levels))
		return sysfs_emit(buf, "config:28,30-32\n");
	if (field->low == field->high)
		return sysfs_emit(buf, "%s:%u\n", word, field->low);

	return sysfs_emit(buf, "%s:%u-%u\n", word, field->low, field->high);
}

static void attr_init(struct dev_ext_attribute *file, const char *name, const void *var)
{
	sysfs_attr_init(&file->attr.attr);
	file->attr.attr.name = name;
	file->attr.attr.mode = 0444;
	file->var = (void *)var;
}

void csperf_formats_init(void)
{
	/* The PID is in the context ID register of the level that the kernel runs at. */
	int pid_field = is_kernel_in_hyp_mode() ? CSPERF_FIELD_CONTEXTID2 : CSPERF_FIELD_CONTEXTID1;

	for (int i = 0; i < CSPERF_NR_FIELDS; i++)
		attr_init(&formats[i], csperf_fields[i].name, &csperf_fields[i]);
	attr_init(&formats[CSPERF_NR_FIELDS], "contextid", &csperf_fields[pid_field]);

	for (int i = 0; i < ARRAY_SIZE(formats); i++) {
		formats[i].attr.show = format_show;
		format_attrs[i] = &formats[i].attr.attr;
	}
}

static const struct attribute_group format_group = {
	.name = "format",
	.attrs = format_attrs,
};

static DEVICE_STRING_ATTR_RO(autofdo, 0444, "configid=" __stringify(CSPERF_AUTOFDO));

static const struct attribute_group events_group = {
	.name = "events",
	.attrs = (struct attribute *[]) { &dev_attr_autofdo.attr.attr, NULL },
};

/* Filled as sinks are registered. */
static const struct attribute_group sinks_group = {
	.name = SINKS,
	.attrs = (struct attribute *[]) { NULL },
};

static ssize_t untraced_runs_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%lld\n", atomic64_read(&csperf_untraced_runs));
}
static DEVICE_ATTR_RO(untraced_runs);

static DEVICE_STRING_ATTR_RO(pid_in_contextidr, 0444,
			     IS_ENABLED(CONFIG_PID_IN_CONTEXTIDR) ? "1" : "0");

static const struct attribute_group state_group = {
	.attrs = (struct attribute *[]) {
		&dev_attr_untraced_runs.attr,
		&dev_attr_pid_in_contextidr.attr.attr,
		NULL
	},
};

const struct attribute_group *csperf_pmu_groups[] = {
	&format_group, &events_group, &sinks_group, &state_group, NULL
};

static ssize_t sink_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct csperf_node *node = container_of(attr, struct dev_ext_attribute, attr)->var;

	return sysfs_emit(buf, "%#x\n", csperf_node_sink_id(node));
}

static int node_added(struct csperf_node *node)
{
	/* Built in, the drivers are probed even if the PMU failed to register. */
	if (!csperf_pmu.dev)
		return -ENODEV;

	if (node->desc.kind == CSPERF_TRACER)
		return sysfs_create_link(&csperf_pmu.dev->kobj, &node->dev.kobj,
					 dev_name(get_cpu_device(node->desc.cpu)));
	if (!node->sink)
		return 0;

	attr_init(&node->listing, csperf_node_name(node), node);
	node->listing.attr.show = sink_show;

	return sysfs_add_file_to_group(&csperf_pmu.dev->kobj, &node->listing.attr.attr, SINKS);
}

static void node_removed(struct csperf_node *node)
{
	if (node->desc.kind == CSPERF_TRACER)
		sysfs_remove_link(&csperf_pmu.dev->kobj, dev_name(get_cpu_device(node->desc.cpu)));
	else if (node->sink)
		sysfs_remove_file_from_group(&csperf_pmu.dev->kobj, &node->listing.attr.attr,
					     SINKS);
}

const struct csperf_observer csperf_pmu_observer = {
	.add = node_added,
	.remove = node_removed,
	.cpu_online = csperf_pmu_cpu_online,
};
