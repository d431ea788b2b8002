// SPDX-License-Identifier: GPL-2.0-only
/*
 * A device's ports, whichever firmware describes them.
 *
 * Real firmware has mistakes in corners that nobody uses. A bad port is refused
 * on its own, so that the device's other paths still work.
 */
#include <linux/acpi.h>
#include <linux/property.h>

#include "fw.h"

#define FUNNEL_INPUTS		8
#define REPLICATOR_OUTPUTS	2

/* How many ports the hardware has on one side. Static links have no fixed number. */
unsigned int csperf_fw_port_limit(const struct csperf_desc *desc, bool out)
{
	if (desc->kind == CSPERF_FUNNEL && !out)
		return desc->link ? FUNNEL_INPUTS : UINT_MAX;
	if (desc->kind == CSPERF_REPLICATOR && out)
		return desc->link ? REPLICATOR_OUTPUTS : UINT_MAX;

	return 1;
}

/* @self and @remote stand for the two ends. With @mutual, the other names this one too. */
int csperf_fw_add_port(struct csperf_node *node, bool out, u32 nr, const void *self,
		       const void *remote, bool mutual)
{
	const char *problem;
	int ret;

	if (!mutual) {
		problem = "is a one-sided link: its remote endpoint does not point back";
	} else if (nr >= csperf_fw_port_limit(&node->desc, out)) {
		problem = "is out of range";
	} else {
		ret = csperf_ports_add(out ? &node->out : &node->in, nr, self, remote);
		if (ret != -EEXIST)
			return ret;
		problem = "is a duplicate";
	}
	dev_err(node->hw->dev, "%pfw: %s port %u refused: it %s\n", dev_fwnode(node->hw->dev),
		out ? "output" : "input", nr, problem);

	/* Every write of this ETR would go to a CATU that nobody sets up. */
	return out && node->desc.kind == CSPERF_ETR ? -ENOLINK : 0;
}

static int read_side(struct csperf_node *node, bool out)
{
	if (IS_ENABLED(CONFIG_ACPI) && has_acpi_companion(node->hw->dev))
		return csperf_acpi_read_side(node, out);

	return csperf_of_read_side(node, out);
}

/* No trace leaves by an ETR's output, so the readers keep it only if it leads to a CATU. */
int csperf_fw_read_ports(struct csperf_node *node, struct csperf_why *why)
{
	enum csperf_kind kind = node->desc.kind;
	int ret;

	if (kind == CSPERF_TRBE)
		return 0;
	ret = kind == CSPERF_TRACER ? 0 : read_side(node, false);
	if (ret || kind == CSPERF_TPIU || kind == CSPERF_ETB || kind == CSPERF_CATU)
		return ret;
	ret = read_side(node, true);
	if (ret == -ENOLINK)
		return csperf_explain(why, ret, "it cannot write without a link to its CATU");

	/* Behind an IOMMU, the CATU's tables may not be in the address space of the ETR's pages. */
	if (csperf_node_needs_catu(node) && !device_iommu_mapped(node->hw->dev))
		node->desc.scatter = true;

	return ret;
}
