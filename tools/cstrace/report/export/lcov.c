// SPDX-License-Identifier: GPL-2.0-only
/* lcov's tracefile. genhtml refuses one whose functions, lines and branches disagree. */
#include "report/export/coverage.h"
#include "report/export/export.h"

/* A run of points of one file and kind. */
struct points {
	const struct point *first, *end;
};

static struct points take_points(const struct point **at, const struct point *end, const char *file,
				 unsigned int kind)
{
	struct points span = { *at, *at };

	while (span.end < end && span.end->kind == kind && !strcmp(span.end->file, file))
		span.end++;
	*at = span.end;
	return span;
}

/* The count of the first line from @first to @last that ran. @lines moves up to @first. */
static u64 first_hit(struct points *lines, unsigned int first, unsigned int last)
{
	while (lines->first < lines->end && lines->first->line < first)
		lines->first++;
	for (const struct point *line = lines->first; line < lines->end && line->line <= last;
	     line++)
		if (line->count)
			return line->count;
	return 0;
}

/* Write the functions that start on one line, such as a template's. Returns their end. */
static const struct point *write_group(FILE *out, struct points group, struct points *lines,
				       size_t totals[2])
{
	unsigned int first = group.first->line, last = first;
	const struct point *end = group.first;
	u64 calls = 0;

	for (; end < group.end && end->line == first; end++) {
		last = max_u64(last, end->last_line);
		calls += end->count;
	}
	/* Inlined code can make a function seem to reach over the next. */
	if (end < group.end)
		last = min_u64(last, end->line - 1);
	for (const struct point *at = group.first; at < end;) {
		const char *name = at->name;
		/* A function whose lines ran was inlined, or entered before the trace began. */
		u64 count = calls ? 0 : first_hit(lines, first, last);

		for (; at < end && !strcmp(at->name, name); at++)
			count += at->count;
		fprintf(out, "FN:%u,%u,%s\nFNDA:%llu,%s\n", first, last, name, count, name);
		totals[0]++;
		totals[1] += count > 0;
	}
	return end;
}

static void write_functions(FILE *out, struct points functions, struct points lines)
{
	size_t totals[2] = {};

	while (functions.first < functions.end)
		functions.first = write_group(out, functions, &lines, totals);
	fprintf(out, "FNF:%zu\nFNH:%zu\n", totals[0], totals[1]);
}

static void write_lines(FILE *out, struct points lines)
{
	size_t found = 0, hit = 0;

	for (const struct point *at = lines.first; at < lines.end; found++) {
		unsigned int line = at->line;
		u64 count = 0;

		for (; at < lines.end && at->line == line; at++)
			count += at->count;
		fprintf(out, "DA:%u,%llu\n", line, count);
		hit += count > 0;
	}
	fprintf(out, "LF:%zu\nLH:%zu\n", found, hit);
}

/* Each has two ways: on to the next instruction, and then to its target. */
static void write_ways(FILE *out, struct points branches, size_t totals[2])
{
	size_t number = 0;

	for (const struct point *at = branches.first; at < branches.end; at++) {
		const u64 ways[] = { at->count - at->taken, at->taken };

		for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
			fprintf(out, "BRDA:%u,0,%zu,", at->line, number++);
			if (at->count)
				fprintf(out, "%llu\n", ways[i]);
			else
				fputs("-\n", out);
			totals[0]++;
			totals[1] += ways[i] > 0;
		}
	}
}

/* The format cannot say that a line ran, but reached none of its branches. */
static void write_branches(FILE *out, struct points branches, struct points lines)
{
	size_t totals[2] = {};

	while (branches.first < branches.end) {
		struct points group = { branches.first, branches.first };
		unsigned int line = group.first->line;
		bool ran = first_hit(&lines, line, line), reached = false;

		for (; group.end < branches.end && group.end->line == line; group.end++)
			reached |= group.end->count > 0;
		if (ran == reached && lines.first < lines.end && lines.first->line == line)
			write_ways(out, group, totals);
		branches.first = group.end;
	}
	fprintf(out, "BRF:%zu\nBRH:%zu\n", totals[0], totals[1]);
}

static void write_lcov(FILE *out, const struct object *object)
{
	struct coverage coverage;
	const struct point *at, *end;

	coverage_find(&coverage, object);
	at = coverage.points;
	end = at ? at + coverage.nr : NULL;
	while (at != end) {
		const char *file = at->file;
		struct points functions = take_points(&at, end, file, POINT_FUNCTION);
		struct points lines = take_points(&at, end, file, POINT_LINE);

		fprintf(out, "TN:\nSF:%s\n", file);
		write_functions(out, functions, lines);
		write_branches(out, take_points(&at, end, file, POINT_BRANCH), lines);
		write_lines(out, lines);
		fputs("end_of_record\n", out);
	}
	coverage_free(&coverage);
}

DEFINE_FORMAT(lcov) = {
	.name = "lcov",
	.needs_lines = true,
	.needs_all_trace = true,
	.write_object = write_lcov,
};
