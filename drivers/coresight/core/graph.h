/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_GRAPH_H
#define _CSPERF_GRAPH_H

#include <linux/csperf.h>
#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/smp.h>

#include "ids.h"
#include "log.h"

/* The most devices that trace may pass through, tracer and sink included. */
#define CSPERF_MAX_HOPS	32

/* The output of a tracer that leads to its CPU's own sink. Firmware names only output 0. */
#define CSPERF_OWN_PORT	1

struct csperf_sink;

/**
 * struct csperf_port - one end of a connection
 * @link: in its node's list of inputs or outputs
 * @nr: the hardware's number for it
 * @self: firmware's handle for this end; only ever compared
 * @remote: firmware's handle for the other end
 * @node: the device that it belongs to
 * @peer: the other end, while both devices are in the graph
 * @users: how many paths come in through it
 */
struct csperf_port {
	struct list_head link;
	unsigned int nr;
	const void *self;
	const void *remote;
	struct csperf_node *node;
	struct csperf_port *peer;
	unsigned int users;
};

/**
 * struct csperf_node - a device in the graph
 * @dev: holds the name and the reference count; paths keep a removed node alive
 * @hw: its driver's state; gone once the node is removed
 * @desc: what it is
 * @sink: its owner object, if it can be a sink
 * @pool: its trace IDs, if it can be a sink
 * @listing: a sysfs file for the bus's observer to list it by
 * @flagged: the value of its file enable_sink
 * @link: in the graph's list
 * @in: its inputs
 * @out: its outputs
 * @users: how many paths have it open
 * @holders: how many paths need it to serve no sink but @serves
 * @serves: the sink that its trace goes to, while it has holders
 * @user: who they belong to; see &csperf_path.user
 * @output: the port that its trace leaves by, while it has users
 * @inputs: a mask of the inputs that have users
 * @lock: covers @programmed, and the calls that open, steer and close it
 * @programmed: its driver has opened it
 * @opens: how often it has, which is again after each loss of power
 * @complained: a flaw has been logged since it was opened
 * @faulted: it has misbehaved since it was opened
 * @retry_at: if so, leave it alone until then, in jiffies
 * @walk: scratch space for searching the graph
 */
struct csperf_node {
	struct device dev;
	struct csperf_hw *hw;
	struct csperf_desc desc;
	struct csperf_sink *sink;
	struct csperf_id_pool *pool;
	struct dev_ext_attribute listing;
	bool flagged;
	struct list_head link;
	struct list_head in;
	struct list_head out;

	unsigned int users;
	unsigned int holders;
	struct csperf_node *serves;
	const char *user;
	struct csperf_port *output;
	u32 inputs;

	raw_spinlock_t lock;
	bool programmed;
	unsigned long opens;

	bool complained;
	bool faulted;
	unsigned long retry_at;

	struct {
		u64 stamp;
		unsigned int depth;
		struct csperf_port *via;
		struct csperf_node *next;
	} walk;
};

/**
 * struct csperf_graph_ops - what opening and closing a path needs; all may sleep
 * @open_sink: get a sink's memory
 * @close_sink: free it
 * @call: run a function on a CPU with interrupts off; fails if the CPU is offline
 * @sync_cpu: make a CPU act on a change to its path, and wait for that
 */
struct csperf_graph_ops {
	int (*open_sink)(struct csperf_sink *sink, struct csperf_why *why);
	void (*close_sink)(struct csperf_sink *sink);
	int (*call)(int cpu, smp_call_func_t function, void *data);
	void (*sync_cpu)(int cpu);
};

/**
 * struct csperf_graph - a machine's trace devices
 * @lock: covers the rest, the nodes' ports and use counts, and the paths
 * @nodes: the devices
 * @paths: those that sessions hold
 * @stamp: counts searches
 * @ids: the trace IDs
 * @ops: see above
 */
struct csperf_graph {
	struct mutex lock;	/* see above */
	struct list_head nodes;
	struct list_head paths;
	u64 stamp;
	struct csperf_ids ids;
	const struct csperf_graph_ops *ops;
};

static inline const char *csperf_node_name(const struct csperf_node *node)
{
	return dev_name(&node->dev);
}

static inline struct csperf_node *to_csperf_node(struct device *dev)
{
	return container_of(dev, struct csperf_node, dev);
}

/* An ETR has an output only if it writes through a CATU. */
static inline bool csperf_node_needs_catu(const struct csperf_node *node)
{
	return node->desc.kind == CSPERF_ETR && !list_empty(&node->out);
}

/* The CATU of such an ETR, if it is in the graph. */
static inline struct csperf_node *csperf_node_catu(const struct csperf_node *etr)
{
	struct csperf_port *peer = list_first_entry(&etr->out, struct csperf_port, link)->peer;

	return peer ? peer->node : NULL;
}

/* Whether a device has misbehaved so lately that we do not try it again yet. */
static inline bool csperf_node_is_resting(const struct csperf_node *node)
{
	return unlikely(READ_ONCE(node->faulted)) &&
	       time_before(jiffies, READ_ONCE(node->retry_at));
}

struct csperf_node *csperf_node_alloc(struct csperf_graph *graph, struct csperf_hw *hw,
				      const struct csperf_desc *desc);
int csperf_ports_add(struct list_head *ports, unsigned int nr, const void *self,
		     const void *remote);
u32 csperf_node_sink_id(const struct csperf_node *node);

void csperf_graph_init(struct csperf_graph *graph, const struct csperf_graph_ops *ops);
int csperf_graph_add(struct csperf_graph *graph, struct csperf_node *node, struct csperf_why *why);
void csperf_graph_remove(struct csperf_graph *graph, struct csperf_node *node);

struct csperf_node *csperf_graph_tracer(struct csperf_graph *graph, int cpu);
struct csperf_node *csperf_graph_sink(struct csperf_graph *graph, u32 sink_id);
struct csperf_node *csperf_graph_default_sink(struct csperf_graph *graph,
					      struct csperf_node *tracer);
bool csperf_graph_reaches(struct csperf_graph *graph, struct csperf_node *from,
			  struct csperf_node *to);

#endif /* _CSPERF_GRAPH_H */
