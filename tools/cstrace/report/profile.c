// SPDX-License-Identifier: GPL-2.0-only
/* cstrace profile: instructions and calls for each function, and its time or cycles. */
#include <stdlib.h>
#include <unistd.h>

#include "report/calltree.h"
#include "report/json.h"

#define ROWS_SO_FAR	15

struct row {
	const struct image *image;
	const struct symbol *symbol;
	bool is_host;		/* the row is for what was inlined into it */
	bool is_away;
	char *name;
	const char *object;
	u64 instructions;
	s64 calls;
	double weight, inclusive;
};

struct profile {
	const struct options *options;
	const char *unit;	/* of the weights, unless they are instructions */
	struct table all;
	struct row *rows;	/* those that are selected, the heaviest first */
	size_t nr;
	double total;
};

static struct row *row_for(struct table *rows, const struct image *image,
			   const struct symbol *symbol, bool is_host)
{
	struct row *row = table_obtain(rows, (unsigned long)symbol, (unsigned long)image + is_host,
				       sizeof(*row));

	row->image = image;
	row->symbol = symbol;
	row->is_host = is_host;
	return row;
}

/* A branch from within a copy to its entry is a loop, and no call. */
static void add_copies(struct profile *profile, const struct block *block)
{
	u64 start = block->offset, end = start + INSN_SIZE * block->nr_insns;
	size_t nr;
	const struct inlined_range *range =
		selection_copies(&profile->options->selection,
				 function_of(block->image, block->symbol), &nr);

	for (; nr; nr--, range++) {
		u64 from = max_u64(start, range->start), to = min_u64(end, range->end);
		struct row *row;

		if (from >= to)
			continue;
		row = row_for(&profile->all, block->image, block->symbol, true);
		row->instructions += block->runs * ((to - from) / INSN_SIZE);
		row->weight = (double)row->instructions;
		if (range->entry >= from && range->entry < to)
			row->calls += (s64)block->runs;
		if (to == end && !block->indirect && start + block->step[1] == range->entry)
			row->calls -= (s64)block->taken;
	}
}

static void add_block(void *shared, const struct block *block)
{
	struct profile *profile = shared;
	struct row *row;

	if (!block->runs && !block->calls)
		return;
	row = row_for(&profile->all, block->image, block->symbol, false);
	row->instructions += block->runs * block->nr_insns;
	row->weight = (double)row->instructions;
	row->calls += block->calls;
	if (profile->options->selection.symbol)
		add_copies(profile, block);
}

static void add_tree(struct profile *profile, const struct calltree *tree)
{
	double *inclusive = profile->options->inclusive ? calltree_inclusive(tree) : NULL;

	for (size_t i = 1; i < tree->nr; i++) {
		const struct call_node *node = &tree->nodes[i];
		const struct function *function = node->function;
		struct row *row = row_for(&profile->all, function->image, function->symbol, false);

		row->instructions += node->instructions;
		row->weight += node->weight;
		row->calls += (s64)node->calls;
		row->is_away = !function->image && function->symbol;
		row->inclusive = inclusive ? inclusive[function->number] : 0;
	}
	profile->total = inclusive ? inclusive[0] : 0;
	free(inclusive);
}

static void show_so_far(void *shared);

/* The blocks count for all threads and times, and know nothing of stacks or of time. */
static void count(struct profile *profile, struct decoder *decoder)
{
	const struct options *options = profile->options;
	struct calltree tree = {};

	if (!options->inclusive && !selects_trace(&options->selection) && !options->by) {
		decoder_scan(decoder, &(struct scanner){
			.block = add_block,
			.glimpse = options->attach.nr && isatty(STDERR_FILENO) ? show_so_far : NULL,
		}, profile);
		return;
	}
	calltree_add_recording(&tree, decoder);
	add_tree(profile, &tree);
	calltree_free(&tree);
}

/* For CSV, names stay mangled and unnamed code is one row. */
static void choose_row(struct table *chosen, const struct row *row, const struct options *options)
{
	const struct function *function = function_of(row->image, row->symbol);
	const struct symbol *symbol = row->symbol;
	const char *name = function->name;
	struct row *to;

	if (!row->is_host && !selection_has_function(&options->selection, function) &&
	    !(row->is_away && (row->instructions || !selects_code(&options->selection))))
		return;
	if (!row->instructions && !row->inclusive && row->weight < 0.5)
		return;
	if (options->csv && !options->inclusive && symbol && symbol->stands_in)
		symbol = NULL;
	if (options->csv)
		name = symbol ? symbol->name : "[unknown]";
	to = row_for(chosen, row->image, symbol, row->is_host);
	to->instructions += row->instructions;
	to->weight += row->weight;
	/* A gap can swallow the other half of a break at a function's start. */
	to->calls += row->calls > 0 ? row->calls : 0;
	to->inclusive = row->inclusive;
	to->object = function->object;
	if (!to->name)
		to->name = row->is_host ? format("%s in %s", options->selection.symbol, name) :
					  format("%s", name);
}

static u64 whole(double weight)
{
	return (u64)(weight + 0.5);
}

static int by_weight(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int order = compare(whole(b->inclusive), whole(a->inclusive)) ?:
		    compare(whole(b->weight), whole(a->weight)) ?:
		    strcmp(a->name, b->name) ?: strcmp(a->object, b->object);

	return order ?: compare(b->calls, a->calls);
}

