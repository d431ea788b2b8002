// SPDX-License-Identifier: GPL-2.0-only
/* mkboard: makes the device tree or the ACPI tables of a virtual board. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "board.h"

#define MIN_RAM_MIB	128
#define MAX_RAM_MIB	65536
#define HIGH_RAM_MIB	3584	/* reaches past 4 GiB */

static const char usage[] =
	"usage: mkboard [-d DTBS] [-m RAM_MIB] COMMAND\n"
	"  plan BOARD                    print QEMU's settings as shell assignments\n"
	"  merge BOARD QEMU.dtb OUT.dtb  add the board's CoreSight to QEMU's tree\n"
	"  asl BOARD OUT.dtb             print the source of the DSDT for that tree\n"
	"  firmware BOARD OUT.dtb DSDT.aml IMAGE BOOT.dtb\n"
	"                                make the ACPI tables, and a tree that points to them\n"
	"  graph BOARD                   print the devices and their connections";

static void plan(const struct board *board, unsigned int ram_mib)
{
	const struct core *core = board_core(board);
	bool vhe = has_trait(board, 0, VHE);

	printf("cpus=%u\n", board->cpu_count);
	/*
	 * Linux leaves it to firmware to wake a CPU from a power-down state. QEMU
	 * cannot, unless the GIC stays on, as it does if it has two security states.
	 */
	printf("machine='virt,gic-version=3%s%s'\n", board_powers_down(board) ? ",secure=on" : "",
	       vhe ? ",virtualization=on" : "");
	printf("cpu='%s'\n", core ? core->in_qemu : vhe ? "cortex-a55" : "cortex-a57");
	printf("ram_mib=%u\n", ram_mib);
	if (has_trait(board, 0, ACPI))
		printf("firmware=%#" PRIx64 "\nappend='acpi=force efi=noruntime'\n",
		       firmware_address(ram_mib));
	else
		printf("firmware=\nappend='mem=%uM'\n", ram_mib - WINDOW_MIB);
	/* These features are slow to emulate. */
	if (core)
		puts("append+=' arm64.nopauth arm64.nosve'");
}

/* As much of QEMU's tree as graft() needs. */
static struct node *bare_machine(const struct board *board)
{
	struct node *root = node_add(NULL, "");
	struct node *cpus = node_add(root, "cpus");

	node_add(root, "apb-pclk");
	for (unsigned int cpu = 0; cpu < board->cpu_count; cpu++)
		node_add(cpus, format("cpu@%u", cpu));
	return root;
}

static unsigned int parse_ram(const char *text)
{
	char *end;
	unsigned long mib = strtoul(text, &end, 10);

	if (*end || mib < MIN_RAM_MIB || mib > MAX_RAM_MIB)
		die("-m %s: expected %d to %d MiB", text, MIN_RAM_MIB, MAX_RAM_MIB);
	return mib;
}

int main(int argc, char **argv)
{
	static struct board board;
	unsigned int ram_mib = 1024;
	const char *dtbs = NULL;
	int option;

	while ((option = getopt(argc, argv, "d:m:")) != -1) {
		if (option == 'd')
			dtbs = optarg;
		else if (option == 'm')
			ram_mib = parse_ram(optarg);
		else
			die("%s", usage);
	}
	argc -= optind;
	argv += optind;
	if (argc < 2)
		die("%s", usage);

	board_open(&board, argv[1], dtbs);
	if (board_has(&board, DMA32) && ram_mib < HIGH_RAM_MIB)
		ram_mib = HIGH_RAM_MIB;
	if (argc == 2 && !strcmp(argv[0], "plan")) {
		plan(&board, ram_mib);
	} else if (argc == 2 && !strcmp(argv[0], "graph")) {
		print_graph(graft(&board, bare_machine(&board), ram_mib));
	} else if (argc == 4 && !strcmp(argv[0], "merge")) {
		struct node *virt = tree_load(argv[2]);

		graft(&board, virt, ram_mib);
		tree_save(virt, argv[3]);
	} else if (argc == 3 && !strcmp(argv[0], "asl")) {
		print_asl(&board, tree_load(argv[2]));
	} else if (argc == 6 && !strcmp(argv[0], "firmware")) {
		tree_save(save_firmware(&board, tree_load(argv[2]), ram_mib, argv[3], argv[4]),
			  argv[5]);
	} else {
		die("%s", usage);
	}
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
