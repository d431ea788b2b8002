/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_SYSFS_H
#define _CSPERF_SYSFS_H

struct csperf_node;

extern const struct device_type csperf_device_type;

int csperf_sysfs_link(struct csperf_node *node);
void csperf_sysfs_unlink(struct csperf_node *node);

#endif /* _CSPERF_SYSFS_H */
