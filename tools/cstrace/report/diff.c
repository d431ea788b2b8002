// SPDX-License-Identifier: GPL-2.0-only
/*
 * cstrace diff: where two recordings differ. They may be of two builds, so a function
 * goes by its name in the source, with all its clones and parts, and a line by how far
 * it lies below its function's first.
 */
#include <stdlib.h>

#include "report/json.h"
#include "report/tally.h"

#define DEFAULT_COUNT	20
#define BRIEF_LINES	3

enum { OLD, NEW, NR_SIDES };

struct line {
	u64 instructions[NR_SIDES];
	const char *file;	/* in the newer build, if it ran there */
	unsigned int number;
};

/* All functions of one name. */
struct namesakes {
	u64 instructions[NR_SIDES];
	char *name;
	const char *object;
	struct part_of {
		const struct tally_function *tally;
		int side;
	} *parts;
	size_t nr_parts;
};

struct diff {
	const struct options *options;
	struct decoder *decoders[NR_SIDES];
	struct table tallies[NR_SIDES];
	u64 totals[NR_SIDES];
	struct namesakes *rows;		/* those that differ, the most first */
	size_t nr, nr_all;
};

static s64 change_of(const u64 instructions[NR_SIDES])
{
	return (s64)(instructions[NEW] - instructions[OLD]);
}

static int by_change(const u64 *a, const u64 *b)
{
	return compare(llabs(change_of(b)), llabs(change_of(a)));
}

static int by_function_change(const void *left, const void *right)
{
	const struct namesakes *a = left, *b = right;

	return by_change(a->instructions, b->instructions) ?:
	       strcmp(a->name, b->name);
}

static int by_line_change(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return by_change(a->instructions, b->instructions) ?: compare(a->number, b->number) ?:
	       strcmp(a->file, b->file);
}

static void add_lines(struct table *lines, const struct part_of *part)
{
	const struct tally_run *run;
	size_t cursor = 0;

	while ((run = table_next(&part->tally->runs, &cursor))) {
		for (u64 i = 0; i < run->length; i++) {
			const struct origin *origin = origin_of(part->tally->function->image,
								run->offset + i * INSN_SIZE);
			const struct source_frame *frame = &origin->frames[origin->nr - 1];
			struct line *line;

			if (!frame->file)
				continue;
			line = table_obtain(lines, frame->line - frame->start_line, 0,
					    sizeof(*line));
			line->instructions[part->side] += run->count;
			line->file = frame->file;
			line->number = frame->line;
		}
	}
}

/* The lines that differ, the most first, for the caller to free. Both sides must have lines. */
static struct line *changed_lines(const struct namesakes *row, size_t *nr)
{
	u64 placed[NR_SIDES] = {};
	struct table all = {};
	struct line *lines;

	for (size_t i = 0; i < row->nr_parts; i++)
		add_lines(&all, &row->parts[i]);
	lines = table_sorted(&all, sizeof(*lines), by_line_change);
	*nr = 0;
	for (size_t i = 0; i < all.used; i++) {
		*nr += !!change_of(lines[i].instructions);
		placed[OLD] += lines[i].instructions[OLD];
		placed[NEW] += lines[i].instructions[NEW];
	}
	if (!placed[OLD] != !row->instructions[OLD] || !placed[NEW] != !row->instructions[NEW])
		*nr = 0;
	table_free(&all);
	return lines;
}

static void pair_up(struct diff *diff)
{
	struct table names = {};

	for (int side = OLD; side < NR_SIDES; side++) {
		const struct tally_function *tally;
		size_t cursor = 0;

		while ((tally = table_next(&diff->tallies[side], &cursor))) {
			char *name = source_name(tally->function);
			struct namesakes *row = table_obtain(&names, hash_text(name), 0,
							     sizeof(*row));

			free(row->name);
			row->name = name;
			row->object = tally->function->object;
			row->instructions[side] += tally->instructions;
			row->parts = grow(row->parts, row->nr_parts, sizeof(*row->parts));
			row->parts[row->nr_parts++] = (struct part_of){ tally, side };
			diff->totals[side] += tally->instructions;
		}
	}
	diff->rows = table_sorted(&names, sizeof(*diff->rows), by_function_change);
	diff->nr_all = names.used;
	while (diff->nr < diff->nr_all && change_of(diff->rows[diff->nr].instructions))
		diff->nr++;
	table_free(&names);
}

