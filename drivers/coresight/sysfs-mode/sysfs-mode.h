/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_SYSFS_MODE_H
#define _CSPERF_SYSFS_MODE_H

#include "bus/bus.h"

/* A TMC's ring and its file in /dev. */
struct csperf_dump;

/* Covers all of this module's state. It is taken before the graph's lock. */
extern struct mutex csperf_sysfs_lock;

/* dump.c; the first two take the lock, and the others need it */
int csperf_dump_add(struct csperf_node *sink);
void csperf_dump_remove(struct csperf_node *sink);
struct csperf_dump *csperf_dump_of(struct csperf_node *sink);
int csperf_dump_attach(struct csperf_dump *dump, int cpu, const struct csperf_config *config,
		       struct csperf_why *why);
void csperf_dump_detach(struct csperf_dump *dump, int cpu);

/* tracer.c; likewise */
int csperf_tracer_add(struct csperf_node *node);
void csperf_tracer_remove(struct csperf_node *node);
void csperf_tracers_leave(struct csperf_dump *dump);

#endif /* _CSPERF_SYSFS_MODE_H */
