// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

#include "program/dwarf.h"
#include "program/search.h"

#define MAX_NESTING		256
#define AT_DISCRIMINATOR	0x2136	/* GNU's, which dwarf.h lacks */

struct dwarf_reader {
	Dwarf *dwarf, *shared;	/* the second is the file in which dwz has put common parts */

	/* The unit in hand. */
	struct source *source;
	struct source_unit *unit;
	const char *directory;
	Dwarf_Files *files;
	struct table paths;	/* by libdw's pointer */
};

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value = 0;

	dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
	return value;
}

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *path_of(struct dwarf_reader *reader, const char *file)
{
	const char **path, *directory = reader->directory;

	if (!file)
		return NULL;
	path = (const char **)table_obtain(&reader->paths, (unsigned long)file, 0, sizeof(*path));
	/* libdw has put a relative directory in front already. */
	if (*file == '/' || (directory && *directory != '/'))
		directory = NULL;
	if (!*path)
		*path = source_text(reader->source, directory, file);
	return *path;
}

static struct source_row read_row(Dwarf_Lines *lines, size_t index)
{
	Dwarf_Line *line = dwarf_onesrcline(lines, index);
	struct source_row row = {};
	Dwarf_Addr address = 0;
	bool is_end = true;
	int number = 0;

	dwarf_lineaddr(line, &address);
	dwarf_lineendsequence(line, &is_end);
	dwarf_linebeginstatement(line, &row.is_statement);
	dwarf_linediscriminator(line, &row.discriminator);
	dwarf_lineno(line, &number);
	row.address = address;
	row.line = number > 0 ? number : 0;
	row.file = is_end ? NULL : dwarf_linesrc(line, NULL, NULL);
	return row;
}

static void add_rows(struct dwarf_reader *reader, Dwarf_Lines *lines, size_t nr)
{
	struct source_unit *unit = reader->unit;

	unit->rows = zalloc(nr * sizeof(*unit->rows));
	for (; unit->nr_rows < nr; unit->nr_rows++) {
		struct source_row *row = &unit->rows[unit->nr_rows];

		*row = read_row(lines, unit->nr_rows);
		row->file = path_of(reader, row->file);
	}
}

static struct source_row definition_of(struct dwarf_reader *reader, Dwarf_Die *die)
{
	int line = 0;

	dwarf_decl_line(die, &line);
	return (struct source_row){
		.file = path_of(reader, dwarf_decl_file(die)),
		.line = line > 0 ? line : 0,
	};
}

static struct source_scope *add_scope(struct dwarf_reader *reader, Dwarf_Die *die,
				      struct source_scope *parent)
{
	struct source_scope *scope = unit_add_scope(reader->unit, parent);
	struct source_row definition = definition_of(reader, die);
	Dwarf_Addr base, start, end;

	scope->name = source_text(reader->source, NULL, text_of(die, DW_AT_linkage_name) ?:
				  text_of(die, DW_AT_MIPS_linkage_name) ?:
				  text_of(die, DW_AT_name) ?: "[unknown]");
	scope->file = definition.file;
	scope->line = definition.line;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start < end)
			*APPEND(scope->spans, scope->nr_spans) = (struct span){ start, end };
	if (!dwarf_entrypc(die, &start))
		scope->entry = start;
	else if (scope->nr_spans)
		scope->entry = scope->spans->start;
	if (parent)
		scope->call = (struct source_row){
			.file = path_of(reader, dwarf_filesrc(reader->files,
							      number_of(die, DW_AT_call_file),
							      NULL, NULL)),
			.line = number_of(die, DW_AT_call_line),
			.discriminator = number_of(die, AT_DISCRIMINATOR),
		};
	return scope;
}

static void add_label(struct dwarf_reader *reader, Dwarf_Die *die, struct source_scope *function)
{
	struct source_row label = definition_of(reader, die);
	Dwarf_Addr address;

	if (dwarf_lowpc(die, &address) || !label.file || !label.line)
		return;
	label.address = address;
	*APPEND(function->labels, function->nr_labels) = label;
}

