// SPDX-License-Identifier: GPL-2.0-only
/* BOLT's "pre-aggregated" profile. The trace does not tell of mispredictions. */
#include <stdlib.h>

#include "report/export/export.h"

static u64 or_zero(u64 address)
{
	return address == OUTSIDE ? 0 : address;
}

static bool is_in(const GElf_Shdr *section, u64 address)
{
	return address - section->sh_addr < section->sh_size;
}

/* BOLT has no blocks for a PLT, and would count its ranges as not fitting the code. */
static void write_ranges(FILE *out, const struct object *object)
{
	struct edge *ranges = edges_sorted(&object->edges.ranges);
	GElf_Shdr plt, iplt;

	if (!section_named(object->image->elf, ".plt", &plt))
		plt = (GElf_Shdr){};
	if (!section_named(object->image->elf, ".iplt", &iplt))
		iplt = (GElf_Shdr){};
	/* By "f", BOLT knows that the block of the call before it fell through as well. */
	for (size_t i = 0; i < object->edges.ranges.used; i++)
		if (!is_in(&plt, ranges[i].from) && !is_in(&iplt, ranges[i].from))
			fprintf(out, "%c %llx %llx %llu\n", ranges[i].after_return ? 'f' : 'F',
				ranges[i].from, ranges[i].to, ranges[i].count);
	free(ranges);
}

static void write_bolt(FILE *out, const struct object *object)
{
	struct edge *branches = edges_sorted(&object->edges.branches);

	for (size_t i = 0; i < object->edges.branches.used; i++)
		fprintf(out, "B %llx %llx %llu 0\n", or_zero(branches[i].from),
			or_zero(branches[i].to), branches[i].count);
	write_ranges(out, object);
	free(branches);
}

DEFINE_FORMAT(bolt) = { .name = "bolt", .write_object = write_bolt };
