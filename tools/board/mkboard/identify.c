// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decides which hardware stands behind a node. A device tree leaves that to ID
 * registers, so it is inferred here, and told to the model in "csmodel,"
 * properties that no driver reads. A source tree may set them itself.
 */
#include <string.h>

#include "board.h"

static bool is_available(const struct node *node)
{
	for (; node; node = node->parent)
		if (prop_find(node, "status") && !starts_with(prop_string(node, "status"), "ok"))
			return false;
	return true;
}

static bool is_coherent(const struct node *node)
{
	while (node && !prop_find(node, "dma-coherent") && !prop_find(node, "dma-noncoherent"))
		node = node->parent;
	return prop_find(node, "dma-coherent");
}

static bool feeds_trace_bus(const struct board *board, const struct node *tmc)
{
	const struct node *ports = node_child(tmc, "out-ports");

	for (const struct node *node = ports; node; node = tree_next(node, ports)) {
		const struct node *to = tree_find_phandle(board->source,
							  prop_u32(node, "remote-endpoint"));

		while (to && !prop_find(to, "compatible"))
			to = to->parent;
		if (to && !prop_mentions(to, "compatible", "-catu") &&
		    !prop_mentions(to, "compatible", "-ctcu"))
			return true;
	}
	return false;
}

static const char *tmc_part(const struct board *board, const struct node *node)
{
	if (strstr(node->name, "etr"))
		return "etr";
	if (strstr(node->name, "etf") || feeds_trace_bus(board, node))
		return "etf";
	return strstr(node->name, "etb") ? "etb" : "etr";
}

static const char *part_of(const struct board *board, const struct node *node)
{
	static const char * const links[][2] = {
		{ "arm,coresight-dynamic-funnel", "funnel" },
		{ "arm,coresight-static-funnel", "funnel" },
		{ "arm,coresight-funnel", "funnel" },
		{ "arm,coresight-dynamic-replicator", "replicator" },
		{ "arm,coresight-static-replicator", "replicator" },
		{ "arm,coresight-replicator", "replicator" },
		{ "arm,coresight-tpiu", "tpiu" },
		{ "arm,coresight-catu", "catu" },
		{ "arm,coresight-etm4x", "etm" },
	};

	if (prop_find(node, "csmodel,part"))
		return prop_string(node, "csmodel,part");
	if (node_is(node, "arm,coresight-tmc"))
		return tmc_part(board, node);
	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		if (node_is(node, links[i][0]))
			return links[i][1];
	return "other";
}

/* A tracer follows its CPU, a generated device its cluster, and any other CPU 0. */
static bool modified(const struct board *board, const struct node *device, enum trait trait)
{
	const char *name = prop_find(device, "csmodel,cpu") ? "csmodel,cpu" : "csmodel,like-cpu";

	return has_trait(board, prop_u32(device, name) % MAX_CPUS, trait);
}

static void identify_tracer(const struct board *board, struct node *device)
{
	const struct node *cpu = NULL;
	const char *core = "a57";

	if (prop_find(device, "csmodel,cpu"))
		cpu = board->cpus[prop_u32(device, "csmodel,cpu")];
	if (modified(board, device, A53) || node_is(cpu, "arm,cortex-a53"))
		core = "a53";
	else if (node_is(cpu, "arm,cortex-a72"))
		core = "a72";
	if (modified(board, device, VHE) && !board_core(board))
		prop_set_string(device, "csmodel,core", "a55");
	else if (!prop_find(device, "csmodel,core"))
		prop_set_string(device, "csmodel,core", core);
	if (modified(board, device, BASIC))
		prop_set_flag(device, "csmodel,basic");
	if (modified(board, device, COUNTERS))
		prop_set_flag(device, "csmodel,four-counters");
	if (modified(board, device, LOSES_CONTEXT))
		prop_set_flag(device, "arm,coresight-loses-context-with-cpu");
	if (modified(board, device, NO_TRACER))
		prop_set_string(device, "status", "disabled");
}

static void identify_dma(const struct board *board, const struct node *source, struct node *device)
{
	bool coherent = is_coherent(source) && !modified(board, device, NONCOHERENT);

	/* The root of QEMU's tree says that all devices are coherent. */
	prop_set_flag(device, coherent ? "dma-coherent" : "dma-noncoherent");
	if (modified(board, device, WRITE_BACK))
		prop_set_flag(device, "csmodel,write-back");
}

static void identify_etr(const struct board *board, struct node *device)
{
	if (modified(board, device, DMA32))
		prop_set_flag(device, "csmodel,dma32");
	if (modified(board, device, NO_SG) || modified(board, device, SOC600)) {
		prop_remove(device, "arm,scatter-gather");
		prop_set_flag(device, "csmodel,no-sg");
	}
}

void identify(const struct board *board, const struct node *source, struct node *device)
{
	uint32_t part_number = prop_u32(source, "arm,primecell-periphid") & 0xfff;
	const char *part = part_of(board, source);

	if (!strcmp(part, "etm"))
		identify_tracer(board, device);
	else if (!strcmp(part, "etr"))
		identify_etr(board, device);
	if (!strcmp(part, "etr") || !strcmp(part, "catu"))
		identify_dma(board, source, device);
	if (modified(board, device, CLUSTER_POWER) &&
	    (!strcmp(part, "funnel") || !strcmp(part, "etf")))
		prop_set_flag(device, "csmodel,cluster-power");
	if (modified(board, device, SLOW))
		prop_set_flag(device, "csmodel,slow");
	if (modified(board, device, SOC600) || (part_number >= 0x9e7 && part_number <= 0x9ec))
		prop_set_flag(device, "csmodel,soc600");

	if (is_available(source) && is_available(device)) {
		prop_set_string(device, "csmodel,part", part);
	} else {
		prop_set_string(device, "status", "disabled");
		prop_remove(device, "csmodel,part");
	}
}
