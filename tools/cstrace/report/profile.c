// SPDX-License-Identifier: GPL-2.0-only
/* cstrace profile: instructions and calls for each function. */
#include <stdlib.h>

#include "commands.h"
#include "flow/decode.h"

struct row {
	const char *symbol, *object;
	u64 instructions;
	s64 calls;
};

static struct row *row_for(struct table *rows, const struct image *image,
			   const struct symbol *symbol)
{
	struct row *row = table_obtain(rows, (unsigned long)symbol, (unsigned long)image,
				       sizeof(*row));

	row->symbol = symbol_name(symbol);
	row->object = object_name(image, symbol);
	return row;
}

/* A block can run on from one function into the next. */
static void add_block(void *rows, const struct block *block)
{
	u64 at = block->offset, end = at + INSN_SIZE * block->nr_insns;

	if (block->calls)
		row_for(rows, block->image, block->first)->calls += block->calls;
	while (block->runs && at < end) {
		u64 limit;
		const struct symbol *symbol = symbols_find(&block->image->symbols, at, &limit);
		u64 count = (min_u64(limit, end) - at + INSN_SIZE - 1) / INSN_SIZE;

		row_for(rows, block->image, symbol)->instructions += count * block->runs;
		at += count * INSN_SIZE;
	}
}

static void finish(struct worker *worker)
{
	code_for_each(&worker->follower.code, add_block, worker->shared);
}

static int by_weight(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int order = compare(b->instructions, a->instructions);

	if (!order)
		order = strcmp(a->symbol, b->symbol);
	if (!order)
		order = strcmp(a->object, b->object);
	return order ? order : compare(b->calls, a->calls);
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

static void print_csv(FILE *out, const struct row *rows, size_t nr)
{
	fputs("symbol,object,instructions,calls\n", out);
	for (size_t i = 0; i < nr; i++) {
		print_field(out, rows[i].symbol);
		print_field(out, rows[i].object);
		fprintf(out, "%llu,%lld\n", rows[i].instructions, rows[i].calls);
	}
}

static void print_table(FILE *out, const struct row *rows, size_t nr)
{
	u64 total = 0;

	for (size_t i = 0; i < nr; i++)
		total += rows[i].instructions;
	fprintf(out, "%7s %14s %11s  %-32s %s\n", "share", "instructions", "calls", "symbol",
		"object");
	for (size_t i = 0; i < nr; i++)
		fprintf(out, "%6.2f%% %14llu %11lld  %-32s %s\n",
			100.0 * (double)rows[i].instructions / (double)max_u64(total, 1),
			rows[i].instructions, rows[i].calls, rows[i].symbol, rows[i].object);
}

int run_profile(struct recording *rec, const struct options *options)
{
	static const struct listener listener = { .finish = finish };
	struct table table = {};
	u64 gaps = decode(rec, options->jobs, &listener, &table);
	struct row *rows = table_sorted(&table, sizeof(*rows), by_weight);
	size_t nr = 0;

	while (nr < table.used && rows[nr].instructions)
		nr++;
	/* A gap can swallow the other half of a break at a function's start. */
	for (size_t i = 0; i < nr; i++)
		if (rows[i].calls < 0)
			rows[i].calls = 0;
	if (options->csv)
		print_csv(options->out, rows, nr);
	else
		print_table(options->out, rows, nr);
	free(rows);
	table_free(&table);
	return warn_of_gaps(gaps);
}
