/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_PATH_H
#define _CSPERF_PATH_H

#include "graph.h"

/**
 * struct csperf_hop - a device that a path needs
 * @node: the device
 * @in: the port that trace comes in by, if any
 * @out: the port that it leaves by, if any
 * @aside: the device is not on the path, but a static replicator feeds it too
 */
struct csperf_hop {
	struct csperf_node *node;
	struct csperf_port *in;
	struct csperf_port *out;
	bool aside;
};

/**
 * struct csperf_path - the way from one CPU to one sink
 * @link: in the graph's list
 * @tracer: where it starts
 * @sink: where it ends
 * @user: NULL for perf. Else whose ring it leads to and how to end that, for refusals.
 * @connected: its devices are open. Read without a lock on the tracer's CPU,
 *	with interrupts off; sync_cpu() follows every change.
 * @severed: one of its devices is gone, so it will never be connected again
 * @buffered: a device on it holds trace, and may lose power with the CPU
 * @sleeps: how often the CPU had been powered down at csperf_path_wake()
 * @nr_hops: the length of @hops
 * @hops: the sink first, but for its CATU, and the tracer last
 */
struct csperf_path {
	struct list_head link;
	struct csperf_node *tracer;
	struct csperf_node *sink;
	const char *user;
	bool connected;
	bool severed;
	bool buffered;
	unsigned long sleeps;
	unsigned int nr_hops;
	struct csperf_hop hops[] __counted_by(nr_hops);
};

struct csperf_path *csperf_path_get_for(const char *user, struct csperf_graph *graph,
					struct csperf_node *tracer, struct csperf_node *sink,
					struct csperf_why *why);

static inline struct csperf_path *csperf_path_get(struct csperf_graph *graph,
						  struct csperf_node *tracer,
						  struct csperf_node *sink, struct csperf_why *why)
{
	return csperf_path_get_for(NULL, graph, tracer, sink, why);
}

void csperf_path_put(struct csperf_graph *graph, struct csperf_path *path);
int csperf_path_wake(struct csperf_path *path, unsigned long sleeps);

void csperf_paths_sever(struct csperf_graph *graph, struct csperf_node *node);
void csperf_paths_suspend(struct csperf_graph *graph);
void csperf_paths_resume(struct csperf_graph *graph);

#endif /* _CSPERF_PATH_H */
