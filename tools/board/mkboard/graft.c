// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copies a board's CoreSight nodes into QEMU's tree, under /coresight.
 *
 * Addresses move into the register window, and references to the rest of the
 * board (clocks, power domains, IOMMUs, interrupts) are replaced or dropped.
 * The ports are copied as they are, however wrong.
 */
#include <inttypes.h>
#include <libfdt.h>

#include "board.h"

struct grafter {
	const struct board *board;
	struct node *bus;
	struct node *cpus[MAX_CPUS];
	uint32_t clock;
	uint32_t phandle_shift;
	uint64_t next_frame, window_end;
};

static bool is_one_of(const char *name, const char * const *prefixes)
{
	while (*prefixes && !starts_with(name, *prefixes))
		prefixes++;
	return *prefixes;
}

static void copy(const struct grafter *g, const struct node *from, struct node *to)
{
	static const char * const phandles[] = {
		"phandle", "remote-endpoint", "cpu", "arm,cs-dev-assoc", NULL
	};
	static const char * const plain[] = {
		"compatible", "status", "reg", "#address-cells", "#size-cells", "label", "arm,",
		"qcom,", "csmodel,", NULL
	};

	for (const struct property *prop = from->properties; prop; prop = prop->next) {
		bool phandle = is_one_of(prop->name, phandles);

		if (phandle && prop->len == sizeof(fdt32_t))
			prop_set_u32(to, prop->name, fdt32_ld(prop->value) + g->phandle_shift);
		else if (phandle || is_one_of(prop->name, plain))
			prop_set(to, prop->name, prop->value, prop->len);
	}
	for (const struct node *child = from->children; child; child = child->next)
		copy(g, child, node_add(to, child->name));
}

static void place(struct grafter *g, struct node *device)
{
	fdt64_t size = cpu_to_fdt64(FRAME_SIZE);

	if (g->next_frame == g->window_end)
		die("the register window has no room for %s", device->name);
	device->name = format("%.*s@%" PRIx64, (int)strcspn(device->name, "@"), device->name,
			      g->next_frame);
	prop_set_u64(device, "reg", g->next_frame);
	prop_append(device, "reg", &size, sizeof(size));
	prop_remove(device, "reg-names");
	g->next_frame += FRAME_SIZE;
}

static void add_clock(const struct grafter *g, struct node *device, const char *name)
{
	fdt32_t clock = cpu_to_fdt32(g->clock);

	prop_append(device, "clocks", &clock, sizeof(clock));
	prop_append(device, "clock-names", name, strlen(name) + 1);
}

static void bind_cpu(const struct grafter *g, const struct node *source, struct node *device)
{
	uint32_t phandle = prop_u32(source, "cpu");

	prop_remove(device, "csmodel,cpu");
	for (unsigned int cpu = 0; phandle && cpu < g->board->cpu_count; cpu++) {
		if (prop_u32(g->board->cpus[cpu], "phandle") == phandle) {
			prop_set_u32(device, "cpu", node_phandle(g->cpus[cpu]));
			prop_set_u32(device, "csmodel,cpu", cpu);
		}
	}
}

static void graft_device(struct grafter *g, const struct node *source)
{
	const char *name = source->name;
	struct node *device;

	for (unsigned int n = 1; node_child(g->bus, name); n++)
		name = format("%s-%u", source->name, n);
	device = node_add(g->bus, name);
	copy(g, source, device);
	if (prop_find(source, "reg")) {
		place(g, device);
		add_clock(g, device, "apb_pclk");
	}
	if (prop_mentions(source, "clock-names", "atclk"))
		add_clock(g, device, "atclk");
	bind_cpu(g, source, device);
	identify(g->board, source, device);
}

static void graft_devices(struct grafter *g, const struct node *parent)
{
	for (const struct node *node = parent->children; node; node = node->next) {
		if (prop_mentions(node, "compatible", ",coresight-") ||
		    node_is(node, "arm,embedded-trace-extension"))
			graft_device(g, node);
		else
			graft_devices(g, node);
	}
}

