// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reading a device's ports from the device tree.
 */
#include <linux/of.h>
#include <linux/of_graph.h>

#include "fw.h"

static bool is_catu_port(struct device_node *endpoint)
{
	struct device_node *device __free(device_node) = of_graph_get_port_parent(endpoint);

	return of_device_is_compatible(device, "arm,coresight-catu") &&
	       of_device_is_available(device);
}

static int read_endpoint(struct csperf_node *node, bool out, u32 nr, struct device_node *endpoint)
{
	struct device_node *remote __free(device_node) = of_graph_get_remote_endpoint(endpoint);
	struct device_node *back __free(device_node) = of_graph_get_remote_endpoint(remote);

	/* Trees leave ports dangling for other files to fill in. */
	if (!remote || (out && node->desc.kind == CSPERF_ETR && !is_catu_port(remote)))
		return 0;

	return csperf_fw_add_port(node, out, nr, endpoint, remote, back == endpoint);
}

int csperf_of_read_side(struct csperf_node *node, bool out)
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
