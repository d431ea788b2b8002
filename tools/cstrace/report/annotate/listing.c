// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "report/annotate/listing.h"

static int by_source_and_count(const void *left, const void *right)
{
	const struct tally_jump *a = left, *b = right;

	return compare(a->from, b->from) ?: compare(b->count, a->count) ?:
	       strcmp(a->target ? a->target->name : "", b->target ? b->target->name : "") ?:
	       compare(a->to, b->to);
}

static struct insn *insn_at(const struct listing *listing, u64 offset)
{
	u64 index = (offset - listing->function->symbol->start) / INSN_SIZE;

	return index < listing->nr ? &listing->insns[index] : NULL;
}

static void add_counts(struct listing *listing, const struct tally_function *tally)
{
	const struct tally_run *run;
	size_t cursor = 0;
	struct insn *insn;

	while ((run = table_next(&tally->runs, &cursor))) {
		for (u64 i = 0; i < run->length; i++) {
			insn = insn_at(listing, run->offset + i * INSN_SIZE);
			if (!insn)
				break;
			insn->count += run->count;
			insn->cycles += run->cycles;
		}
	}
	listing->jumps = table_sorted(&tally->jumps, sizeof(*listing->jumps), by_source_and_count);
	for (size_t i = 0; i < tally->jumps.used; i++) {
		insn = insn_at(listing, listing->jumps[i].from);
		if (!insn)
			continue;
		if (!insn->nr_jumps++)
			insn->jumps = &listing->jumps[i];
		insn->taken += listing->jumps[i].count;
	}
}

static void raise_line(struct table *lines, const char *file, unsigned int line, u64 count)
{
	u64 *most = table_obtain(lines, (unsigned long)file, line, sizeof(*most));

	*most = max_u64(*most, count);
}

/* As for coverage, a line ran as often as its busiest instruction or start of a statement. */
static void count_lines(struct listing *listing)
{
	const struct image *image = listing->function->image;
	u64 start = link_address(image, listing->function->symbol->start);
	const struct source_unit *unit = source_unit_at(image, start);
	struct insn *end = listing->insns + listing->nr;
	struct table lines = {};

	for (const struct insn *insn = listing->insns; insn < end; insn++)
		raise_line(&lines, insn->source->file, insn->source->line, insn->count);
	for (size_t i = 0; unit && i < unit->nr_rows; i++) {
		const struct source_row *row = &unit->rows[i];
		u64 index = (row->address - start) / INSN_SIZE;

		if (row->is_statement && index < listing->nr)
			raise_line(&lines, row->file, row->line, listing->insns[index].count);
	}
	for (struct insn *insn = listing->insns; insn < end; insn++)
		insn->line_count = *(u64 *)table_obtain(&lines, (unsigned long)insn->source->file,
							insn->source->line, sizeof(u64));
	table_free(&lines);
}

void listing_make(struct listing *listing, const struct tally_function *tally,
		  const struct selection *selection)
{
	const struct function *function = tally->function;
	const struct image *image = function->image;
	u64 start = function->symbol->start, end = min_u64(function->symbol->end, image->size);

	*listing = (struct listing){ .function = function, .nr = (end - start) / INSN_SIZE };
	listing->insns = zalloc(listing->nr * sizeof(*listing->insns));
	add_counts(listing, tally);
	for (size_t i = 0; i < listing->nr; i++) {
		struct insn *insn = &listing->insns[i];
		u32 word;

		insn->offset = start + i * INSN_SIZE;
		word = load32(image->bytes + insn->offset);
		insn->kind = code_kind(word);
		/* BR and BLR, with or without authentication. */
		insn->indirect = (word & 0xfedff000) == 0xd61f0000;
		insn->source = origin_of(image, insn->offset)->frames;
		insn->selected = code_is_called(image, insn->offset, selection->symbol);
		listing->instructions += insn->selected ? insn->count : 0;
		listing->cycles += insn->selected ? insn->cycles : 0;
	}
	count_lines(listing);
	listing_find_loops(listing);
}

void listing_free(struct listing *listing)
{
	free(listing->insns);
	free(listing->jumps);
}
