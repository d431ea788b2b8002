// SPDX-License-Identifier: GPL-2.0-only
/* cstrace profile: instructions and calls for each function. */
#include <stdlib.h>

#include "report/calltree.h"

struct row {
	const struct image *image;
	const struct symbol *symbol;
	const char *name, *object;
	u64 instructions, inclusive;
	s64 calls;
};

static struct row *row_for(struct table *rows, const struct image *image,
			   const struct symbol *symbol)
{
	struct row *row = table_obtain(rows, (unsigned long)symbol, (unsigned long)image,
				       sizeof(*row));

	row->image = image;
	row->symbol = symbol;
	return row;
}

static void add_block(void *rows, const struct block *block)
{
	struct row *row;

	if (!block->runs && !block->calls)
		return;
	row = row_for(rows, block->image, block->symbol);
	row->instructions += block->runs * block->nr_insns;
	row->calls += block->calls;
}

static void add_tree(struct table *rows, const struct calltree *tree)
{
	for (size_t i = 1; i < tree->nr; i++) {
		const struct call_node *node = &tree->nodes[i];
		struct row *row = row_for(rows, node->function->image, node->function->symbol);

		row->instructions += node->instructions;
		row->calls += (s64)node->calls;
	}
}

/* Name the selected rows. For scripts, names stay mangled and unnamed code is one row. */
static void choose_rows(struct table *chosen, const struct table *all,
			const struct options *options, const u64 *inclusive)
{
	const struct row *row;
	size_t cursor = 0;

	while ((row = table_next(all, &cursor))) {
		const struct symbol *symbol = row->symbol;
		const struct function *function = function_of(row->image, symbol);
		struct row *to;

		if (!selection_has_function(&options->selection, function))
			continue;
		if (options->csv && !inclusive && symbol && symbol->stands_in)
			symbol = NULL;
		to = row_for(chosen, row->image, symbol);
		to->instructions += row->instructions;
		to->calls += row->calls;
		to->object = function->object;
		to->name = !options->csv ? function->name : symbol ? symbol->name : "[unknown]";
		if (inclusive)
			to->inclusive = inclusive[function->number];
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

/* The blocks count for all threads and times, and know nothing of stacks. */
static u64 *count(struct table *all, struct decoder *decoder, const struct options *options)
{
	struct calltree tree = {};
	u64 *inclusive = NULL;

	if (!options->inclusive && !selects_trace(&options->selection)) {
		decoder_scan(decoder, &(struct scanner){ .block = add_block }, all);
		return NULL;
	}
	calltree_add_recording(&tree, decoder);
	add_tree(all, &tree);
	if (options->inclusive)
		inclusive = calltree_inclusive(&tree);
	calltree_free(&tree);
	return inclusive;
}

static int run_profile(struct decoder *decoder, const struct options *options)
{
	struct table all = {}, chosen = {};
	u64 *inclusive = count(&all, decoder, options);
	struct row *rows;
	size_t nr = 0;

	choose_rows(&chosen, &all, options, inclusive);
	rows = table_sorted(&chosen, sizeof(*rows), by_weight);
	while (nr < chosen.used && (rows[nr].instructions || rows[nr].inclusive))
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
	table_free(&chosen);
	table_free(&all);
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
