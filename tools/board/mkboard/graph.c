// SPDX-License-Identifier: GPL-2.0-only
/* Prints what a driver would see of a board, so that two boards can be compared. */
#include <stdio.h>
#include <string.h>

#include "board.h"

static void print_properties(const struct node *device)
{
	static const char * const flags[] = {
		"arm,scatter-gather", "arm,coresight-loses-context-with-cpu", "dma-coherent",
		"qcom,skip-power-up", "qcom,replicator-loses-context", "csmodel,soc600",
		"csmodel,no-sg", "csmodel,basic",
	};
	static const char * const numbers[] = {
		"csmodel,cpu", "arm,primecell-periphid", "arm,max-burst-size", "arm,buffer-size",
	};

	if (prop_find(device, "csmodel,core"))
		printf(" %s", prop_string(device, "csmodel,core"));
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (prop_find(device, flags[i]))
			printf(" %s", flags[i]);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (prop_find(device, numbers[i]))
			printf(" %s=%u", numbers[i], prop_u32(device, numbers[i]));
}

static void print_ports(struct node *bus, const struct node *ports, const char *arrow)
{
	for (const struct node *node = ports; node; node = tree_next(node, ports)) {
		uint32_t phandle = prop_u32(node, "remote-endpoint");
		const struct node *remote = tree_find_phandle(bus, phandle);
		const struct node *device = remote;

		if (!starts_with(node->name, "endpoint"))
			continue;
		while (device && device->parent != bus)
			device = device->parent;
		printf("\t%u %s ", prop_u32(node->parent, "reg"), arrow);
		if (device)
			printf("%s:%u\n", device->name, prop_u32(remote->parent, "reg"));
		else
			puts("nothing");
	}
}

void print_graph(struct node *bus)
{
	for (const struct node *device = bus->children; device; device = device->next) {
		const char *part = prop_string(device, "csmodel,part");

		printf("%s %s %s", device->name, prop_string(device, "compatible"),
		       *part ? part : "disabled");
		print_properties(device);
		putchar('\n');
		print_ports(bus, node_child(device, "in-ports"), "<-");
		print_ports(bus, node_child(device, "out-ports"), "->");
	}
}
