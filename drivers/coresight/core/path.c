// SPDX-License-Identifier: GPL-2.0-only
/*
 * Paths from a tracer to a sink.
 *
 * A path's devices are powered, claimed and steered for as long as it lives,
 * so that a context switch has only the tracer and the sink to deal with. They
 * are opened from the sink to the tracer and closed the other way round.
 *
 * A device may share the power domain of the CPUs whose trace passes through it.
 * So it is touched only from one of them, and after each of that CPU's power-downs
 * it is asked whether it needs to be set up again.
 *
 * A link cannot tell its sources apart, so it serves one sink at a time. That
 * is what keeps a recording's trace out of every other sink.
 */
#include <linux/pm_runtime.h>
#include <linux/slab.h>

#include "path.h"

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

struct node_call {
	struct csperf_node *node;
	bool steer;
	bool close;
	int result;
};

/* Brings the device into the state that its users need, and then maybe closes it. */
static void node_program(void *data)
{
	struct node_call *call = data;
	struct csperf_node *node = call->node;
	const struct csperf_ops *ops = node->desc.ops;

	raw_spin_lock(&node->lock);
	call->result = 0;
	if (!node->programmed || (ops->lost && ops->lost(node->hw))) {
		call->result = ops->open ? ops->open(node->hw, node->serves == node) : 0;
		call->steer = true;
		WRITE_ONCE(node->opens, node->opens + 1);
	}
	node->programmed = !call->result;

	if (node->programmed && call->steer && node->desc.link)
		node->desc.link->steer(node->hw, READ_ONCE(node->inputs), node->output->nr);
	if (node->programmed && call->close && ops->close)
		ops->close(node->hw);
	raw_spin_unlock(&node->lock);
}

/* Does that on the path's own CPU or, if it is offline, on another of the device's. */
static int node_update(struct csperf_graph *graph, struct csperf_path *path,
		       struct csperf_node *node, bool close)
{
	struct node_call call = { node, true, close, -ENODEV };
	struct csperf_node *tracer;

	if (!graph->ops->call(path->tracer->desc.cpu, node_program, &call))
		return call.result;

	list_for_each_entry(tracer, &graph->nodes, link)
		if (tracer->desc.kind == CSPERF_TRACER &&
		    csperf_graph_reaches(graph, tracer, node) &&
		    !graph->ops->call(tracer->desc.cpu, node_program, &call))
			break;

	return call.result;
}

static int node_power_up(struct csperf_node *node)
{
	if (!try_module_get(node->desc.ops->owner))
		return -ENODEV;

	node->programmed = false;
	node->complained = false;
	WRITE_ONCE(node->faulted, false);
	if (!pm_runtime_resume_and_get(node->hw->dev))
		return 0;
	module_put(node->desc.ops->owner);

	return -EIO;
}

static void node_power_down(struct csperf_node *node)
{
	pm_runtime_put(node->hw->dev);
	module_put(node->desc.ops->owner);
}

/* A sink on the side must merely stay off. A TPIU must be told not to stall us. */
static bool hop_needs_open(const struct csperf_hop *hop)
{
	return !hop->aside || hop->node->desc.kind == CSPERF_TPIU;
}

/* Counts a path in or out at the hop's input. Returns whether that changes the steering. */
static bool hop_count(struct csperf_hop *hop, int change)
{
	struct csperf_node *node = hop->node;

	node->users += change;
	if (!hop->in)
		return false;
	hop->in->users += change;
	if (!node->desc.link || hop->in->users != max(change, 0))
		return false;
	WRITE_ONCE(node->inputs, node->inputs ^ BIT(hop->in->nr));

	return true;
}

static void hop_close(struct csperf_graph *graph, struct csperf_path *path, struct csperf_hop *hop)
{
	struct csperf_node *node = hop->node;

	if ((hop_count(hop, -1) || !node->users) && node->programmed)
		node_update(graph, path, node, !node->users);
	if (!node->users)
		node_power_down(node);
}

static int hop_open(struct csperf_graph *graph, struct csperf_path *path, struct csperf_hop *hop,
		    struct csperf_why *why)
{
	struct csperf_node *node = hop->node;
	bool first = !node->users;
	int ret = first ? node_power_up(node) : 0;

	if (ret)
		return explain_open(node, ret, why);