/* @scope is the function or the copy that @outer is in, or NULL. */
static void add_children(struct dwarf_reader *reader, Dwarf_Die *outer, struct source_scope *scope,
			 int depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING)
		return;
	for (int end = dwarf_child(outer, &die); !end; end = dwarf_siblingof(&die, &die)) {
		struct source_scope *inner = NULL;

		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			if (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges))
				inner = add_scope(reader, &die, NULL);
			break;
		case DW_TAG_inlined_subroutine:
			inner = scope ? add_scope(reader, &die, scope) : NULL;
			break;
		case DW_TAG_label:
			if (scope && !scope->parent)
				add_label(reader, &die, scope);
			continue;
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
			inner = scope;
			break;
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
			break;
		default:
			continue;
		}
		add_children(reader, &die, inner, depth + 1);
	}
}

/* @key is the offset of the unit's entry. */
static void read_unit(struct source *source, struct source_unit *unit, void *state, u64 key)
{
	struct dwarf_reader *reader = state;
	Dwarf_Die die, split;
	Dwarf_Lines *lines;
	size_t nr;
	u8 type;

	if (!dwarf_offdie(reader->dwarf, key, &die) ||
	    dwarf_cu_info(die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL))
		return;
	reader->unit = unit;
	reader->directory = text_of(&die, DW_AT_comp_dir);
	reader->files = NULL;
	dwarf_getsrcfiles(&die, &reader->files, NULL);
	if (!dwarf_getsrclines(&die, &lines, &nr))
		add_rows(reader, lines, nr);
	/* A skeleton keeps the line table. libdw finds the rest in a .dwo or a .dwp file. */
	unit->lacks_dwo = type == DW_UT_skeleton && !split.addr;
	if (type == DW_UT_skeleton && split.addr)
		die = split;
	unit->by_gcc = !strncmp(text_of(&die, DW_AT_producer) ?: "", "GNU ", 4);
	add_children(reader, &die, NULL, 0);
	table_free(&reader->paths);
}

/* @key is the offset of a line table that no unit refers to. */
static void read_table(struct source *source, struct source_unit *unit, void *state, u64 key)
{
	struct dwarf_reader *reader = state;
	Dwarf_CU *owner = NULL;
	Dwarf_Lines *lines;
	Dwarf_Off next;
	size_t nr;

	reader->unit = unit;
	if (!dwarf_next_lines(reader->dwarf, key, &next, &owner, NULL, NULL, &lines, &nr))
		add_rows(reader, lines, nr);
	table_free(&reader->paths);
}

static void add_tables(struct dwarf_reader *reader)
{
	Dwarf_CU *owner = NULL;
	Dwarf_Lines *lines;
	Dwarf_Off next;
	size_t nr;

	for (Dwarf_Off at = 0;
	     !dwarf_next_lines(reader->dwarf, at, &next, &owner, NULL, NULL, &lines, &nr);
	     at = next) {
		source_add_unit(reader->source, read_table, reader, at);
		for (size_t i = 0, first = 0; i < nr; i++) {
			struct source_row row = read_row(lines, i);

			if (row.file)
				continue;
			source_add_span(reader->source, (struct span){
				read_row(lines, first).address, row.address
			});
			first = i + 1;
		}
	}
}

/* Returns NULL if @image has no DWARF, in itself or in its debug file. */
struct dwarf_reader *dwarf_add_units(struct source *source, const struct image *image,
				     bool without_go)
{
	Elf *elf = has_line_tables(image->elf) ? image->elf : image->debug;
	Dwarf *dwarf = has_line_tables(elf) ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
	struct dwarf_reader *reader;
	Dwarf_CU *unit = NULL;
	bool has_units = false;
	Dwarf_Die die;

	if (!dwarf)
		return NULL;
	reader = zalloc(sizeof(*reader));
	reader->dwarf = dwarf;
	reader->source = source;
	if (image->shared_debug)
		reader->shared = dwarf_begin_elf(image->shared_debug, DWARF_C_READ, NULL);
	if (reader->shared)
		dwarf_setalt(dwarf, reader->shared);

	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
		Dwarf_Addr base, start, end;
		ptrdiff_t at = dwarf_ranges(&die, 0, &base, &start, &end);

		has_units = true;
		if (at <= 0 || (without_go && dwarf_srclang(&die) == DW_LANG_Go))
			continue;
		source_add_unit(source, read_unit, reader, dwarf_dieoffset(&die));
		for (; at > 0; at = dwarf_ranges(&die, at, &base, &start, &end))
			source_add_span(source, (struct span){ start, end });
	}
	if (!has_units)
		add_tables(reader);
	return reader;
}

void dwarf_reader_free(struct dwarf_reader *reader)
{
	if (!reader)
		return;
	dwarf_end(reader->dwarf);
	dwarf_end(reader->shared);
	free(reader);
}
