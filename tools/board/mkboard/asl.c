// SPDX-License-Identifier: GPL-2.0-only
/* Tells what a grafted tree says once more, as the source of ACPI's DSDT. */
#include <inttypes.h>
#include <libfdt.h>
#include <stdio.h>

#include "board.h"

#define PCI_SLOTS	8
#define FIRST_PCI_IRQ	35

struct writer {
	const struct board *board;
	struct node *bus;
};

static const char *cluster_name(const struct board *board, unsigned int cpu)
{
	return format("K%03X", board->clusters ? cpu / board->cluster_size : 0);
}

/* NULL for a device that ACPI does not describe in the graph. */
static const char *hardware_id(const struct node *device)
{
	static const char * const ids[][2] = {
		{ "arm,coresight-etm4x", "ARMHC500" },
		{ "arm,coresight-etm4x-sysreg", "ARMHC500" },
		{ "arm,embedded-trace-extension", "ARMHC500" },
		{ "arm,coresight-tmc", "ARMHC97C" },
		{ "arm,coresight-dynamic-funnel", "ARMHC9FF" },
		{ "arm,coresight-static-funnel", "ARMHC9FE" },
		{ "arm,coresight-dynamic-replicator", "ARMHC98D" },
		{ "arm,coresight-static-replicator", "ARMHC985" },
		{ "arm,coresight-tpiu", "ARMHC979" },
		{ "arm,coresight-catu", "ARMHC9CA" },
	};

	if (!strcmp(prop_string(device, "csmodel,part"), "etr") &&
	    prop_find(device, "csmodel,soc600"))
		return "ARMHC501";
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		if (node_is(device, ids[i][0]))
			return ids[i][1];
	return NULL;
}

static unsigned int number_of(const struct node *device)
{
	unsigned int number = 0;

	for (const struct node *node = device->parent->children; node != device; node = node->next)
		number++;
	return number;
}

/* A tracer is a child of its CPU. */
static const char *path_of(const struct writer *w, const struct node *device)
{
	unsigned int cpu = prop_u32(device, "csmodel,cpu");
	const char *name = prop_string(device, "csmodel,acpi-name");

	if (!*name)
		name = format("D%03X", number_of(device));
	if (!prop_find(device, "csmodel,cpu"))
		return format("\\_SB.%s", name);
	return format("\\_SB.%s.C%03X.%s", cluster_name(w->board, cpu), cpu, name);
}

static unsigned int add_links(const struct writer *w, const struct node *device, bool out,
			      const char **links)
{
	const struct node *ports = node_child(device, out ? "out-ports" : "in-ports");
	unsigned int count = 0;

	for (const struct node *node = ports; node; node = tree_next(node, ports)) {
		const struct node *remote = tree_find_phandle(w->bus,
							      prop_u32(node, "remote-endpoint"));
		const struct node *peer = remote;

		while (peer && peer->parent != w->bus)
			peer = peer->parent;
		if (!peer || !hardware_id(peer))
			continue;
		*links = format("%s,\n\t\t\tPackage () { %u, %u, %s, %d }", *links,
				prop_u32(node->parent, "reg"), prop_u32(remote->parent, "reg"),
				path_of(w, peer), out);
		count++;
	}
	return count;
}

static void print_graph_data(const struct writer *w, const struct node *device)
{
	const char *links = "";
	unsigned int count = add_links(w, device, false, &links);

	count += add_links(w, device, true, &links);
	if (!count)
		return;
	puts("\tName (_DSD, Package () {");
	if (prop_find(device, "arm,scatter-gather"))
		puts("\t\tToUUID (\"daffd814-6eba-4d8c-8a91-bc9bbf4aa301\"),\n"
		     "\t\tPackage () { Package () { \"arm-armhc97c-sg-enable\", 1 } },");
	printf("\t\tToUUID (\"ab02a46b-74c7-45a2-bd68-f7d344ef2153\"),\n"
	       "\t\tPackage () { 0, 1, Package () {\n"
	       "\t\t\t1, ToUUID (\"3ecbc8b6-1d0e-4fb3-8107-e627f805c6cd\"), %u%s } } })\n",
	       count, links);
}

static const char *memory(const char *role, uint64_t base, uint64_t size)
{
	return format("QWordMemory (Resource%s, , MinFixed, MaxFixed, , , 0, %#" PRIx64
		      ", %#" PRIx64 ", 0, %#" PRIx64 ")", role, base, base + size - 1, size);
}

static const char *registers(const struct node *node)
{
	return memory("Consumer", prop_u64(node, "reg", 0), prop_u64(node, "reg", 1));
}

static const char *interrupt(const struct node *node)
{
	return format("Interrupt (ResourceConsumer, Level, ActiveHigh, Exclusive) { %u }",
		      node_interrupt(node));
}

/* The caller closes it. */
static void open_device(const char *path, const char *id, unsigned int uid, const char *resources)
{
	printf("Device (%s) {\n\tName (_HID, \"%s\")\n\tName (_UID, %u)\n", path, id, uid);
	if (resources)
		printf("\tName (_CRS, ResourceTemplate () { %s })\n", resources);
}

