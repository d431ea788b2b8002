// SPDX-License-Identifier: GPL-2.0-only
/* The source trees of the boards that exist only here. */
#include <string.h>

#include "board.h"

#define FUNNEL_INPUTS	8

struct generator {
	const struct board *board;
	struct node *root;
	unsigned int devices;
	unsigned int first_cpu;	/* of the cluster being made */
};

static bool wants(const struct generator *g, enum trait trait)
{
	return has_trait(g->board, g->first_cpu, trait);
}

static struct node *add_device(struct generator *g, const char *name, const char *kind)
{
	struct node *node = node_add(g->root, format("%s-%u", name, g->devices++));

	prop_set_string(node, "compatible", format("arm,coresight-%s", kind));
	prop_set_u32(node, "csmodel,like-cpu", g->first_cpu);
	if (!starts_with(kind, "static")) {
		node->name = name;
		prop_append(node, "compatible", "arm,primecell", sizeof("arm,primecell"));
		prop_set_flag(node, "reg");
	}
	return node;
}

static struct node *add_link(struct generator *g, const char *name)
{
	return add_device(g, name,
			  format("%s-%s", wants(g, STATIC_LINKS) ? "static" : "dynamic", name));
}

static struct node *add_endpoint(struct node *device, const char *side, unsigned int number)
{
	struct node *ports = node_child(device, side);
	struct node *port;

	if (!ports) {
		ports = node_add(device, side);
		prop_set_u32(ports, "#address-cells", 1);
		prop_set_u32(ports, "#size-cells", 0);
	}
	port = node_add(ports, format("port@%x", number));
	prop_set_u32(port, "reg", number);
	return node_add(port, "endpoint");
}

static struct node *link_to(struct node *from, unsigned int output, struct node *to,
			    unsigned int input)
{
	struct node *out = add_endpoint(from, "out-ports", output);
	struct node *in = add_endpoint(to, "in-ports", input);

	prop_set_u32(out, "remote-endpoint", node_phandle(in));
	prop_set_u32(in, "remote-endpoint", node_phandle(out));
	return to;
}

/* Joins @count sources, some perhaps NULL, through as many funnels as it takes. */
static struct node *join(struct generator *g, struct node **sources, unsigned int count)
{
	struct node *funnels[MAX_CPUS / FUNNEL_INPUTS] = { };
	unsigned int used = 0;

	for (unsigned int i = 0; i < count; i++) {
		if (i % FUNNEL_INPUTS == 0)
			funnels[used++] = add_link(g, "funnel");
		if (sources[i])
			link_to(sources[i], 0, funnels[used - 1], i % FUNNEL_INPUTS);
	}
	return used > 1 ? join(g, funnels, used) : funnels[0];
}

static struct node *add_cluster(struct generator *g)
{
	struct node *tracers[MAX_CPUS] = { };

	for (unsigned int i = 0; i < g->board->cluster_size; i++) {
		unsigned int number = g->first_cpu + i;
		struct node *cpu = node_add(node_child(g->root, "cpus"), format("cpu@%x", number));
		struct node *tracer;

		if (has_trait(g->board, number, NO_TRACER))
			continue;
		tracer = add_device(g, "etm", "etm4x");
		prop_set_u32(tracer, "cpu", node_phandle(cpu));
		if (!has_trait(g->board, number, NO_SINK))
			tracers[i] = tracer;
	}
	return g->board->no_bus ? NULL : join(g, tracers, g->board->cluster_size);
}

static void add_sink(struct generator *g, struct node *from)
{
	const char *name = wants(g, ETB) ? "etb" : "etr";
	unsigned int output = 0;
	struct node *sink;

	if (g->board->mixed && g->first_cpu)
		name = "etf";
	if (wants(g, ETF))
		from = link_to(from, 0, add_device(g, "etf", "tmc"), 0);
	if (wants(g, TPIU)) {
		from = link_to(from, 0, add_link(g, "replicator"), 0);
		link_to(from, output++, add_device(g, "tpiu", "tpiu"), 0);
	}
	sink = link_to(from, output, add_device(g, name, "tmc"), 0);
	if (strcmp(name, "etr") != 0)
		return;
	prop_set_flag(sink, "arm,scatter-gather");
	prop_set_flag(sink, "dma-coherent");
	if (wants(g, CATU))
		prop_set_flag(link_to(sink, 0, add_device(g, "catu", "catu"), 0), "dma-coherent");
}

struct node *generate(const struct board *board)
{
	struct generator g = { .board = board, .root = node_add(NULL, "") };
	unsigned int sharing = 0;
	struct node *clusters[MAX_CPUS] = { };

	node_add(g.root, "cpus");
	for (unsigned int i = 0; i < board->clusters; i++) {
		g.first_cpu = i * board->cluster_size;
		if (board->no_bus)
			add_cluster(&g);
		else if (wants(&g, ONE_SINK))
			clusters[sharing++] = add_cluster(&g);
		else
			add_sink(&g, add_cluster(&g));
	}
	g.first_cpu = 0;
	if (sharing)
		add_sink(&g, join(&g, clusters, sharing));
	return g.root;
}
