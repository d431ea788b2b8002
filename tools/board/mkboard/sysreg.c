// SPDX-License-Identifier: GPL-2.0-only
/* The devices inside a CPU, which have system registers and no frame. */
#include <libfdt.h>

#include "board.h"

#define TRBE_PPI	6

/* Returns the core that the modifiers call for, or NULL if they leave it open. */
const struct core *board_core(const struct board *board)
{
	/* QEMU has no V2. The model changes the N2's MIDR, and that takes away its errata. */
	static const struct core v1 = { "v1", "neoverse-v1" }, n2 = { "n2", "neoverse-n2" },
				 v2 = { "v2", "neoverse-n2" };

	if (has_trait(board, 0, V2))
		return &v2;
	if (has_trait(board, 0, ETE))
		return &n2;
	return has_trait(board, 0, SYSREG) ? &v1 : NULL;
}

static bool has_ete(const struct board *board)
{
	return has_trait(board, 0, ETE) || has_trait(board, 0, V2);
}

/* Moves a source tree's tracers behind system registers. */
void convert_tracers(const struct board *board)
{
	if (!board_core(board))
		return;
	for (struct node *node = board->source; node; node = tree_next(node, board->source)) {
		if (!node_is(node, "arm,coresight-etm4x"))
			continue;
		node->name = has_ete(board) ? "ete" : "etm";
		prop_set_string(node, "compatible",
				has_ete(board) ? "arm,embedded-trace-extension" :
				"arm,coresight-etm4x-sysreg");
		prop_set_string(node, "csmodel,part", "etm");
		prop_set_string(node, "csmodel,core", board_core(board)->name);
		prop_remove(node, "reg");
		prop_remove(node, "clock-names");
	}
}

/* With a PPI, the model makes one device for each of the node's "csmodel,cpus". */
struct node *add_unit(const struct board *board, struct node *bus, const char *part,
		      const char *compatible, unsigned int ppi)
{
	const fdt32_t interrupt[] = {
		cpu_to_fdt32(GIC_PPI), cpu_to_fdt32(ppi), cpu_to_fdt32(GIC_LEVEL_HIGH)
	};
	struct node *node = node_add(bus, part);

	prop_set_string(node, "compatible", compatible);
	prop_set(node, "interrupts", interrupt, sizeof(interrupt));
	prop_set_string(node, "csmodel,part", part);
	prop_set_string(node, "csmodel,core", board_core(board)->name);
	for (unsigned int cpu = 0; cpu < board->cpu_count; cpu++)
		prop_append(node, "csmodel,cpus", &(fdt32_t){ cpu_to_fdt32(cpu) }, sizeof(fdt32_t));
	return node;
}

void add_units(const struct board *board, struct node *bus)
{
	if (has_trait(board, 0, VHE))
		prop_set_flag(bus, "csmodel,vhe");
	if (has_trait(board, 0, FAST))
		prop_set_flag(bus, "csmodel,fast");
	if (has_ete(board))
		add_unit(board, bus, "trbe", "arm,trace-buffer-extension", TRBE_PPI);
}