static void print_component(const struct writer *w, const struct node *device)
{
	open_device(path_of(w, device), hardware_id(device), number_of(device),
		    prop_find(device, "reg") ? registers(device) : NULL);
	if (!prop_find(device, "csmodel,part"))
		puts("\tName (_STA, 0)");
	if (prop_find(device, "csmodel,asl")) {
		printf("%s\n}\n", prop_string(device, "csmodel,asl"));
		return;
	}
	if (prop_find(device, "dma-coherent") || prop_find(device, "dma-noncoherent"))
		printf("\tName (_CCA, %d)\n", !!prop_find(device, "dma-coherent"));
	print_graph_data(w, device);
	puts("}");
}

/* A DSU stands beside its CPUs. */
static void print_dsu(const struct writer *w, const struct node *dsu)
{
	open_device(format("\\_SB.%s.DSU0", cluster_name(w->board, prop_u32(dsu, "csmodel,cpus"))),
		    "ARMHD500", number_of(dsu), interrupt(dsu));
	puts("}");
}

static void print_idle_state(uint32_t residency, uint32_t latency, uint32_t parameter)
{
	const char *none = "ResourceTemplate () { Register (SystemMemory, 0, 0, 0, 0) }";

	printf(",\n\t\tPackage () { %u, %u, 1, %d, 0, 0,\n"
	       "\t\t\tResourceTemplate () { Register (FFixedHW, 32, 0, %#x, 3) },\n"
	       "\t\t\t%s, %s, \"%#x\" }",
	       residency, latency, parameter != UINT32_MAX, parameter, none, none, parameter);
}

static void print_idle_states(const struct node *states)
{
	unsigned int count = 1;

	for (const struct node *state = states->children; state; state = state->next)
		count++;
	printf("\tName (_LPI, Package () { 0, 0, %u", count);
	print_idle_state(1, 1, UINT32_MAX);
	for (const struct node *state = states->children; state; state = state->next)
		print_idle_state(prop_u32(state, "min-residency-us"),
				 prop_u32(state, "exit-latency-us"),
				 prop_u32(state, "arm,psci-suspend-param"));
	puts(" })");
}

static void print_cpus(const struct board *board, const struct node *virt)
{
	const struct node *states = node_child(node_child(virt, "cpus"), "idle-states");

	/* Linux uses _LPI only if the firmware agrees to that here. */
	puts("Method (\\_SB._OSC, 4) { Return (Arg3) }");
	for (unsigned int cpu = 0; cpu < board->cpu_count; cpu++) {
		const char *cluster = format("\\_SB.%s", cluster_name(board, cpu));

		if (!cpu || strcmp(cluster_name(board, cpu), cluster_name(board, cpu - 1)) != 0) {
			open_device(cluster, "ACPI0010", MAX_CPUS + cpu, NULL);
			puts("}");
		}
		open_device(format("%s.C%03X", cluster, cpu), "ACPI0007", cpu, NULL);
		if (states)
			print_idle_states(states);
		puts("}");
	}
}

static void print_platform(const struct node *virt)
{
	const struct node *uart = node_child(virt, "pl011@9000000");
	const struct node *pci = tree_find(virt, "pci-host-ecam-generic");
	const char *buses =
		"WordBusNumber (ResourceProducer, MinFixed, MaxFixed, , 0, 0, 255, 0, 256)";
	const char *ports = format("DWordIO (ResourceProducer, MinFixed, MaxFixed, , , 0, 0, %s)",
				   "0xffff, 0x3eff0000, 0x10000");

	open_device("\\_SB.COM0", "ARMH0011", 0, format("%s %s", registers(uart), interrupt(uart)));
	puts("}");
	open_device("\\_SB.RES0", "PNP0C02", 0, registers(pci));
	puts("}");
	open_device("\\_SB.PCI0", "PNP0A08", 0,
		    format("%s %s %s", buses, memory("Producer", 0x10000000, 0x2eff0000), ports));
	puts("\tName (_CID, \"PNP0A03\")\n\tName (_CCA, 1)\n\tName (_PRT, Package () {");
	for (unsigned int slot = 0; slot < PCI_SLOTS; slot++)
		for (unsigned int pin = 0; pin < 4; pin++)
			printf("\t\tPackage () { %#x, %u, 0, %u },\n", slot << 16 | 0xffff, pin,
			       FIRST_PCI_IRQ + (slot + pin) % 4);
	puts("\t})\n}");
}

void print_asl(const struct board *board, struct node *virt)
{
	struct writer w = { .board = board, .bus = node_child(virt, "coresight") };

	puts("DefinitionBlock (\"\", \"DSDT\", 2, \"CSMODL\", \"CSBOARD\", 1) {");
	print_platform(virt);
	print_cpus(board, virt);
	for (const struct node *device = w.bus->children; device; device = device->next) {
		if (hardware_id(device))
			print_component(&w, device);
		else if (node_is(device, "arm,dsu-pmu"))
			print_dsu(&w, device);
	}
	puts("}");
}
