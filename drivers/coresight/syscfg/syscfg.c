// SPDX-License-Identifier: GPL-2.0-only
/*
 * csperf-syscfg: the window and period of the event "autofdo", at the paths in
 * configfs where the in-tree drivers have them. It is a module of its own, so
 * that the others do not need configfs.
 */
#include <linux/configfs.h>
#include <linux/csperf.h>
#include <linux/csperf-strobe.h>
#include <linux/module.h>

struct parameter {
	struct config_group group;
	const char *name;
	u16 *value;
};

static struct parameter parameters[] = {
	{ .name = "window", .value = &csperf_autofdo.window },
	{ .name = "period", .value = &csperf_autofdo.period },
};

static u16 *value_of(struct config_item *item)
{
	return container_of(to_config_group(item), struct parameter, group)->value;
}

static ssize_t parameter_value_show(struct config_item *item, char *page)
{
	return sprintf(page, "%#x\n", READ_ONCE(*value_of(item)));
}

static ssize_t parameter_value_store(struct config_item *item, const char *page, size_t count)
{
	u16 value;
	int ret = kstrtou16(page, 0, &value);

	if (ret)
		return ret;
	if (value < 2)
		return -ERANGE;
	WRITE_ONCE(*value_of(item), value);

	return count;
}

CONFIGFS_ATTR(parameter_, value);

static struct configfs_attribute *parameter_attrs[] = { &parameter_attr_value, NULL };

static const struct config_item_type parameter_type = {
	.ct_owner = THIS_MODULE,
	.ct_attrs = parameter_attrs,
};

static const struct config_item_type directory_type = {
	.ct_owner = THIS_MODULE,
};

static struct configfs_subsystem subsystem;

static int __init syscfg_init(void)
{
	static const char *const path[] = { "features", "strobing", "params" };
	static struct config_group directories[ARRAY_SIZE(path)];
	struct config_group *parent = &subsystem.su_group;

	mutex_init(&subsystem.su_mutex);
	config_group_init_type_name(parent, "cs-syscfg", &directory_type);
	for (unsigned int i = 0; i < ARRAY_SIZE(path); i++) {
		config_group_init_type_name(&directories[i], path[i], &directory_type);
		configfs_add_default_group(&directories[i], parent);
		parent = &directories[i];
	}
	for (unsigned int i = 0; i < ARRAY_SIZE(parameters); i++) {
		config_group_init_type_name(&parameters[i].group, parameters[i].name,
					    &parameter_type);
		configfs_add_default_group(&parameters[i].group, parent);
	}

	return configfs_register_subsystem(&subsystem);
}
module_init(syscfg_init);

/* Nothing would show the values any more, so they go back to the defaults. */
static void __exit syscfg_exit(void)
{
	configfs_unregister_subsystem(&subsystem);
	WRITE_ONCE(csperf_autofdo.window, CSPERF_STROBE_WINDOW);
	WRITE_ONCE(csperf_autofdo.period, CSPERF_STROBE_PERIOD);
}
module_exit(syscfg_exit);

MODULE_DESCRIPTION("Strobing parameters in configfs for coresight-etm-perf");
MODULE_ALIAS(CSPERF_MODALIAS);
MODULE_LICENSE("GPL");
CSPERF_IMPORT();
