// SPDX-License-Identifier: GPL-2.0-only
/* cstrace profile: instructions and calls for each function. */
#include <stdlib.h>

#include "report/calltree.h"
#include "report/walk.h"

struct row {
	const struct image *image;
	const struct symbol *symbol;
	const char *name, *object;
	u64 instructions, inclusive;
	s64 calls;
};

/* Each worker has one, and so has the command for their sum. */
struct tally {
	struct table rows;
	struct row *recent;
	bool just_entered;	/* a function, of which nothing has run yet */
};

static struct row *row_for(struct tally *tally, const struct image *image,
			   const struct symbol *symbol)
{
	struct row *row = tally->recent;

	if (row && row->symbol == symbol && row->image == image)
		return row;
	row = table_obtain(&tally->rows, (unsigned long)symbol, (unsigned long)image, sizeof(*row));
	row->image = image;
	row->symbol = symbol;
	tally->recent = row;
	return row;
}

/* A block can run on from one function into the next. */
static void add_block(void *tally, const struct block *block)
{
	u64 at = block->offset, end = at + INSN_SIZE * block->nr_insns;

	if (block->calls)
		row_for(tally, block->image, symbol_or_stand_in(block->image, at))->calls +=
			block->calls;
	while (block->runs && at < end) {
		const struct symbol *symbol = symbol_or_stand_in(block->image, at);
		u64 limit = symbol ? min_u64(symbol->end, end) : end;
		u64 count = (limit - at + INSN_SIZE - 1) / INSN_SIZE;

		row_for(tally, block->image, symbol)->instructions += count * block->runs;
		at += count * INSN_SIZE;
	}
}

static void add_blocks(struct worker *worker)
{
	code_for_each(&worker->follower.code, add_block, worker->shared);
}

static bool is_entry(const struct spot *spot)
{
	return spot->symbol && spot->symbol->start == spot->offset;
}

/* The blocks count for all threads and times, so a selection counts by their rules itself. */
static void on_step(struct worker *worker, const struct walk_step *step)
{
	const struct event *event = step->event;
	bool arrives = event->type == EVENT_BRANCH || event->type == EVENT_RESUME;
	bool breaks = event->type == EVENT_EXCEPTION || event->type == EVENT_RESUME ||
		      (event->type == EVENT_END && step->follower->piece->lookahead);
	struct tally *own = worker->state;
	bool just_entered = own->just_entered && !step->count;

	own->just_entered = arrives ? is_entry(&event->to) :
				      just_entered && event->type == EVENT_TIME;
	if (!step->selected)
		return;
	if (step->count)
		row_for(own, step->start.image, step->start.symbol)->instructions += step->count;
	if (just_entered && breaks)
		row_for(own, step->start.image, step->start.symbol)->calls--;
	if (arrives && event->to.image &&
	    (event->type == EVENT_RESUME || event->kind == BRANCH_ERET ? own->just_entered :
									 event->value))
		row_for(own, event->to.image, event->to.symbol)->calls++;
}

static void add_row(struct row *sum, const struct row *part)
{
	sum->instructions += part->instructions;
	sum->calls += part->calls;
}

static void add_rows(struct worker *worker)
{
	struct tally *own = worker->state;
	const struct row *row;
	size_t cursor = 0;

	while ((row = table_next(&own->rows, &cursor)))
		add_row(row_for(worker->shared, row->image, row->symbol), row);
	table_free(&own->rows);
}

/* Name the selected rows. For scripts, names stay mangled and unnamed code is one row. */
static void choose_rows(struct tally *chosen, const struct tally *all,
			const struct options *options, const u64 *inclusive)
{
	const struct row *row;
	size_t cursor = 0;

	while ((row = table_next(&all->rows, &cursor))) {
		const struct symbol *symbol = row->symbol;
		struct row *to;

		if (!selection_has_code(&options->selection, row->image, symbol))
			continue;
		if (options->csv && !inclusive && symbol && symbol->stands_in)
			symbol = NULL;
		to = row_for(chosen, row->image, symbol);
		add_row(to, row);
		to->object = object_name(row->image, symbol);
		to->name = options->csv ? symbol_name(symbol) :
					  function_of(row->image, symbol)->name;
		if (inclusive)
			to->inclusive = inclusive[function_of(row->image, symbol)->number];
	}
}