static void add_idle_state(const struct grafter *g, struct node *states, const char *name,
			   uint32_t parameter, unsigned int residency_us)
{
	struct node *state = node_add(states, name);
	fdt32_t phandle = cpu_to_fdt32(node_phandle(state));

	prop_set_string(state, "compatible", "arm,idle-state");
	prop_set_u32(state, "arm,psci-suspend-param", parameter);
	prop_set_u32(state, "entry-latency-us", residency_us / 25);
	prop_set_u32(state, "exit-latency-us", residency_us / 10);
	prop_set_u32(state, "min-residency-us", residency_us);
	for (unsigned int cpu = 0; cpu < g->board->cpu_count; cpu++) {
		prop_append(g->cpus[cpu], "cpu-idle-states", &phandle, sizeof(phandle));
		prop_set_string(g->cpus[cpu], "enable-method", "psci");
	}
}

/*
 * One PSCI power-down state stands for whatever idle states the board has. The
 * cluster's is another that each CPU asks for, as on HiKey960.
 */
static void add_idle_states(const struct grafter *g)
{
	struct node *states = node_add(g->cpus[0]->parent, "idle-states");

	prop_set_string(states, "entry-method", "psci");
	add_idle_state(g, states, "cpu-power-down", PSCI_POWER_DOWN, 1000);
	if (has_trait(g->board, 0, CLUSTER_POWER))
		add_idle_state(g, states, "cluster-power-down", PSCI_CLUSTER_POWER_DOWN, 2000);
}

/* 96 MiB, well above where QEMU loads the kernel and its initramfs. */
static void reserve_blackbox(struct node *virt)
{
	const fdt64_t reg[] = { cpu_to_fdt64(RAM_BASE + (384 << 20)), cpu_to_fdt64(96 << 20) };
	struct node *parent = node_add(virt, "reserved-memory");
	struct node *region = node_add(parent, "blackbox@58000000");

	prop_set_u32(parent, "#address-cells", 2);
	prop_set_u32(parent, "#size-cells", 2);
	prop_set_flag(parent, "ranges");
	prop_set_string(region, "compatible", "csperf,blackbox");
	prop_set(region, "reg", reg, sizeof(reg));
	prop_set_flag(region, "no-map");
}

/* Returns the new bus node. */
struct node *graft(const struct board *board, struct node *virt, unsigned int ram_mib)
{
	struct node *clock = node_child(virt, "apb-pclk");
	struct grafter g = {
		.board = board,
		.window_end = RAM_BASE + ((uint64_t)ram_mib << 20),
		.next_frame = RAM_BASE + ((uint64_t)(ram_mib - WINDOW_MIB) << 20),
	};

	if (!clock || list_cpus(virt, g.cpus) != board->cpu_count)
		die("QEMU's tree is not that of a virt machine with %u CPUs", board->cpu_count);
	g.clock = node_phandle(clock);
	for (unsigned int cpu = 0; cpu < board->cpu_count; cpu++)
		node_phandle(g.cpus[cpu]);
	if (board_powers_down(board))
		add_idle_states(&g);
	if (board_has(board, BLACKBOX))
		reserve_blackbox(virt);
	g.phandle_shift = tree_max_phandle(virt) + 1;

	g.bus = node_add(virt, "coresight");
	prop_set_string(g.bus, "compatible", "simple-bus");
	prop_set_u32(g.bus, "#address-cells", 2);
	prop_set_u32(g.bus, "#size-cells", 2);
	prop_set_flag(g.bus, "ranges");
	prop_set_u64(g.bus, "csmodel,ram", RAM_BASE);
	prop_set_u64(g.bus, "csmodel,window", g.next_frame);
	graft_devices(&g, board->source);
	add_units(board, g.bus);
	add_pmus(board, g.bus, g.cpus);
	return g.bus;
}
