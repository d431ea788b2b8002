// SPDX-License-Identifier: GPL-2.0-only
/*
 * Builds the machine that mkboard described under /coresight.
 *
 * The graph comes from the standard bindings. What those leave to ID registers
 * comes from "csmodel," properties. A wire that no chip could have is left out:
 * it is for the drivers to complain about the tree.
 */
#include <libfdt.h>

#include "bus/atb.h"
#include "machine.h"
#include "sink/catu.h"

struct builder {
	const void *fdt;
	struct machine *machine;
	struct device **devices;	/* by node offset, in words */
};

static bool has(const void *fdt, int node, const char *name)
{
	return fdt_getprop(fdt, node, name, NULL);
}

/* A property's first @cells cells as one number, or 0 if it is shorter. */
static uint64_t number(const void *fdt, int node, const char *name, int cells)
{
	int len;
	const fdt32_t *cell = fdt_getprop(fdt, node, name, &len);
	uint64_t value = 0;

	for (int i = 0; cell && len >= 4 * cells && i < cells; i++)
		value = value << 32 | fdt32_ld(&cell[i]);
	return value;
}

static int choice(const void *fdt, int node, const char *name, const char * const *names, int count)
{
	for (int i = 0; i < count; i++)
		if (fdt_stringlist_search(fdt, node, name, names[i]) == 0)
			return i;
	return -1;
}

/* With a PPI a node stands for a unit in each of its CPUs; with an SPI, for one they share. */
static void add_units(struct builder *b, int node, struct device_config *config)
{
	uint64_t interrupt = number(b->fdt, node, "interrupts", 2);
	struct device *dev = NULL;
	int len;
	const fdt32_t *cpus = fdt_getprop(b->fdt, node, "csmodel,cpus", &len);

	config->irq = (uint32_t)interrupt + (interrupt >> 32 ? FIRST_PPI : FIRST_SPI);
	for (int i = 0; i < len / 4; i++) {
		config->cpu = (int)(fdt32_ld(&cpus[i]) % MAX_CPUS);
		if (!dev || config->irq < FIRST_SPI)
			dev = machine_add(b->machine, config);
		if (dev && dev->ops->sysreg)
			pe_attach(&b->machine->cpus[config->cpu], dev);
	}
}

static void find_gic(const void *fdt, struct gic *gic)
{
	int node = fdt_node_offset_by_compatible(fdt, -1, "arm,gic-v3"), len;
	const fdt64_t *reg = fdt_getprop(fdt, node, "reg", &len);

	if (!reg || len < 4 * (int)sizeof(*reg))
		return;
	gic->distributor = fdt64_ld(&reg[0]);
	gic->redistributors[0] = fdt64_ld(&reg[2]);
	gic->in_first_region = fdt64_ld(&reg[3]) / GICR_SIZE;
	if (len >= 6 * (int)sizeof(*reg))
		gic->redistributors[1] = fdt64_ld(&reg[4]);
}