static void choose_rows(struct profile *profile)
{
	struct table chosen = {};
	const struct row *row;
	size_t cursor = 0;

	while ((row = table_next(&profile->all, &cursor)))
		choose_row(&chosen, row, profile->options);
	profile->rows = table_sorted(&chosen, sizeof(*row), by_weight);
	profile->nr = chosen.used;
	for (size_t i = 0; i < profile->nr && !profile->options->inclusive; i++)
		profile->total += profile->rows[i].weight;
	table_free(&chosen);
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

static void print_csv(FILE *out, const struct profile *profile)
{
	bool inclusive = profile->options->inclusive;

	fprintf(out, "symbol,object,instructions,calls%s%s%s\n", inclusive ? ",inclusive" : "",
		profile->unit ? "," : "", profile->unit ?: "");
	for (const struct row *row = profile->rows; row < profile->rows + profile->nr; row++) {
		print_field(out, row->name);
		print_field(out, row->object);
		fprintf(out, "%llu,%lld", row->instructions, row->calls);
		if (inclusive)
			fprintf(out, ",%llu", whole(row->inclusive));
		if (profile->unit)
			fprintf(out, ",%llu", whole(row->weight));
		fputc('\n', out);
	}
}

static void print_weight(FILE *out, const struct profile *profile, const struct clock *clock,
			 double weight)
{
	char text[CLOCK_TEXT_MAX];

	if (profile->options->by == BY_TIME && clock->unit == UNIT_NANOSECONDS)
		fprintf(out, "%14s ", clock_span_text(clock, weight, text));
	else
		fprintf(out, "%14llu ", whole(weight));
}

static void print_table(FILE *out, const struct profile *profile, const struct clock *clock)
{
	bool inclusive = profile->options->inclusive;

	fprintf(out, "%7s %s", "share", inclusive ? "     inclusive " : "");
	if (profile->unit)
		fprintf(out, "%14s ",
			strcmp(profile->unit, "nanoseconds") ? profile->unit : "time");
	fprintf(out, "%14s %11s  %-32s %s\n", "instructions", "calls", "symbol", "object");
	for (const struct row *row = profile->rows; row < profile->rows + profile->nr; row++) {
		double weight = inclusive ? row->inclusive : row->weight;

		fprintf(out, "%6.2f%% ", profile->total ? 100 * weight / profile->total : 0);
		if (inclusive)
			print_weight(out, profile, clock, row->inclusive);
		if (profile->unit)
			print_weight(out, profile, clock, row->weight);
		fprintf(out, "%14llu %11lld  %-32s %s\n", row->instructions, row->calls, row->name,
			row->object);
	}
}

static void free_rows(struct profile *profile)
{
	for (size_t i = 0; i < profile->nr; i++)
		free(profile->rows[i].name);
	free(profile->rows);
	table_free(&profile->all);
}

/* Show the busiest so far, cut to the terminal's width, and go back to the top of them. */
static void show_so_far(void *shared)
{
	struct profile *profile = shared, top;

	choose_rows(profile);
	top = *profile;
	top.nr = min_u64(top.nr, ROWS_SO_FAR);
	fputs("\033[J\033[?7l", stderr);
	print_table(stderr, &top, NULL);
	fprintf(stderr, "\033[?7h\033[%zuA", top.nr + 1);
	free_rows(profile);
	*profile = (struct profile){ .options = profile->options };
}

static void print_json(FILE *out, const struct profile *profile, const struct verdict *verdict)
{
	struct json json;

	json_begin(&json, out, "profile");
	json_verdict(&json, "verdict", verdict);
	json_text(&json, "unit", profile->unit ?: "instructions");
	json_number(&json, "total", whole(profile->total));
	json_array(&json, "rows");
	for (const struct row *row = profile->rows; row < profile->rows + profile->nr; row++) {
		json_object(&json, NULL);
		json_text(&json, "function", row->name);
		json_text(&json, "object", row->object);
		json_number(&json, "instructions", row->instructions);
		json_signed(&json, "calls", row->calls);
		json_number(&json, "own", whole(row->weight));
		if (profile->options->inclusive)
			json_number(&json, "inclusive", whole(row->inclusive));
		json_close(&json);
	}
	json_close(&json);
	json_close(&json);
}

static int run_profile(struct decoder *decoder, const struct options *options)
{
	struct profile profile = { .options = options };
	int status = EXIT_WHOLE;

	if (options->by)
		profile.unit = decoder_unit(decoder);
	if (options->by == BY_TIME)
		clock_warn_of_ticks(decoder_clock(decoder));
	count(&profile, decoder);
	choose_rows(&profile);
	if (!profile.nr)
		status = report_nothing(decoder, options);
	if (!status && options->json)
		print_json(options->out, &profile, decoder_verdict(decoder));
	else if (!status && options->csv)
		print_csv(options->out, &profile);
	else if (!status)
		print_table(options->out, &profile, decoder_clock(decoder));
	free_rows(&profile);
	return status;
}

static int vet(const struct options *options)
{
	return options->csv && options->json ? complain("give either --csv or --json") : 0;
}

DEFINE_COMMAND(profile) = {
	.name = "profile",
	.rank = 20,
	.operands = "[FILE]",
	.summary = "exact instructions and calls for each function, and its time or cycles",
	.details = "Print the instructions and calls of each function, the busiest first. With\n"
		   "--by time, time in the kernel or off the CPU is a row of its own.\n",
	.options = SELECTING_OPTIONS " by csv json inclusive",
	.vet = vet,
	.read = run_profile,
};
