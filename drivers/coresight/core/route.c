// SPDX-License-Identifier: GPL-2.0-only
/*
 * Routes: the paths that recordings hold.
 *
 * A route's devices are powered, claimed and steered for as long as it lives,
 * so that a context switch has only the tracer and the sink to deal with. They
 * are opened from the sink to the tracer and closed the other way round.
 *
 * A link cannot tell its sources apart, so it serves one sink at a time. That
 * is what keeps a recording's trace out of every other sink.
 */
#include <linux/pm_runtime.h>
#include <linux/slab.h>

#include "route.h"
#include "sink.h"

static int explain_open(struct csperf_node *node, int err, struct csperf_why *why)
{
	const char *name = csperf_node_name(node);

	switch (err) {
	case -EBUSY:
		return csperf_explain(why, err,
				      "%s is claimed by an external debugger; detach the debugger",
				      name);
	case -EACCES:
		return csperf_explain(why, err,
				      "trace is fused off or disabled by firmware on %s; enable non-secure debug",
				      name);
	case -ENODEV:
		return csperf_explain(why, err, "%s is going away or its CPU is offline; try again",
				      name);
	default:
		return csperf_explain(why, err,
				      "%s does not respond (%pe); check its clocks and power domain",
				      name, ERR_PTR(err));
	}
}

static int node_power_up(struct csperf_node *node, bool as_sink)
{
	const struct csperf_ops *ops = node->desc.ops;
	struct device *dev = node->hw->dev;
	int ret;

	if (!try_module_get(ops->owner))
		return -ENODEV;

	ret = pm_runtime_resume_and_get(dev);
	if (ret) {
		ret = -EIO;
		goto put_module;
	}

	WRITE_ONCE(node->faulted, false);
	ret = ops->open ? ops->open(node->hw, as_sink) : 0;
	if (!ret)
		return 0;

	pm_runtime_put(dev);
put_module:
	module_put(ops->owner);
	return ret;
}

static void node_power_down(struct csperf_node *node)
{
	const struct csperf_ops *ops = node->desc.ops;

	if (ops->close)
		ops->close(node->hw);
	pm_runtime_put(node->hw->dev);
	module_put(ops->owner);
}

static int node_open(struct csperf_node *node, bool as_sink, struct csperf_why *why)
{
	int ret = node_power_up(node, as_sink);

	if (ret)
		return explain_open(node, ret, why);

	ret = as_sink ? csperf_sink_open(node->sink, why) : 0;
	if (ret)
		node_power_down(node);

	return ret;
}

static void node_steer(struct csperf_node *node)
{
	struct csperf_port *port;
	u32 inputs = 0;

	if (!node->desc.ops->steer)
		return;

	list_for_each_entry(port, &node->in, link)
		if (port->users)
			inputs |= BIT(port->nr);
	node->desc.ops->steer(node->hw, inputs, node->output->nr);
}

/* A sink on the side must merely stay off. A TPIU must be told not to stall us. */
static bool hop_needs_open(const struct csperf_hop *hop)
{
	return !hop->aside || hop->node->desc.kind == CSPERF_TPIU;
}

static int hop_get(struct csperf_hop *hop, struct csperf_node *sink, struct csperf_why *why)
{
	struct csperf_node *node = hop->node;
	int ret;

	if ((node->holders && node->serves != sink) ||
	    (node->users && !hop->aside && node->output != hop->out))
		return csperf_explain(why, -EBUSY,
				      "%s is in use for sink %s, so %s is out of reach; record to @%s or wait",
				      csperf_node_name(node), csperf_node_name(node->serves),
				      csperf_node_name(sink), csperf_node_name(node->serves));

	if (hop_needs_open(hop)) {
		ret = node->users ? 0 : node_open(node, node == sink, why);
		if (ret)
			return ret;
		node->users++;
		node->output = hop->out;
		if (hop->in && !hop->in->users++)
			node_steer(node);
	}
	node->holders++;
	node->serves = sink;

	return 0;
}

static void hop_put(struct csperf_hop *hop)
{
	struct csperf_node *node = hop->node;

	node->holders--;
	if (!hop_needs_open(hop))
		return;

	if (hop->in && !--hop->in->users)
		node_steer(node);
	if (--node->users)
		return;
	if (node == node->serves)
		csperf_sink_close(node->sink);
	node_power_down(node);
}

static int route_connect(struct csperf_route *route, struct csperf_why *why)
{
	for (unsigned int i = 0; i < route->nr_hops; i++) {
		int ret = hop_get(&route->hops[i], route->sink, why);

		if (ret) {
			while (i--)
				hop_put(&route->hops[i]);
			return ret;
		}
	}
	WRITE_ONCE(route->connected, true);

	return 0;
}

static void route_disconnect(struct csperf_graph *graph, struct csperf_route *route, bool in_use)
{
	if (!route->connected)
		return;

	WRITE_ONCE(route->connected, false);
	if (in_use)
		graph->sync_cpu(route->tracer->desc.cpu);

	for (unsigned int i = route->nr_hops; i--;)
		hop_put(&route->hops[i]);
}

static bool is_static_link(const struct csperf_node *node)
{
	return !node->sink && !list_empty(&node->out) && !node->desc.ops->steer;
}

/* Hops are counted with no @route, and then filled in. */
struct hop_list {
	struct csperf_route *route;
	unsigned int count;
};

