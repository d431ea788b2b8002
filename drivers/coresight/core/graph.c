// SPDX-License-Identifier: GPL-2.0-only
/*
 * The graph of trace devices.
 *
 * Devices come and go in any order, and two ports are joined whenever both of
 * their devices are present. The graph never has a cycle or a chain longer
 * than CSPERF_MAX_HOPS: the device that would complete one is refused.
 */
#include <linux/slab.h>
#include <linux/stringhash.h>

#include "graph.h"

static void free_ports(struct list_head *ports)
{
	struct csperf_port *port, *next;

	list_for_each_entry_safe(port, next, ports, link)
		kfree(port);
}

static void node_release(struct device *dev)
{
	struct csperf_node *node = to_csperf_node(dev);

	if (node->pool)
		csperf_id_pool_exit(node->pool);
	kfree(node->pool);
	kvfree(node->sink);
	free_ports(&node->in);
	free_ports(&node->out);
	kfree(node);
}

/* No firmware describes the connection between a tracer and its CPU's own sink. */
static int add_own_port(struct csperf_node *node)
{
	const char *ends = (const char *)(2UL * node->desc.cpu + 1);

	if (node->desc.kind == CSPERF_TRACER)
		return csperf_ports_add(&node->out, CSPERF_OWN_PORT, ends, ends + 1);
	if (node->desc.kind == CSPERF_TRBE)
		return csperf_ports_add(&node->in, 0, ends + 1, ends);

	return 0;
}

/* Makes a node without a name or firmware's ports, which put_device() frees. */
struct csperf_node *csperf_node_alloc(struct csperf_graph *graph, struct csperf_hw *hw,
				      const struct csperf_desc *desc)
{
	struct csperf_node *node = kzalloc_obj(*node);

	if (!node)
		return NULL;

	node->hw = hw;
	node->desc = *desc;
	INIT_LIST_HEAD(&node->in);
	INIT_LIST_HEAD(&node->out);
	raw_spin_lock_init(&node->lock);
	node->dev.release = node_release;
	device_initialize(&node->dev);

	if (desc->sink)
		node->pool = kmalloc(sizeof(*node->pool), GFP_KERNEL);
	if (node->pool)
		csperf_id_pool_init(node->pool, &graph->ids);
	if ((desc->sink && !node->pool) || add_own_port(node)) {
		put_device(&node->dev);
		return NULL;
	}

	return node;
}

/* Adds a port to a node that is not in the graph yet. Returns -EEXIST for a second @nr. */
int csperf_ports_add(struct list_head *ports, unsigned int nr, const void *self,
		     const void *remote)
{
	struct csperf_port *port;

	list_for_each_entry(port, ports, link)
		if (port->nr == nr)
			return -EEXIST;

	port = kzalloc_obj(*port);
	if (!port)
		return -ENOMEM;
	port->nr = nr;
	port->self = self;
	port->remote = remote;
	list_add_tail(&port->link, ports);

	return 0;
}

/* What perf knows a sink by. To perf, 0 is the default sink and all ones is none. */
u32 csperf_node_sink_id(const struct csperf_node *node)
{
	return clamp_t(u32, hashlen_hash(hashlen_string(NULL, csperf_node_name(node))),
		       1, U32_MAX - 1);
}

CSPERF_EXPORT(csperf_node_sink_id);

void csperf_graph_init(struct csperf_graph *graph, const struct csperf_graph_ops *ops)
{
	mutex_init(&graph->lock);
	INIT_LIST_HEAD(&graph->nodes);
	INIT_LIST_HEAD(&graph->paths);
	graph->stamp = 0;
	csperf_ids_init(&graph->ids);
	graph->ops = ops;
}

/*
 * Searches breadth first. Afterwards the nodes that were reached are chained
 * from @from through walk.next, nearest first, and walk.via is the output that
 * leads to each.
 */
static void graph_walk(struct csperf_graph *graph, struct csperf_node *from)
{
	struct csperf_port *port;
	struct csperf_node *last = from;

	lockdep_assert_held(&graph->lock);

	graph->stamp++;
	from->walk.via = NULL;
	from->walk.next = NULL;

	for (struct csperf_node *node = from; node; node = node->walk.next) {
		list_for_each_entry(port, &node->out, link) {
			struct csperf_node *next = port->peer ? port->peer->node : NULL;

			if (!next || next->walk.stamp == graph->stamp)
				continue;
			next->walk.stamp = graph->stamp;
			if (next == from)
				continue;
			next->walk.via = port;
			next->walk.next = NULL;
			last->walk.next = next;
			last = next;
		}
	}
}

/* Whether trace can get from one node to another. If so, walk.via leads back from @to. */
bool csperf_graph_reaches(struct csperf_graph *graph, struct csperf_node *from,
			  struct csperf_node *to)
{
	graph_walk(graph, from);
	return to->walk.stamp == graph->stamp;
}

