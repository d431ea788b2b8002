/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_BUS_H
#define _CSPERF_BUS_H

#include "core/graph.h"

/* Is told of each device and CPU, with the graph locked. A failure of @add refuses the device. */
struct csperf_observer {
	int (*add)(struct csperf_node *node);
	void (*remove)(struct csperf_node *node);
	void (*cpu_online)(int cpu);
};

/* The graph of the machine that we run on. */
extern struct csperf_graph csperf_machine;
extern const struct bus_type csperf_bus;

int csperf_bus_init(const struct csperf_observer *observer);
void csperf_bus_exit(void);

/* sysfs.c */
extern const struct device_type csperf_device_type;
int csperf_sysfs_link(struct csperf_node *node);
void csperf_sysfs_unlink(struct csperf_node *node);

/* conflict.c */
int csperf_conflict_init(void);
void csperf_conflict_exit(void);

/* idle.c */
int csperf_idle_init(void);
void csperf_idle_exit(void);

/* params.c */
void csperf_params_apply_to(struct csperf_ids *ids);

#endif /* _CSPERF_BUS_H */