	node->output = hop->out;
	if (hop_count(hop, 1) || first)
		ret = node_update(graph, path, node, false);
	if (ret)
		explain_open(node, ret, why);
	else if (first && node == path->sink && !path->user)
		ret = graph->ops->open_sink(node->sink, why);
	if (ret)
		hop_close(graph, path, hop);

	return ret;
}

static int hop_get(struct csperf_graph *graph, struct csperf_path *path, struct csperf_hop *hop,
		   struct csperf_why *why)
{
	struct csperf_node *node = hop->node, *sink = path->sink;
	int ret;

	if (node->holders && node->user != path->user)
		return csperf_explain(why, -EBUSY, "%s is in use by %s", csperf_node_name(node),
				      node->user ?: "a perf recording; wait until that has ended");
	if ((node->holders && node->serves != sink) ||
	    (node->users && !hop->aside && node->output != hop->out))
		return csperf_explain(why, -EBUSY,
				      "%s is in use for sink %s, so %s is out of reach; record to @%s or wait",
				      csperf_node_name(node), csperf_node_name(node->serves),
				      csperf_node_name(sink), csperf_node_name(node->serves));

	node->serves = sink;
	node->user = path->user;
	ret = hop_needs_open(hop) ? hop_open(graph, path, hop, why) : 0;
	node->holders += !ret;

	return ret;
}

static void hop_put(struct csperf_graph *graph, struct csperf_path *path, struct csperf_hop *hop)
{
	struct csperf_node *node = hop->node;

	node->holders--;
	if (node == path->sink && node->users == 1 && !path->user)
		graph->ops->close_sink(node->sink);
	if (hop_needs_open(hop))
		hop_close(graph, path, hop);
}

static int path_connect(struct csperf_graph *graph, struct csperf_path *path,
			struct csperf_why *why)
{
	for (unsigned int i = 0; i < path->nr_hops; i++) {
		int ret = hop_get(graph, path, &path->hops[i], why);

		if (ret) {
			while (i--)
				hop_put(graph, path, &path->hops[i]);
			return ret;
		}
	}
	WRITE_ONCE(path->connected, true);

	return 0;
}

static void path_disconnect(struct csperf_graph *graph, struct csperf_path *path, bool in_use)
{
	if (!path->connected)
		return;

	WRITE_ONCE(path->connected, false);
	if (in_use)
		graph->ops->sync_cpu(path->tracer->desc.cpu);

	for (unsigned int i = path->nr_hops; i--;)
		hop_put(graph, path, &path->hops[i]);
}

static bool is_static_link(const struct csperf_node *node)
{
	return (node->desc.kind == CSPERF_FUNNEL || node->desc.kind == CSPERF_REPLICATOR) &&
	       !node->desc.link;
}

/* Hops are counted with no @path, and then filled in. */
struct hop_list {
	struct csperf_path *path;
	unsigned int count;
};