/* The CPU's own sink, or else the nearest ETR, or else the nearest sink, or NULL. */
struct csperf_node *csperf_graph_default_sink(struct csperf_graph *graph,
					      struct csperf_node *tracer)
{
	struct csperf_node *nearest = NULL;

	graph_walk(graph, tracer);
	for (struct csperf_node *node = tracer; node; node = node->walk.next) {
		if (node->desc.kind == CSPERF_TRBE || node->desc.kind == CSPERF_ETR)
			return node;
		if (node->sink && !nearest)
			nearest = node;
	}

	return nearest;
}

CSPERF_EXPORT(csperf_graph_default_sink);

struct csperf_node *csperf_graph_tracer(struct csperf_graph *graph, int cpu)
{
	struct csperf_node *node;

	lockdep_assert_held(&graph->lock);

	list_for_each_entry(node, &graph->nodes, link)
		if (node->desc.kind == CSPERF_TRACER && node->desc.cpu == cpu)
			return node;

	return NULL;
}

CSPERF_EXPORT(csperf_graph_tracer);

struct csperf_node *csperf_graph_sink(struct csperf_graph *graph, u32 sink_id)
{
	struct csperf_node *node;

	lockdep_assert_held(&graph->lock);

	list_for_each_entry(node, &graph->nodes, link)
		if (node->sink && csperf_node_sink_id(node) == sink_id)
			return node;

	return NULL;
}

/* Pushes depths downstream until they settle, which they must within the limit. */
static bool graph_too_deep(struct csperf_graph *graph)
{
	struct csperf_port *port;
	struct csperf_node *node;
	bool changed;

	list_for_each_entry(node, &graph->nodes, link)
		node->walk.depth = 1;

	do {
		changed = false;
		list_for_each_entry(node, &graph->nodes, link) {
			list_for_each_entry(port, &node->out, link) {
				if (!port->peer || port->peer->node->walk.depth > node->walk.depth)
					continue;
				if (node->walk.depth == CSPERF_MAX_HOPS)
					return true;
				port->peer->node->walk.depth = node->walk.depth + 1;
				changed = true;
			}
		}
	} while (changed);

	return false;
}

static void join_ports(struct csperf_node *from, struct csperf_node *to)
{
	struct csperf_port *out, *in;

	/* No trace passes between an ETR and its CATU, so they join only each other. */
	if (from->desc.kind == CSPERF_ETR ? to->desc.kind != CSPERF_CATU :
					    to->desc.kind == CSPERF_CATU)
		return;

	list_for_each_entry(out, &from->out, link) {
		list_for_each_entry(in, &to->in, link) {
			if (out->remote != in->self || in->remote != out->self)
				continue;
			out->node = from;
			out->peer = in;
			in->node = to;
			in->peer = out;
		}
	}
}

static void part_ports(struct list_head *ports)
{
	struct csperf_port *port;

	list_for_each_entry(port, ports, link) {
		if (port->peer)
			port->peer->peer = NULL;
		port->peer = NULL;
	}
}

/**
 * csperf_graph_add() - put a node into the graph and join it to its neighbours
 * @graph: the graph, locked
 * @node: the node, with its ports
 * @why: explains a failure
 *
 * Return: 0; -EEXIST for a CPU's second tracer; -ELOOP for a cycle; -E2BIG for
 * too long a chain.
 */
int csperf_graph_add(struct csperf_graph *graph, struct csperf_node *node, struct csperf_why *why)
{
	struct csperf_node *other;
	int ret;

	lockdep_assert_held(&graph->lock);

	if (node->desc.kind == CSPERF_TRACER && csperf_graph_tracer(graph, node->desc.cpu))
		return csperf_explain(why, -EEXIST, "CPU %d already has a tracer", node->desc.cpu);

	list_add_tail(&node->link, &graph->nodes);
	list_for_each_entry(other, &graph->nodes, link) {
		join_ports(node, other);
		join_ports(other, node);
	}

	if (csperf_graph_reaches(graph, node, node))
		ret = csperf_explain(why, -ELOOP, "its ports form a cycle");
	else if (graph_too_deep(graph))
		ret = csperf_explain(why, -E2BIG, "it makes a chain of more than %d devices",
				     CSPERF_MAX_HOPS);
	else
		return 0;

	csperf_graph_remove(graph, node);
	return ret;
}

/* No connected path may pass through @node. */
void csperf_graph_remove(struct csperf_graph *graph, struct csperf_node *node)
{
	lockdep_assert_held(&graph->lock);

	part_ports(&node->in);
	part_ports(&node->out);
	list_del(&node->link);
}
