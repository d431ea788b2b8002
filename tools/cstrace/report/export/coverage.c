// SPDX-License-Identifier: GPL-2.0-only
/*
 * Within one function, a line ran as often as the busiest of its instructions.
 * Braces and labels follow gcov. The code of the opening brace belongs to the line
 * with the function's name. The closing one is a line only if it is a statement, for
 * which GCC puts a NOP before the epilogue. A label ran as often as what follows it.
 */
#include <dwarf.h>
#include <stdlib.h>

#include "program/code.h"
#include "program/lines.h"
#include "report/export/cases.h"
#include "report/export/coverage.h"

#define INSN_NOP	0xd503201f
#define MAX_NESTING	256

/* From @address on, up to the next level, each instruction ran @count times. */
struct level {
	u64 address, count;
};

struct finder {
	struct coverage *coverage;
	const struct object *object;
	struct level *levels;
	size_t nr_levels;
	struct table taken, seen;	/* by address */

	/* The compilation unit in hand. */
	Dwarf_Die unit;
	Dwarf_Lines *rows;
	size_t nr_rows;
	bool by_gcc;

	/* The function in hand. */
	struct point function;
	int brace;		/* the line of its first row */
	struct table lines;	/* by file and line */
};

struct source_line {
	struct point point;
	unsigned int nr_rows;
	bool returns, has_nop;
};

static int by_address(const void *left, const void *right)
{
	return compare(load64(left), load64(right));
}

static void read_edges(struct finder *finder)
{
	const struct edges *edges = &finder->object->edges;
	struct level *levels = zalloc(2 * edges->ranges.used * sizeof(*levels));
	const struct edge *edge;
	size_t cursor = 0, nr = 0;

	while ((edge = table_next(&edges->ranges, &cursor))) {
		levels[nr++] = (struct level){ edge->from, edge->count };
		levels[nr++] = (struct level){ edge->to + INSN_SIZE, -edge->count };
	}
	sort(levels, nr, sizeof(*levels), by_address);
	for (size_t i = 1; i < nr; i++)
		levels[i].count += levels[i - 1].count;
	finder->levels = levels;
	finder->nr_levels = nr;

	for (cursor = 0; (edge = table_next(&edges->branches, &cursor));)
		*(u64 *)table_obtain(&finder->taken, edge->from, 0, sizeof(u64)) += edge->count;
}

