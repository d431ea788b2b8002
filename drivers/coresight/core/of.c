// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reading a device's ports from the device tree.
 *
 * Real trees have mistakes in corners that nobody uses. A bad port is refused
 * on its own, so that the device's other paths still work.
 */
#include <linux/of.h>
#include <linux/of_graph.h>

#include "graph.h"
#include "of.h"

#define FUNNEL_INPUTS		8
#define REPLICATOR_OUTPUTS	2

/* How many ports the hardware has on one side. Static links have no fixed number. */
static unsigned int port_limit(const struct csperf_desc *desc, bool out)
{
	if (desc->kind == CSPERF_FUNNEL && !out)
		return desc->ops->steer ? FUNNEL_INPUTS : UINT_MAX;
	if (desc->kind == CSPERF_REPLICATOR && out)
		return desc->ops->steer ? REPLICATOR_OUTPUTS : UINT_MAX;

	return 1;
}

static int read_endpoint(struct csperf_node *node, bool out, u32 nr, struct device_node *endpoint)
{
	struct device_node *remote __free(device_node) = of_graph_get_remote_endpoint(endpoint);
	struct device_node *back __free(device_node) = of_graph_get_remote_endpoint(remote);
	const char *problem;
	int ret;

	/* Trees leave ports dangling for other files to fill in. */
	if (!remote)
		return 0;

	if (back != endpoint) {
		problem = "is a one-sided link: its remote endpoint does not point back";
	} else if (nr >= port_limit(&node->desc, out)) {
		problem = "is out of range";
	} else {
		ret = csperf_ports_add(out ? &node->out : &node->in, nr, endpoint, remote);
		if (ret != -EEXIST)
			return ret;
		problem = "is a duplicate";
	}
	dev_err(node->hw->dev, "%pOF: %s port %u refused: it %s\n", dev_of_node(node->hw->dev),
		out ? "output" : "input", nr, problem);

	return 0;
}

static int read_side(struct csperf_node *node, bool out)
{
	struct device_node *ports __free(device_node) =
		of_get_child_by_name(dev_of_node(node->hw->dev), out ? "out-ports" : "in-ports");

	for_each_available_child_of_node_scoped(ports, port) {
		u32 nr = 0;

		of_property_read_u32(port, "reg", &nr);
		for_each_available_child_of_node_scoped(port, endpoint) {
			int ret = read_endpoint(node, out, nr, endpoint);

			if (ret)
				return ret;
		}
	}

	return 0;
}

/* Returns 0 or -ENOMEM. */
int csperf_of_read_ports(struct csperf_node *node)
{
	enum csperf_kind kind = node->desc.kind;
	int ret = kind == CSPERF_TRACER ? 0 : read_side(node, false);

	/* An ETR's output goes to an address translator; no trace passes through it. */
	if (ret || kind == CSPERF_ETB || kind == CSPERF_ETR || kind == CSPERF_TPIU)
		return ret;

	return read_side(node, true);
}
