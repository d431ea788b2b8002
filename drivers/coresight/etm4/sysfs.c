// SPDX-License-Identifier: GPL-2.0-only
/*
 * The ID registers that perf saves for its decoder. They are read once, at
 * probe, so these files work whatever state the CPU is in.
 */
#include <linux/sysfs.h>

#include "etm4.h"

static ssize_t register_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	size_t offset = (size_t)container_of(attr, struct dev_ext_attribute, attr)->var;
	const void *etm = to_etm4(dev_get_drvdata(dev));

	return sysfs_emit(buf, "0x%x\n", *(const u32 *)(etm + offset));
}

#define REGISTER_ATTR(name, member)					\
	(&((struct dev_ext_attribute) {					\
		.attr = __ATTR(name, 0444, register_show, NULL),	\
		.var = (void *)offsetof(struct etm4, member),		\
	}).attr.attr)

static struct attribute *idr_attrs[] = {
	REGISTER_ATTR(trcidr0, caps.idr[0]),
	REGISTER_ATTR(trcidr1, caps.idr[1]),
	REGISTER_ATTR(trcidr2, caps.idr[2]),
	REGISTER_ATTR(trcidr3, caps.idr[3]),
	REGISTER_ATTR(trcidr4, caps.idr[4]),
	REGISTER_ATTR(trcidr5, caps.idr[5]),
	REGISTER_ATTR(trcidr8, idr8[0]),
	REGISTER_ATTR(trcidr9, idr8[1]),
	REGISTER_ATTR(trcidr10, idr8[2]),
	REGISTER_ATTR(trcidr11, idr8[3]),
	REGISTER_ATTR(trcidr12, idr8[4]),
	REGISTER_ATTR(trcidr13, idr8[5]),
	NULL
};

static const struct attribute_group idr_group = {
	.name = "trcidr",
	.attrs = idr_attrs,
};

static struct attribute *mgmt_attrs[] = {
	REGISTER_ATTR(trcauthstatus, authstatus),
	REGISTER_ATTR(trcdevarch, devarch),
	NULL
};

static const struct attribute_group mgmt_group = {
	.name = "mgmt",
	.attrs = mgmt_attrs,
};

/* 1 is the virtual counter, which perf can turn into kernel time; -1 is unknown. */
static ssize_t ts_source_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", to_etm4(dev_get_drvdata(dev))->caps.has_trfcr ? 1 : -1);
}
static DEVICE_ATTR_RO(ts_source);

static struct attribute *top_attrs[] = {
	&dev_attr_ts_source.attr,
	NULL
};

static const struct attribute_group top_group = {
	.attrs = top_attrs,
};

const struct attribute_group *etm4_groups[] = {
	&top_group,
	&idr_group,
	&mgmt_group,
	NULL
};
