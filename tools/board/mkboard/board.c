// SPDX-License-Identifier: GPL-2.0-only
/* Understands a board's name: BASE[+MODIFIER[=CPU]...]. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "board.h"

/* Reads a number that @end must follow, and moves @text past both. */
static bool parse_number(const char **text, char end, unsigned int *number)
{
	char *stop;
	unsigned long value = strtoul(*text, &stop, 10);

	if (!isdigit((unsigned char)**text) || *stop != end || value > MAX_CPUS)
		return false;
	*number = value;
	*text = stop + 1;
	return true;
}

static enum trait find_trait(const char *name)
{
	static const char * const names[TRAITS] = {
		[ETB] = "etb", [ETF] = "etf", [TPIU] = "tpiu", [STATIC_LINKS] = "static",
		[ONE_SINK] = "onesink", [NO_SINK] = "nosink", [NO_TRACER] = "notracer",
		[SOC600] = "soc600", [NO_SG] = "nosg", [NONCOHERENT] = "noncoherent", [A53] = "a53",
		[BASIC] = "basic", [IDLE] = "idle", [LOSES_CONTEXT] = "losescontext", [VHE] = "vhe",
		[COUNTERS] = "counters", [SYSREG] = "sysreg", [ETE] = "ete", [V2] = "v2",
		[CATU] = "catu", [WRITE_BACK] = "writeback", [DMA32] = "dma32", [SLOW] = "slow",
		[CLUSTER_POWER] = "clusterpower", [ACPI] = "acpi",
		[SPE] = "spe", [SPE_PACKED] = "spe-packed", [DSU] = "dsu", [FAST] = "fast",
		[BLACKBOX] = "blackbox",
	};
	const char *known = "";

	for (enum trait trait = 0; trait < TRAITS; trait++) {
		if (!strcmp(name, names[trait]))
			return trait;
		known = format("%s %s", known, names[trait]);
	}
	die("unknown board modifier '%s'; there are:%s", name, known);
}

static bool is_cluster_trait(enum trait trait)
{
	return trait <= ONE_SINK || (trait >= NO_SG && trait <= DMA32);
}

static void apply_modifier(struct board *board, char *modifier)
{
	static const uint64_t implied[TRAITS] = {
		[CATU] = 1ULL << SOC600,
		[WRITE_BACK] = 1ULL << NONCOHERENT,
		[CLUSTER_POWER] = 1ULL << LOSES_CONTEXT,
	};
	const char *name = strsep(&modifier, "=");
	const char *number = modifier;
	enum trait trait = find_trait(name);
	unsigned int first = 0, last = MAX_CPUS - 1;

	if (trait <= NO_SINK && (!board->clusters || board->no_bus))
		die("+%s applies only to duo, clusters:NxM and mixed", name);
	if (trait >= VHE && number)
		die("+%s applies to all CPUs or none", name);
	if (number) {
		if (!parse_number(&number, '\0', &first) || first == MAX_CPUS)
			die("+%s=%s: expected a CPU's number", name, modifier);
		if (is_cluster_trait(trait) &&
		    (board->clusters ? first % board->cluster_size : first))
			die("+%s=%u: that CPU is not the first of a cluster", name, first);
		last = first;
		if (last > board->last_named_cpu)
			board->last_named_cpu = last;
	}
	for (unsigned int cpu = first; cpu <= last; cpu++)
		board->traits[cpu] |= 1ULL << trait | implied[trait];
}

static bool parse_shape(struct board *board, const char *base)
{
	const char *text = "2x2";

	if (starts_with(base, "v9:")) {
		text = strchr(base, ':') + 1;
		if (!parse_number(&text, '\0', &board->cluster_size) || !board->cluster_size)
			die("%s: expected v9:N, with 1 to %d CPUs", base, MAX_CPUS);
		board->clusters = 1;
		board->no_bus = true;
		apply_modifier(board, format("ete"));
		return true;
	}

	board->mixed = !strcmp(base, "mixed");
	if (starts_with(base, "clusters:"))
		text = strchr(base, ':') + 1;
	else if (!board->mixed && strcmp(base, "duo") != 0)
		return false;

	if (!parse_number(&text, 'x', &board->clusters) ||
	    !parse_number(&text, '\0', &board->cluster_size) ||
	    board->clusters * board->cluster_size - 1 >= MAX_CPUS)
		die("%s: expected clusters:NxM, with 1 to %d CPUs in all", base, MAX_CPUS);
	return true;
}

static const char *find_dtb(const char *base, const char *dtbs)
{
	const char *path;

	if (!strcmp(base, "juno") || !strcmp(base, "juno-r1") || !strcmp(base, "juno-r2"))
		base = format("arm/%s.dtb", base);
	else if (!strstr(base, ".dtb"))
		die("unknown board '%s'; there are duo, clusters:NxM, mixed, %s", base,
		    "v9:N, juno, juno-r1, juno-r2 and FILE.dtb");
	else if (!access(base, F_OK))
		return base;

	path = dtbs ? format("%s/%s", dtbs, base) : NULL;
	if (!path || access(path, F_OK))
		die("%s is neither a file nor one of the kernel's device trees", base);
	return path;
}

unsigned int list_cpus(const struct node *root, struct node **cpus)
{
	const struct node *parent = node_child(root, "cpus");
	unsigned int count = 0;

	for (struct node *node = parent ? parent->children : NULL; node; node = node->next) {
		if (strcmp(prop_string(node, "device_type"), "cpu") != 0 &&
		    !starts_with(node->name, "cpu@"))
			continue;
		if (count == MAX_CPUS)
			die("the board has more than %d CPUs", MAX_CPUS);
		cpus[count++] = node;
	}
	return count;
}

void board_open(struct board *board, const char *spec, const char *dtbs)
{
	char *base = format("%s", spec);
	char *file_end = strstr(base, ".dtb");
	char *modifiers = strchr(file_end ? file_end : base, '+');
	bool generated;

	if (modifiers)
		*modifiers++ = '\0';
	generated = parse_shape(board, base);
	while (modifiers)
		apply_modifier(board, strsep(&modifiers, "+"));

	board->source = generated ? generate(board) : tree_load(find_dtb(base, dtbs));
	board->cpu_count = list_cpus(board->source, board->cpus);
	if (!board->cpu_count)
		die("%s has no CPU under /cpus", base);
	if (board->last_named_cpu >= board->cpu_count)
		die("%s has no CPU %u", base, board->last_named_cpu);
	convert_tracers(board);
}

bool board_has(const struct board *board, enum trait trait)
{
	for (unsigned int cpu = 0; cpu < board->cpu_count; cpu++)
		if (has_trait(board, cpu, trait))
			return true;
	return false;
}

bool board_powers_down(const struct board *board)
{
	for (unsigned int cpu = 0; cpu < board->cpu_count; cpu++)
		if (has_trait(board, cpu, IDLE) || has_trait(board, cpu, LOSES_CONTEXT) ||
		    prop_find(board->cpus[cpu], "cpu-idle-states"))
			return true;
	return false;
}
