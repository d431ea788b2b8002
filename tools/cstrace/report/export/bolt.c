// SPDX-License-Identifier: GPL-2.0-only
/* BOLT's "pre-aggregated" profile. The trace does not tell of mispredictions. */
#include <stdlib.h>

#include "report/export/export.h"

/*
 * BOLT 23 takes a library's addresses only behind its build ID, and older ones take
 * either form.
 */
static void make_prefix(char *prefix, Elf *elf)
{
	struct build_id id = build_id_of(elf);
	GElf_Ehdr header;
	GElf_Phdr segment;

	*prefix = '\0';
	if (!gelf_getehdr(elf, &header) || header.e_type != ET_DYN)
		return;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_INTERP && !soname_of(elf))
			return;
	for (size_t i = 0; i < id.len; i++)
		prefix += sprintf(prefix, "%02x%s", id.bytes[i], i + 1 < id.len ? "" : ":");
}

static void write_edge(FILE *out, char type, const char *prefix, const struct edge *edge)
{
	const u64 ends[] = { edge->from, edge->to };

	fputc(type, out);
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		if (ends[i] == OUTSIDE)
			fputs(" 0", out);
		else
			fprintf(out, " %s%llx", prefix, ends[i]);
	fprintf(out, " %llu%s\n", edge->count, type == 'B' ? " 0" : "");
}

static bool is_in(const GElf_Shdr *section, u64 address)
{
	return address - section->sh_addr < section->sh_size;
}

/* BOLT has no blocks for a PLT, and would count its ranges as not fitting the code. */
static void write_ranges(FILE *out, const struct object *object, const char *prefix)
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
			write_edge(out, ranges[i].after_return ? 'f' : 'F', prefix, &ranges[i]);
	free(ranges);
}

static void write_bolt(FILE *out, const struct object *object)
{
	struct edge *branches = edges_sorted(&object->edges.branches);
	char prefix[2 * BUILD_ID_MAX + 2];

	make_prefix(prefix, object->image->elf);
	for (size_t i = 0; i < object->edges.branches.used; i++)
		write_edge(out, 'B', prefix, &branches[i]);
	write_ranges(out, object, prefix);
	free(branches);
}

DEFINE_FORMAT(bolt) = { .name = "bolt", .needs_object = true, .write_object = write_bolt };
