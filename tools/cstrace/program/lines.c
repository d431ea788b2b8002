// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <stdlib.h>

#include "program/functions.h"
#include "program/lines.h"

struct debug_info {
	bool tried;
	Dwarf *dwarf;
};

static struct table infos, origins;

static Dwarf *open_one(Elf *elf)
{
	GElf_Shdr header;

	if (!elf || !section_named(elf, ".debug_line", &header))
		return NULL;
	return dwarf_begin_elf(elf, DWARF_C_READ, NULL);
}

/* The DWARF of a file or else of its debug file, for dwarf_end(). Either may be NULL. */
Dwarf *lines_open(Elf *elf, Elf *debug)
{
	return open_one(elf) ?: open_one(debug);
}

/* The whole path of a file that @unit names, to be freed. */
char *lines_path(Dwarf_Die *unit, const char *file)
{
	Dwarf_Attribute attribute;
	const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	char *path;

	if (!file)
		return NULL;
	/* libdw has put a relative directory in front already. */
	if (*file == '/' || !directory || *directory != '/')
		path = format("%s", file);
	else
		path = format("%s/%s", directory, file);
	make_printable(path);
	return path;
}

const char *lines_linkage_name(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute)) ?:
	       dwarf_diename(function) ?: "[unknown]";
}

/* All ones beyond the last row. */
u64 lines_row_address(Dwarf_Lines *rows, size_t index)
{
	Dwarf_Addr address = ~0ULL;

	dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
	return address;
}

/* The index of the first row at or after @address. */
size_t lines_first_row(Dwarf_Lines *rows, size_t nr, u64 address)
{
	size_t low = 0, high = nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (lines_row_address(rows, middle) < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct source_frame *add_frame(struct origin *origin)
{
	origin->frames = grow(origin->frames, origin->nr, sizeof(*origin->frames));
	origin->frames[origin->nr] = (struct source_frame){};
	return &origin->frames[origin->nr++];
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value = 0;

	dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
	return value;
}

/* The last frame is that of @inlined: name it, and add its caller's. */
static void step_out(struct origin *origin, Dwarf_Die *unit, Dwarf_Die *inlined)
{
	struct source_frame *caller;
	Dwarf_Files *files;

	origin->frames[origin->nr - 1].function = demangle(lines_linkage_name(inlined));
	caller = add_frame(origin);
	caller->line = number_of(inlined, DW_AT_call_line);
	if (!dwarf_getsrcfiles(unit, &files, NULL))
		caller->file = lines_path(unit, dwarf_filesrc(files,
							      number_of(inlined, DW_AT_call_file),
							      NULL, NULL));
}

static void set_row(struct source_frame *frame, Dwarf_Die *unit, Dwarf_Line *row)
{
	int line = 0;

	dwarf_lineno(row, &line);
	free(frame->file);
	frame->file = lines_path(unit, dwarf_linesrc(row, NULL, NULL));
	frame->line = line;
}

/* The last row at the address of @row that begins a statement, or NULL. */
static Dwarf_Line *statement_at(Dwarf_Die *unit, Dwarf_Line *row)
{
	Dwarf_Line *found = NULL;
	Dwarf_Addr address;
	Dwarf_Lines *rows;
	size_t nr;

	if (dwarf_lineaddr(row, &address) || dwarf_getsrclines(unit, &rows, &nr))
		return NULL;
	for (size_t i = lines_first_row(rows, nr, address); i < nr; i++) {
		bool begins = false;

		if (lines_row_address(rows, i) != address)
			break;
		dwarf_linebeginstatement(dwarf_onesrcline(rows, i), &begins);
		if (begins)
			found = dwarf_onesrcline(rows, i);
	}
	return found;
}

/* The line on which @function starts, if that is at or above @row in its file; else 0. */
static int start_above(Dwarf_Die *function, Dwarf_Line *row)
{
	const char *file = dwarf_decl_file(function), *wanted = dwarf_linesrc(row, NULL, NULL);
	int start = 0, line = 0;

	dwarf_decl_line(function, &start);
	dwarf_lineno(row, &line);
	return file && wanted && !strcmp(file, wanted) && start <= line ? start : 0;
}

/*
 * GCC gives the load of an inlined "return p->x" to the caller that uses the value,
 * but notes there that the callee's statement begins. So if the statement belongs to
 * a function which @scope inlined on this very line, the instruction is that one's.
 */
static void step_in(struct origin *origin, Dwarf_Die *unit, Dwarf_Die *scope, Dwarf_Die *function,
		    Dwarf_Line *statement)
{
	int nearest = start_above(function, statement);
	Dwarf_Die child, callee;
	bool found = false;

	for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) != DW_TAG_inlined_subroutine ||
		    number_of(&child, DW_AT_call_line) != origin->frames[0].line ||
		    start_above(&child, statement) <= nearest)
			continue;
		nearest = start_above(&child, statement);
		callee = child;
		found = true;
	}
	if (!found)
		return;
	set_row(origin->frames, unit, statement);
	step_out(origin, unit, &callee);
}

static bool is_function(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_subprogram || dwarf_tag(die) == DW_TAG_inlined_subroutine;
}

static void look_up(struct origin *origin, Dwarf *dwarf, u64 address)
{
	Dwarf_Die unit, *lexical = NULL, *scopes = NULL;
	Dwarf_Line *row, *statement = NULL;
	int nr = 0, function = 0;

	add_frame(origin);
	if (!dwarf || !dwarf_addrdie(dwarf, address, &unit))
		return;
	row = dwarf_getsrc_die(&unit, address);
	if (row) {
		set_row(origin->frames, &unit, row);
		statement = statement_at(&unit, row);
	}
	/* The first call leaves the callers at an inlined function; the second does not. */
	if (dwarf_getscopes(&unit, address, &lexical) > 0)
		nr = dwarf_getscopes_die(lexical, &scopes);
	while (function < nr && !is_function(&scopes[function]))
		function++;
	for (int i = 0; function < nr && i <= function && statement && statement != row; i++)
		if (origin->nr == 1)
			step_in(origin, &unit, &scopes[i], &scopes[function], statement);
	for (int i = 0; i < nr && dwarf_tag(&scopes[i]) != DW_TAG_subprogram; i++)
		if (dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine)
			step_out(origin, &unit, &scopes[i]);
	free(scopes);
	free(lexical);
}

const struct origin *origin_of(const struct image *image, u64 offset)
{
	struct debug_info *info = table_obtain(&infos, (unsigned long)image, 0, sizeof(*info));
	struct origin *origin = table_obtain(&origins, offset, (unsigned long)image,
					     sizeof(*origin));

	if (!info->tried && image)
		info->dwarf = lines_open(image->elf, image->debug);
	info->tried = true;
	if (!origin->nr)
		look_up(origin, info->dwarf, image ? link_address(image, offset) : 0);
	return origin;
}

void lines_forget(void)
{
	struct debug_info *info;
	struct origin *origin;
	size_t cursor = 0;

	while ((origin = table_next(&origins, &cursor))) {
		for (size_t i = 0; i < origin->nr; i++) {
			free(origin->frames[i].function);
			free(origin->frames[i].file);
		}
		free(origin->frames);
	}
	for (cursor = 0; (info = table_next(&infos, &cursor));)
		dwarf_end(info->dwarf);
	table_free(&origins);
	table_free(&infos);
}
