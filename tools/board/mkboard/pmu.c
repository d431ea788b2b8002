// SPDX-License-Identifier: GPL-2.0-only
/* The performance monitors that are no part of CoreSight: SPE, and each cluster's DSU. */
#include <libfdt.h>

#include "board.h"

#define SPE_PPI		5
#define FIRST_DSU_SPI	200
#define MOST_DSUS	56

static void add_spe(const struct board *board, struct node *bus)
{
	struct node *node;

	if (!board_core(board))
		die("+spe needs a Neoverse core: use v9:N, or add +ete or +sysreg");
	node = add_unit(board, bus, "spe", "arm,statistical-profiling-extension-v1", SPE_PPI);
	if (has_trait(board, 0, SPE_PACKED))
		prop_set_flag(node, "csmodel,packed");
}

static void add_dsu(struct node *bus, unsigned int cluster, struct node **cpus, unsigned int size)
{
	const fdt32_t interrupt[] = {
		cpu_to_fdt32(GIC_SPI), cpu_to_fdt32(FIRST_DSU_SPI + cluster),
		cpu_to_fdt32(GIC_LEVEL_HIGH)
	};
	struct node *node = node_add(bus, format("dsu-pmu-%u", cluster));

	prop_set_string(node, "compatible", "arm,dsu-pmu");
	prop_set(node, "interrupts", interrupt, sizeof(interrupt));
	prop_set_string(node, "csmodel,part", "dsu");
	for (unsigned int cpu = cluster * size; cpu < (cluster + 1) * size; cpu++) {
		prop_append(node, "cpus", &(fdt32_t){ cpu_to_fdt32(node_phandle(cpus[cpu])) },
			    sizeof(fdt32_t));
		prop_append(node, "csmodel,cpus", &(fdt32_t){ cpu_to_fdt32(cpu) }, sizeof(fdt32_t));
	}
}

/* @cpus are the nodes in the guest's tree. A board that was read from a file is one cluster. */
void add_pmus(const struct board *board, struct node *bus, struct node **cpus)
{
	unsigned int clusters = board->clusters ?: 1;

	if (has_trait(board, 0, SPE) || has_trait(board, 0, SPE_PACKED))
		add_spe(board, bus);
	if (!has_trait(board, 0, DSU))
		return;
	if (clusters > MOST_DSUS)
		die("+dsu has interrupts for %d clusters", MOST_DSUS);
	for (unsigned int cluster = 0; cluster < clusters; cluster++)
		add_dsu(bus, cluster, cpus, board->cpu_count / clusters);
}