static u64 count_at(const struct finder *finder, u64 address)
{
	size_t low = 0, high = finder->nr_levels;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (finder->levels[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? finder->levels[low - 1].count : 0;
}

/* The bytes that were linked for these addresses, or NULL. */
static const u8 *code_at(Elf *elf, u64 start, u64 end)
{
	size_t size;
	const u8 *bytes = (const u8 *)elf_rawfile(elf, &size);
	GElf_Phdr phdr;

	for (int i = 0; gelf_getphdr(elf, i, &phdr); i++)
		if (phdr.p_type == PT_LOAD && (phdr.p_flags & PF_X) && phdr.p_offset <= size &&
		    start >= phdr.p_vaddr && end >= start &&
		    end - phdr.p_vaddr <= min_u64(phdr.p_filesz, size - phdr.p_offset))
			return bytes + phdr.p_offset + (start - phdr.p_vaddr);
	return NULL;
}

static const char *path_of(struct finder *finder, const char *file)
{
	char **path = (char **)table_obtain(&finder->coverage->paths, (unsigned long)file, 0,
					    sizeof(*path));

	if (!*path)
		*path = lines_path(&finder->unit, file);
	return *path;
}

static void add_point(struct coverage *coverage, const struct point *point)
{
	coverage->points = grow(coverage->points, coverage->nr, sizeof(*point));
	coverage->points[coverage->nr++] = *point;
}

static struct source_line *line_for(struct finder *finder, const char *file, unsigned int number)
{
	struct source_line *line;

	/* DWARF 5 lists a unit's own file twice. */
	if (!strcmp(file, finder->function.file))
		file = finder->function.file;
	line = table_obtain(&finder->lines, number, (unsigned long)file, sizeof(*line));
	line->point.kind = POINT_LINE;
	line->point.file = file;
	line->point.line = number;
	line->point.by_gcc = finder->by_gcc;
	return line;
}

static void add_instruction(struct finder *finder, struct source_line *line, u64 address, u32 insn)
{
	const u64 *taken = table_find(&finder->taken, address, 0);
	enum branch_kind kind = code_kind(insn);
	u64 count = count_at(finder, address);

	line->point.count = max_u64(line->point.count, count);
	line->returns |= kind == BRANCH_RETURN;
	line->has_nop |= insn == INSN_NOP;
	if (kind == BRANCH_COND)
		add_point(finder->coverage, &(struct point){
			.kind = POINT_BRANCH,
			.file = line->point.file,
			.line = line->point.line,
			.count = count,
			.address = address,
			.taken = min_u64(taken ? *taken : 0, count),
		});
}

/* The line of a row, or NULL. One that has no code counts only if it begins a statement. */
static struct source_line *row_line(struct finder *finder, size_t index, bool has_code)
{
	Dwarf_Line *row = dwarf_onesrcline(finder->rows, index);
	const char *file = path_of(finder, dwarf_linesrc(row, NULL, NULL));
	bool is_end = true, is_statement = false;
	int number = 0;

	dwarf_lineendsequence(row, &is_end);
	dwarf_linebeginstatement(row, &is_statement);
	dwarf_lineno(row, &number);
	if (!file || is_end || number <= 0 || (!has_code && !is_statement))
		return NULL;
	if (strcmp(file, finder->function.file) != 0)
		return line_for(finder, file, number);
	if (!finder->brace && lines_row_address(finder->rows, index) == finder->function.address)
		finder->brace = number;
	if (number == finder->brace)
		number = (int)finder->function.line;
	return line_for(finder, file, number);
}

static void add_range(struct finder *finder, u64 start, u64 end)
{
	const u8 *code = code_at(finder->object->elf, start, end);
	size_t row = lines_first_row(finder->rows, finder->nr_rows, start);

	for (; code && lines_row_address(finder->rows, row) < end; row++) {
		u64 at = lines_row_address(finder->rows, row);
		u64 stop = min_u64(lines_row_address(finder->rows, row + 1), end);
		struct source_line *line = row_line(finder, row, at < stop);

		if (!line || at < start)
			continue;
		if (!line->nr_rows++)
			line->point.address = at;
		line->point.count = max_u64(line->point.count, count_at(finder, at));
		for (; at + INSN_SIZE <= stop; at += INSN_SIZE)
			add_instruction(finder, line, at, load32(code + (at - start)));
	}
}

/* Those that a goto can name. @depth bounds the nesting of blocks. */
static void add_labels(struct finder *finder, Dwarf_Die *scope, int depth)
{
	Dwarf_Die die;

	for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
		struct source_line *line;
		Dwarf_Addr address;
		const char *file;
		int number;

		if (dwarf_tag(&die) == DW_TAG_lexical_block && depth)
			add_labels(finder, &die, depth - 1);
		if (dwarf_tag(&die) != DW_TAG_label || dwarf_lowpc(&die, &address) ||
		    dwarf_decl_line(&die, &number) || number <= 0)
			continue;
		file = path_of(finder, dwarf_decl_file(&die));
		line = file ? line_for(finder, file, number) : NULL;
		if (line && !line->nr_rows) {
			line->point.address = address;
			line->point.count = count_at(finder, address);
		}
	}
}

static void add_lines(struct finder *finder)
{
	struct point *function = &finder->function;
	const struct source_line *line;
	size_t cursor = 0;

	while ((line = table_next(&finder->lines, &cursor)))
		if (line->point.file == function->file)
			function->last_line = max_u64(function->last_line, line->point.line);
	for (cursor = 0; (line = table_next(&finder->lines, &cursor));)
		if (!(finder->by_gcc && line->returns && !line->has_nop && line->nr_rows == 1 &&
		      line->point.file == function->file &&
		      line->point.line == function->last_line &&
		      line->point.line != function->line))
			add_point(finder->coverage, &line->point);
	table_free(&finder->lines);
}

static int add_function(Dwarf_Die *die, void *context)
{
	struct finder *finder = context;
	const char *file = path_of(finder, dwarf_decl_file(die));
	size_t known = finder->seen.used;
	Dwarf_Addr base, start = 0, end;
	ptrdiff_t next = dwarf_ranges(die, 0, &base, &start, &end);
	int line = 0;

	/* What the linker dropped is at address 0, or at that of the copy that it kept. */
	if (next <= 0 || !start || !code_at(finder->object->elf, start, end) || !file ||
	    dwarf_decl_line(die, &line) || line <= 0)
		return DWARF_CB_OK;
	table_obtain(&finder->seen, start, 0, 1);
	if (finder->seen.used == known)
		return DWARF_CB_OK;

	finder->brace = 0;
	finder->function = (struct point){
		.kind = POINT_FUNCTION,
		.file = file,
		.line = line,
		.count = count_at(finder, start),
		.address = start,
		.name = format("%s", lines_linkage_name(die)),
	};
	make_printable(finder->function.name);
	line_for(finder, file, line)->point.count = finder->function.count;
	for (; next > 0; next = dwarf_ranges(die, next, &base, &start, &end))
		add_range(finder, start, end);
	add_labels(finder, die, MAX_NESTING);
	add_lines(finder);
	add_point(finder->coverage, &finder->function);
	return DWARF_CB_OK;
}

static void add_unit(struct finder *finder)
{
	Dwarf_Attribute attribute;
	const char *producer = dwarf_formstring(dwarf_attr(&finder->unit, DW_AT_producer,
							   &attribute));

	finder->by_gcc = producer && !strncmp(producer, "GNU ", 4);
	if (!dwarf_getsrclines(&finder->unit, &finder->rows, &finder->nr_rows))
		dwarf_getfuncs(&finder->unit, add_function, finder, 0);
}

static int by_place(const void *left, const void *right)
{
	const struct point *a = left, *b = right;

	return strcmp(a->file, b->file) ?: compare(a->kind, b->kind) ?: compare(a->line, b->line) ?:
	       (a->name ? strcmp(a->name, b->name) : compare(a->address, b->address));
}

/* The points are in order, and those that this adds are not. */
static void add_cases(struct finder *finder)
{
	struct coverage *coverage = finder->coverage;
	struct cases cases = {};
	unsigned int after = 0;

	for (size_t i = 1, nr = coverage->nr; i < nr; i++) {
		struct point point = coverage->points[i], before = coverage->points[i - 1];

		if (point.kind != POINT_LINE)
			continue;
		if (before.kind != POINT_LINE || strcmp(before.file, point.file) != 0)
			after = point.line;
		else if (before.line != point.line)
			after = before.line;
		if (!point.by_gcc)
			continue;
		point.line = cases_label(&cases, point.file, after, point.line);
		point.count = count_at(finder, point.address) ?: point.count;
		if (point.line)
			add_point(coverage, &point);
	}
	cases_free(&cases);
}

void coverage_find(struct coverage *coverage, const struct object *object)
{
	struct finder finder = { .coverage = coverage, .object = object };
	Dwarf *dwarf = lines_open(object->elf, object->debug);
	Dwarf_CU *unit = NULL;

	*coverage = (struct coverage){};
	read_edges(&finder);
	while (dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &finder.unit, NULL))
		add_unit(&finder);
	sort(coverage->points, coverage->nr, sizeof(*coverage->points), by_place);
	add_cases(&finder);
	sort(coverage->points, coverage->nr, sizeof(*coverage->points), by_place);
	dwarf_end(dwarf);
	table_free(&finder.seen);
	table_free(&finder.taken);
	free(finder.levels);
}

void coverage_free(struct coverage *coverage)
{
	size_t cursor = 0;
	char **path;

	while ((path = (char **)table_next(&coverage->paths, &cursor)))
		free(*path);
	table_free(&coverage->paths);
	for (size_t i = 0; i < coverage->nr; i++)
		free(coverage->points[i].name);
	free(coverage->points);
}