static void list_hop(struct hop_list *list, struct csperf_hop hop)
{
	if (list->path) {
		list->path->hops[list->count] = hop;
		list->path->buffered |= !hop.aside && hop.node->desc.sink &&
					hop.node->desc.kind != CSPERF_ETR;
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

	if (csperf_node_needs_catu(sink))
		list_hop(list, (struct csperf_hop) { csperf_node_catu(sink) });

	for (graph->stamp++;; node = out->node) {
		struct csperf_port *via = node->walk.via;

		list_side_hops(list, node, out, graph->stamp);
		list_hop(list, (struct csperf_hop) { node, via ? via->peer : NULL, out });
		if (!via)
			break;
		out = via;
	}
}

static void path_free(struct csperf_path *path)
{
	for (unsigned int i = 0; i < path->nr_hops; i++)
		put_device(&path->hops[i].node->dev);
	kfree(path);
}

/**
 * csperf_path_get_for() - find and open a path
 * @user: see &csperf_path.user
 * @graph: the graph, locked
 * @tracer: where it starts
 * @sink: where it ends, or NULL for the tracer's default sink
 * @why: explains a failure
 *
 * Return: the path; -ENODEV if no sink can be used; -ENXIO if @sink is out of reach;
 * -EBUSY if a device serves another sink or user; -ENOMEM; or the error of a device's
 * open(). After a failure no device is left open.
 */
struct csperf_path *csperf_path_get_for(const char *user, struct csperf_graph *graph,
					struct csperf_node *tracer, struct csperf_node *sink,
					struct csperf_why *why)
{
	struct hop_list counted = {}, filled = {};
	struct csperf_path *path;
	int ret;

	lockdep_assert_held(&graph->lock);

	sink = sink ?: csperf_graph_default_sink(graph, tracer);
	if (!sink)
		return ERR_PTR(csperf_explain(why, -ENODEV,
			"CPU %d reaches no sink; load csperf-link, csperf-tmc and csperf-trbe, and check the firmware",
			tracer->desc.cpu));
	if (!csperf_graph_reaches(graph, tracer, sink))
		return ERR_PTR(csperf_explain(why, -ENXIO,
			"CPU %d cannot reach sink %s; name another sink, or none",
			tracer->desc.cpu, csperf_node_name(sink)));
	if (csperf_node_needs_catu(sink) && !csperf_node_catu(sink))
		return ERR_PTR(csperf_explain(why, -ENODEV,
			"%s writes through a CATU that has no driver; load csperf-catu",
			csperf_node_name(sink)));

	list_hops(graph, &counted, sink);
	path = kzalloc(struct_size(path, hops, counted.count), GFP_KERNEL);
	if (!path)
		return ERR_PTR(csperf_explain(why, -ENOMEM, CSPERF_NO_MEMORY));
	path->nr_hops = counted.count;
	path->tracer = tracer;
	path->sink = sink;
	path->user = user;
	filled.path = path;
	list_hops(graph, &filled, sink);

	ret = path_connect(graph, path, why);
	if (ret) {
		path_free(path);
		return ERR_PTR(ret);
	}
	list_add_tail(&path->link, &graph->paths);

	return path;
}

/* The path's CPU must be done with it. */
void csperf_path_put(struct csperf_graph *graph, struct csperf_path *path)
{
	lockdep_assert_held(&graph->lock);

	path_disconnect(graph, path, false);
	list_del(&path->link);
	path_free(path);
}

/*
 * Sets up again what has lost power with the CPU, which has now done so @sleeps
 * times. Runs there with interrupts off, on a connected path. Returns 0 or -EIO.
 */
int csperf_path_wake(struct csperf_path *path, unsigned long sleeps)
{
	for (unsigned int i = 0; i < path->nr_hops; i++) {
		struct node_call call = { path->hops[i].node };

		if (!hop_needs_open(&path->hops[i]))
			continue;
		if (!call.node->programmed && csperf_node_is_resting(call.node))
			return -EIO;
		node_program(&call);
		if (call.result)
			return csperf_fault(call.node->hw,
					    "cannot be set up after a power-down (%pe)",
					    ERR_PTR(call.result));
	}
	path->sleeps = sleeps;

	return 0;
}

static bool path_needs(const struct csperf_path *path, const struct csperf_node *node)
{
	for (unsigned int i = 0; i < path->nr_hops; i++)
		if (path->hops[i].node == node)
			return true;

	return false;
}

/* Ends every path that needs @node. Trace that is under way is delivered first. */
void csperf_paths_sever(struct csperf_graph *graph, struct csperf_node *node)
{
	struct csperf_path *path;

	lockdep_assert_held(&graph->lock);

	if (node->holders)
		csperf_log("%s was unbound during a recording, which loses the CPUs behind it",
			   csperf_node_name(node));

	list_for_each_entry(path, &graph->paths, link) {
		if (!path_needs(path, node))
			continue;
		path->severed = true;
		path_disconnect(graph, path, true);
	}
}

/* Any device may lose its state while the system sleeps, so close them all. */
void csperf_paths_suspend(struct csperf_graph *graph)
{
	struct csperf_path *path;

	lockdep_assert_held(&graph->lock);

	list_for_each_entry(path, &graph->paths, link)
		path_disconnect(graph, path, true);
}

/* Opens again whatever can be. A path whose CPU is offline waits for the next call. */
void csperf_paths_resume(struct csperf_graph *graph)
{
	struct csperf_path *path;
	struct csperf_why why;

	lockdep_assert_held(&graph->lock);

	list_for_each_entry(path, &graph->paths, link) {
		int cpu = path->tracer->desc.cpu;

		if (path->connected || path->severed || !cpu_online(cpu))
			continue;
		if (path_connect(graph, path, &why))
			csperf_log("CPU %d is no longer traced: %s", cpu, why.text);
		else
			graph->ops->sync_cpu(cpu);
	}
}