static bool add_device(struct builder *b, int node)
{
	static const char * const parts[DEV_KINDS] = {
		[DEV_ETM] = "etm", [DEV_FUNNEL] = "funnel", [DEV_REPLICATOR] = "replicator",
		[DEV_TPIU] = "tpiu", [DEV_ETB] = "etb", [DEV_ETF] = "etf", [DEV_ETR] = "etr",
		[DEV_CATU] = "catu", [DEV_TRBE] = "trbe", [DEV_SPE] = "spe", [DEV_DSU] = "dsu",
		[DEV_OTHER] = "other",
	};
	static const char * const cores[] = {
		[CORE_A57] = "a57", [CORE_A53] = "a53", [CORE_A72] = "a72", [CORE_A55] = "a55",
		[CORE_V1] = "v1", [CORE_N2] = "n2", [CORE_V2] = "v2",
	};
	const void *fdt = b->fdt;
	int kind = choice(fdt, node, "csmodel,part", parts, ARRAY_SIZE(parts));
	int core = choice(fdt, node, "csmodel,core", cores, ARRAY_SIZE(cores));
	uint64_t cpu = number(fdt, node, "csmodel,cpu", 1);
	struct device_config config = {
		.kind = kind < 0 ? DEV_OTHER : kind,
		.base = number(fdt, node, "reg", 2),
		.soc600 = has(fdt, node, "csmodel,soc600"),
		.no_sg = has(fdt, node, "csmodel,no-sg"),
		.dma32 = has(fdt, node, "csmodel,dma32"),
		.noncoherent = has(fdt, node, "dma-noncoherent"),
		.write_back = has(fdt, node, "csmodel,write-back"),
		.slow = has(fdt, node, "csmodel,slow"),
		.cluster_power = has(fdt, node, "csmodel,cluster-power"),
		.packed = has(fdt, node, "csmodel,packed"),
		.cpu = has(fdt, node, "csmodel,cpu") && cpu < MAX_CPUS ? (int)cpu : -1,
		.core = core < 0 ? CORE_A57 : core,
		.basic = has(fdt, node, "csmodel,basic"),
		.four_counters = has(fdt, node, "csmodel,four-counters"),
		.loses_context = has(fdt, node, "arm,coresight-loses-context-with-cpu"),
		.always_on = has(fdt, node, "qcom,skip-power-up"),
	};

	if (!has(fdt, node, "csmodel,part"))
		return true;
	if (has(fdt, node, "csmodel,cpus")) {
		add_units(b, node, &config);
		return true;
	}
	b->devices[node / 4] = machine_add(b->machine, &config);
	return b->devices[node / 4];
}

static void connect_endpoint(struct builder *b, struct device *from, int port, int endpoint)
{
	const void *fdt = b->fdt;
	int remote = fdt_node_offset_by_phandle(fdt, number(fdt, endpoint, "remote-endpoint", 1));
	int remote_port = fdt_parent_offset(fdt, remote);
	int remote_ports = fdt_parent_offset(fdt, remote_port);
	int to = fdt_parent_offset(fdt, remote_ports);

	if (to >= 0 && b->devices[to / 4] &&
	    fdt_subnode_offset(fdt, to, "in-ports") == remote_ports &&
	    !catu_connect(from, b->devices[to / 4]))
		atb_connect(from, number(fdt, port, "reg", 1), b->devices[to / 4],
			    number(fdt, remote_port, "reg", 1));
}

static void connect_outputs(struct builder *b, int node)
{
	int ports = fdt_subnode_offset(b->fdt, node, "out-ports");
	int port, endpoint;

	if (ports < 0 || !b->devices[node / 4])
		return;
	fdt_for_each_subnode(port, b->fdt, ports)
		fdt_for_each_subnode(endpoint, b->fdt, port)
			connect_endpoint(b, b->devices[node / 4], port, endpoint);
}

struct machine *machine_from_fdt(const void *fdt, void *ram, uint64_t ram_size, FILE *report,
				 const char **error)
{
	int bus = fdt_path_offset(fdt, "/coresight");
	uint64_t base = number(fdt, bus, "csmodel,ram", 2);
	uint64_t window = number(fdt, bus, "csmodel,window", 2);
	struct builder b = { .fdt = fdt };
	int node;

	*error = NULL;
	if (window <= base || window - base >= ram_size) {
		*error = "it has no register window inside the RAM file";
		return NULL;
	}

	b.machine = machine_create(ram, base, window, base + ram_size, report);
	b.machine->kernel_el = has(fdt, bus, "csmodel,vhe") ? 2 : 1;
	b.machine->fast = has(fdt, bus, "csmodel,fast");
	find_gic(fdt, &b.machine->gic);
	b.devices = must(calloc(fdt_totalsize(fdt) / 4, sizeof(struct device *)));
	fdt_for_each_subnode(node, fdt, bus)
		if (!add_device(&b, node))
			*error = "a device has no frame of its own in the register window";
	fdt_for_each_subnode(node, fdt, bus)
		connect_outputs(&b, node);
	free(b.devices);

	if (!*error)
		return b.machine;
	machine_destroy(b.machine);
	return NULL;
}