static void print_counts(FILE *out, const u64 instructions[NR_SIDES])
{
	fprintf(out, "%+14lld ", change_of(instructions));
	if (instructions[OLD])
		fprintf(out, "%+8.1f%%",
			100 * (double)change_of(instructions) / (double)instructions[OLD]);
	else
		fprintf(out, "%9s", "new");
	fprintf(out, " %14llu %14llu  ", instructions[OLD], instructions[NEW]);
}

static void print_table(FILE *out, const struct diff *diff)
{
	size_t shown = min_u64(diff->nr, diff->options->count ?: DEFAULT_COUNT);

	if (!diff->nr)
		return;
	fprintf(out, "%14s %9s %14s %14s  instructions in\n", "change", "", "old", "new");
	for (const struct namesakes *row = diff->rows; row < diff->rows + shown; row++) {
		size_t nr;
		struct line *lines = changed_lines(row, &nr);

		print_counts(out, row->instructions);
		fprintf(out, "%s\n", row->name);
		for (size_t i = 0; i < nr && (i < BRIEF_LINES || diff->options->selection.symbol);
		     i++) {
			print_counts(out, lines[i].instructions);
			fprintf(out, "    %s:%u\n", lines[i].file, lines[i].number);
		}
		free(lines);
	}
	print_counts(out, diff->totals);
	fprintf(out, "all, of which %zu function%s\n", diff->nr,
		diff->nr == 1 ? " differs" : "s differ");
}

static void json_counts(struct json *json, const u64 instructions[NR_SIDES])
{
	json_number(json, "old", instructions[OLD]);
	json_number(json, "new", instructions[NEW]);
}

static void print_json(FILE *out, const struct diff *diff)
{
	size_t shown = min_u64(diff->nr, diff->options->count ?: diff->nr);
	struct json json;

	json_begin(&json, out, "diff");
	json_verdict(&json, "old_verdict", decoder_verdict(diff->decoders[OLD]));
	json_verdict(&json, "verdict", decoder_verdict(diff->decoders[NEW]));
	json_counts(&json, diff->totals);
	json_array(&json, "rows");
	for (const struct namesakes *row = diff->rows; row < diff->rows + shown; row++) {
		size_t nr;
		struct line *lines = changed_lines(row, &nr);

		json_object(&json, NULL);
		json_text(&json, "function", row->name);
		json_text(&json, "object", row->object);
		json_counts(&json, row->instructions);
		json_array(&json, "lines");
		for (size_t i = 0; i < nr; i++) {
			json_object(&json, NULL);
			json_text(&json, "file", lines[i].file);
			json_number(&json, "line", lines[i].number);
			json_counts(&json, lines[i].instructions);
			json_close(&json);
		}
		json_close(&json);
		json_close(&json);
		free(lines);
	}
	json_close(&json);
	json_close(&json);
}

static int compare_recordings(struct diff *diff, struct options *options)
{
	int status = EXIT_WHOLE;

	for (int side = OLD; side < NR_SIDES; side++)
		tally_recording(&diff->tallies[side], diff->decoders[side], &options->selection);
	pair_up(diff);
	if (!diff->nr_all)
		status = report_nothing(diff->decoders[NEW], options);
	if (status || output_open(options))
		return EXIT_UNREADABLE;
	if (options->json)
		print_json(options->out, diff);
	else
		print_table(options->out, diff);
	return output_close(options, status);
}

static int run_diff(struct options *options)
{
	struct diff diff = { .options = options };
	int status = EXIT_UNREADABLE;
	size_t nr = 0;

	while (nr < NR_SIDES && (diff.decoders[nr] = report_open(options->files[nr], options)))
		nr++;
	if (nr == NR_SIDES)
		status = compare_recordings(&diff, options);
	for (size_t i = 0; i < diff.nr_all; i++) {
		free(diff.rows[i].name);
		free(diff.rows[i].parts);
	}
	free(diff.rows);
	tally_free(&diff.tallies[OLD]);
	tally_free(&diff.tallies[NEW]);
	report_close(diff.decoders, nr);
	return status;
}

static int vet(const struct options *options)
{
	return options->nr_files == NR_SIDES ? 0 :
	       complain("diff needs two recordings, the old one first");
}

DEFINE_COMMAND(diff) = {
	.name = "diff",
	.rank = 66,
	.operands = "FILE...",
	.summary = "the functions and lines in which two recordings differ",
	.details = "Compare the instructions of two recordings, the old one first. Print the 20\n"
		   "functions that differ most, each with its three lines that do, or with\n"
		   "--symbol all of them. The recordings may be of different builds.\n",
	.options = FILE_OPTIONS " symbol object count json",
	.vet = vet,
	.run = run_diff,
};