static void list_hop(struct hop_list *list, struct csperf_hop hop)
{
	if (list->route) {
		list->route->hops[list->count] = hop;
		get_device(&hop.node->dev);
	}
	list->count++;
}

/*
 * Lists what gets a copy of our trace whether we like it or not: whatever
 * @node leads to through static links, other than by @taken.
 */
static void list_side_hops(struct hop_list *list, struct csperf_node *node,
			   struct csperf_port *taken, u64 stamp)
{
	struct csperf_port *port;

	if (!is_static_link(node) || node->walk.stamp == stamp)
		return;
	node->walk.stamp = stamp;

	list_for_each_entry(port, &node->out, link) {
		struct csperf_node *next = port->peer ? port->peer->node : NULL;

		if (!next || port == taken)
			continue;
		if (next->sink || next->desc.kind == CSPERF_TPIU)
			list_hop(list, (struct csperf_hop) { .node = next, .aside = true });
		list_side_hops(list, next, NULL, stamp);
	}
}

/* Follows the trail of the search that has just reached @sink. */
static void list_hops(struct csperf_graph *graph, struct hop_list *list, struct csperf_node *sink)
{
	struct csperf_port *out = NULL;
	struct csperf_node *node = sink;

	for (graph->stamp++;; node = out->node) {
		struct csperf_port *via = node->walk.via;

		list_side_hops(list, node, out, graph->stamp);
		list_hop(list, (struct csperf_hop) { node, via ? via->peer : NULL, out });
		if (!via)
			break;
		out = via;
	}
}

static void route_free(struct csperf_route *route)
{
	for (unsigned int i = 0; i < route->nr_hops; i++)
		put_device(&route->hops[i].node->dev);
	kfree(route);
}

/**
 * csperf_route_get() - find and open a path
 * @graph: the graph, locked
 * @tracer: where it starts
 * @sink: where it ends, or NULL for the tracer's default sink
 * @why: explains a failure
 *
 * Return: the route; -ENODEV if no sink can be reached; -ENXIO if @sink cannot;
 * -EBUSY if a device serves another sink; -ENOMEM; or the error of a device's
 * open(). After a failure no device is left open.
 */
struct csperf_route *csperf_route_get(struct csperf_graph *graph, struct csperf_node *tracer,
				      struct csperf_node *sink, struct csperf_why *why)
{
	struct hop_list counted = {}, filled = {};
	struct csperf_route *route;
	int ret;

	lockdep_assert_held(&graph->lock);

	sink = sink ?: csperf_graph_default_sink(graph, tracer);
	if (!sink)
		return ERR_PTR(csperf_explain(why, -ENODEV,
			"CPU %d reaches no sink; load csperf-link and csperf-tmc, and check the device tree",
			tracer->desc.cpu));
	if (!csperf_graph_reaches(graph, tracer, sink))
		return ERR_PTR(csperf_explain(why, -ENXIO,
			"CPU %d cannot reach sink %s; name another sink, or none",
			tracer->desc.cpu, csperf_node_name(sink)));

	list_hops(graph, &counted, sink);
	route = kzalloc(struct_size(route, hops, counted.count), GFP_KERNEL);
	if (!route)
		return ERR_PTR(csperf_explain(why, -ENOMEM, CSPERF_NO_MEMORY));
	route->nr_hops = counted.count;
	route->tracer = tracer;
	route->sink = sink;
	filled.route = route;
	list_hops(graph, &filled, sink);

	ret = route_connect(route, why);
	if (ret) {
		route_free(route);
		return ERR_PTR(ret);
	}
	list_add_tail(&route->link, &graph->routes);

	return route;
}

/* The route's CPU must be done with it. */
void csperf_route_put(struct csperf_graph *graph, struct csperf_route *route)
{
	lockdep_assert_held(&graph->lock);

	route_disconnect(graph, route, false);
	list_del(&route->link);
	route_free(route);
}

static bool route_needs(const struct csperf_route *route, const struct csperf_node *node)
{
	for (unsigned int i = 0; i < route->nr_hops; i++)
		if (route->hops[i].node == node)
			return true;

	return false;
}

/* Ends every route that needs @node. Trace that is under way is delivered first. */
void csperf_routes_sever(struct csperf_graph *graph, struct csperf_node *node)
{
	struct csperf_route *route;

	lockdep_assert_held(&graph->lock);

	if (node->holders)
		csperf_log("%s was unbound during a recording, which loses the CPUs behind it",
			   csperf_node_name(node));

	list_for_each_entry(route, &graph->routes, link) {
		if (!route_needs(route, node))
			continue;
		route->severed = true;
		route_disconnect(graph, route, true);
	}
}

/* Any device may lose its state while the system sleeps, so close them all. */
void csperf_routes_suspend(struct csperf_graph *graph)
{
	struct csperf_route *route;

	lockdep_assert_held(&graph->lock);

	list_for_each_entry(route, &graph->routes, link)
		route_disconnect(graph, route, true);
}

/* Opens again whatever can be. A route whose CPU is offline waits for the next call. */
void csperf_routes_resume(struct csperf_graph *graph)
{
	struct csperf_route *route;
	struct csperf_why why;

	lockdep_assert_held(&graph->lock);

	list_for_each_entry(route, &graph->routes, link) {
		int cpu = route->tracer->desc.cpu;

		if (route->connected || route->severed || !cpu_online(cpu))
			continue;
		if (route_connect(route, &why))
			csperf_log("CPU %d is no longer traced: %s", cpu, why.text);
		else
			graph->sync_cpu(cpu);
	}
}