static int by_weight(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int order = compare(b->inclusive, a->inclusive) ?:
		    compare(b->instructions, a->instructions) ?:
		    strcmp(a->name, b->name) ?: strcmp(a->object, b->object);

	return order ?: compare(b->calls, a->calls);
}

/* A spreadsheet runs a field that starts like a formula; an apostrophe keeps it text. */
static void print_field(FILE *out, const char *text)
{
	char lead = text[strspn(text, " ")];
	bool quoted = strpbrk(text, "\",;");

	if (quoted)
		fputc('"', out);
	if (lead && strchr("=+-@", lead))
		fputc('\'', out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	fputs(quoted ? "\"," : ",", out);
}

static void print_csv(FILE *out, const struct row *rows, size_t nr, bool inclusive)
{
	fprintf(out, "symbol,object,instructions,calls%s\n", inclusive ? ",inclusive" : "");
	for (size_t i = 0; i < nr; i++) {
		print_field(out, rows[i].name);
		print_field(out, rows[i].object);
		fprintf(out, "%llu,%lld", rows[i].instructions, rows[i].calls);
		if (inclusive)
			fprintf(out, ",%llu", rows[i].inclusive);
		fputc('\n', out);
	}
}

static void print_table(FILE *out, const struct row *rows, size_t nr, const u64 *inclusive)
{
	u64 total = inclusive ? inclusive[0] : 0;

	for (size_t i = 0; i < nr && !inclusive; i++)
		total += rows[i].instructions;
	fprintf(out, "%7s %s%14s %11s  %-32s %s\n", "share", inclusive ? "     inclusive " : "",
		"instructions", "calls", "symbol", "object");
	for (size_t i = 0; i < nr; i++) {
		const struct row *row = &rows[i];
		u64 weight = inclusive ? row->inclusive : row->instructions;

		fprintf(out, "%6.2f%% ", 100.0 * (double)weight / (double)max_u64(total, 1));
		if (inclusive)
			fprintf(out, "%14llu ", row->inclusive);
		fprintf(out, "%14llu %11lld  %-32s %s\n", row->instructions, row->calls, row->name,
			row->object);
	}
}

static u64 *count_inclusive(struct recording *rec, const struct options *options,
			    const struct tally *all)
{
	struct calltree tree = {};
	const struct row *row;
	size_t cursor = 0;
	u64 *sums;

	/* Every row's function must have its number by the time that the sums are made. */
	while ((row = table_next(&all->rows, &cursor)))
		function_of(row->image, row->symbol);
	calltree_add_recording(&tree, rec, options, true);
	sums = calltree_inclusive(&tree);
	calltree_free(&tree);
	return sums;
}

static int run_profile(struct recording *rec, const struct options *options)
{
	static const struct walker by_blocks = { .finish = add_blocks };
	static const struct walker by_steps = {
		.detail = WALK_RUNS,
		.state_size = sizeof(struct tally),
		.step = on_step,
		.finish = add_rows,
	};
	struct tally all = {}, chosen = {};
	u64 *inclusive = NULL;
	struct row *rows;
	size_t nr = 0;

	walk(rec, options, selects_trace(&options->selection) ? &by_steps : &by_blocks, &all);
	if (options->inclusive)
		inclusive = count_inclusive(rec, options, &all);
	choose_rows(&chosen, &all, options, inclusive);
	rows = table_sorted(&chosen.rows, sizeof(*rows), by_weight);
	while (nr < chosen.rows.used && (rows[nr].instructions || rows[nr].inclusive))
		nr++;
	/* A gap can swallow the other half of a break at a function's start. */
	for (size_t i = 0; i < nr; i++)
		if (rows[i].calls < 0)
			rows[i].calls = 0;
	if (!nr && (selects_trace(&options->selection) || selects_code(&options->selection)))
		complain("warning: nothing that ran is selected");
	if (options->csv)
		print_csv(options->out, rows, nr, inclusive);
	else
		print_table(options->out, rows, nr, inclusive);
	free(rows);
	free(inclusive);
	table_free(&chosen.rows);
	table_free(&all.rows);
	return EXIT_WHOLE;
}

DEFINE_COMMAND(profile) = {
	.name = "profile",
	.rank = 20,
	.operands = "[FILE]",
	.summary = "exact instructions and calls for each function",
	.details = "Print the instructions and calls of each function, the busiest first.\n",
	.options = SELECTING_OPTIONS " csv inclusive",
	.read = run_profile,
};
