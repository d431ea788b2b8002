/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A board is a source tree, read or generated, and modifiers. Its CoreSight
 * nodes are grafted onto the tree of QEMU's virt machine.
 */
#ifndef MKBOARD_BOARD_H
#define MKBOARD_BOARD_H

#include "tree.h"

#define MAX_CPUS	512
#define RAM_BASE	0x40000000ULL
#define WINDOW_MIB	16
#define FIRMWARE_MIB	1	/* below the window, with ACPI */
#define FRAME_SIZE	4096

#define PSCI_POWER_DOWN		0x00010000
#define PSCI_CLUSTER_POWER_DOWN	0x01010000

#define GIC_SPI		0
#define GIC_PPI		1
#define GIC_LEVEL_HIGH	4

enum trait {
	/* These change the graph's shape, so only a generated board can have them. */
	ETB, ETF, TPIU, STATIC_LINKS, CATU, ONE_SINK, NO_SINK,
	/* These suit any board. */
	NO_TRACER, SOC600, NO_SG, NONCOHERENT, WRITE_BACK, DMA32, SLOW, A53, BASIC, COUNTERS, IDLE,
	LOSES_CONTEXT,
	/* And these are for all CPUs or none. */
	VHE, CLUSTER_POWER, ACPI, SYSREG, ETE, V2, SPE, SPE_PACKED, DSU, FAST, BLACKBOX,
	TRAITS
};

struct board {
	unsigned int clusters, cluster_size;	/* 0 unless generated */
	bool mixed;
	bool no_bus;				/* no links, and no shared sinks */
	/* A bit for each trait, by CPU. A cluster's links and sink follow its first CPU. */
	uint64_t traits[MAX_CPUS];

	struct node *source;
	struct node *cpus[MAX_CPUS];
	unsigned int cpu_count;
	unsigned int last_named_cpu;
};

static inline bool has_trait(const struct board *board, unsigned int cpu, enum trait trait)
{
	return board->traits[cpu] & 1ULL << trait;
}

void board_open(struct board *board, const char *spec, const char *dtbs);
bool board_has(const struct board *board, enum trait trait);
bool board_powers_down(const struct board *board);
unsigned int list_cpus(const struct node *root, struct node **cpus);
struct node *generate(const struct board *board);
struct node *graft(const struct board *board, struct node *virt, unsigned int ram_mib);
void identify(const struct board *board, const struct node *source, struct node *device);
void print_graph(struct node *bus);

/* sysreg.c */
struct core {
	const char *name, *in_qemu;
};

const struct core *board_core(const struct board *board);
void convert_tracers(const struct board *board);
struct node *add_unit(const struct board *board, struct node *bus, const char *part,
		      const char *compatible, unsigned int ppi);
void add_units(const struct board *board, struct node *bus);

/* asl.c and acpi.c. @virt has been grafted. */
void print_asl(const struct board *board, struct node *virt);
uint64_t firmware_address(unsigned int ram_mib);
struct node *save_firmware(const struct board *board, const struct node *virt,
			   unsigned int ram_mib, const char *dsdt, const char *path);

/* pmu.c */
void add_pmus(const struct board *board, struct node *bus, struct node **cpus);

#endif
