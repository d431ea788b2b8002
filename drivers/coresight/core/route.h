/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_ROUTE_H
#define _CSPERF_ROUTE_H

#include "graph.h"

/**
 * struct csperf_hop - a device that a route needs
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
 * struct csperf_route - a path from one CPU to one sink
 * @link: in the graph's list
 * @tracer: where it starts
 * @sink: where it ends
 * @connected: its devices are open. Read without a lock on the tracer's CPU,
 *	with interrupts off; sync_cpu() follows every change.
 * @severed: one of its devices is gone, so it will never be connected again
 * @nr_hops: the length of @hops
 * @hops: the sink first and the tracer last
 */
struct csperf_route {
	struct list_head link;
	struct csperf_node *tracer;
	struct csperf_node *sink;
	bool connected;
	bool severed;
	unsigned int nr_hops;
	struct csperf_hop hops[] __counted_by(nr_hops);
};

struct csperf_route *csperf_route_get(struct csperf_graph *graph, struct csperf_node *tracer,
				      struct csperf_node *sink, struct csperf_why *why);
void csperf_route_put(struct csperf_graph *graph, struct csperf_route *route);

void csperf_routes_sever(struct csperf_graph *graph, struct csperf_node *node);
void csperf_routes_suspend(struct csperf_graph *graph);
void csperf_routes_resume(struct csperf_graph *graph);

#endif /* _CSPERF_ROUTE_H */
