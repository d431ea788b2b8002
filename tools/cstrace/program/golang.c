// SPDX-License-Identifier: GPL-2.0-only
/* The layout is that of Go 1.18 and later, as in its src/runtime/symtab.go. */
#include <stdlib.h>

#include "program/code.h"
#include "program/golang.h"

#define MAGIC_1_18	0x08040000fffffff0ULL	/* with the sizes of an instruction and a pointer */
#define MAGIC_1_20	0x08040000fffffff1ULL
#define MAX_INLINED	BIT(16)			/* calls in one function */
#define MAX_NESTING	256

/* In words of 64 bits. */
enum { HEAD_FUNCTIONS = 1, HEAD_TEXT = 3, HEAD_NAMES, HEAD_UNITS, HEAD_FILES, HEAD_VALUES,
	HEAD_TABLE, HEAD_WORDS };
enum { MODULE_HEAD, MODULE_NAMES, MODULE_TEXT = 22, MODULE_EXTRAS = 40, MODULE_WORDS };

/* In words of 32 bits. */
enum { FUNC_NAME = 1, FUNC_FILES = 5, FUNC_LINES, FUNC_NR_TABLES, FUNC_UNIT, FUNC_START_LINE,
	FUNC_COUNTS, FUNC_TABLES };
enum { TABLE_INLINED = 2, EXTRA_INLINED = 3 };
enum { CALL_NAME = 1, CALL_SITE, CALL_START_LINE, CALL_WORDS };

struct go_function {
	struct span span;
	struct go_bytes words;
};

/* A value for each instruction of a function, as runs. */
struct runs {
	struct run {
		u64 start;
		s32 value;
	} *list;
	size_t nr;
	u64 end;
};

static struct go_bytes from(struct go_bytes bytes, u64 offset)
{
	return offset < bytes.size ? (struct go_bytes){ bytes.data + offset, bytes.size - offset } :
				     (struct go_bytes){};
}

/* Words beyond the end read as 0. */
static u32 word32(struct go_bytes bytes, u64 index)
{
	return index < bytes.size / 4 ? load32(bytes.data + 4 * index) : 0;
}

static u64 word64(struct go_bytes bytes, u64 index)
{
	return index < bytes.size / 8 ? load64(bytes.data + 8 * index) : 0;
}

static const char *text_at(struct go_bytes bytes, u64 offset)
{
	bytes = from(bytes, offset);
	return bytes.size && memchr(bytes.data, 0, bytes.size) ? (const char *)bytes.data : NULL;
}

static struct go_bytes segment_bytes(Elf *elf, const GElf_Phdr *segment)
{
	size_t size = 0;
	const u8 *file = (const u8 *)elf_rawfile(elf, &size);
	struct go_bytes bytes = from((struct go_bytes){ file, size }, segment->p_offset);

	bytes.size = segment->p_type == PT_LOAD ? min_u64(bytes.size, segment->p_filesz) : 0;
	return bytes;
}

static struct go_bytes bytes_at(Elf *elf, u64 address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			return from(segment_bytes(elf, &segment), address - segment.p_vaddr);
	return (struct go_bytes){};
}

static bool is_head(struct go_bytes head)
{
	return (word64(head, 0) | 1) == MAGIC_1_20 &&
	       word64(head, HEAD_NAMES) >= 8ULL * HEAD_WORDS &&
	       word64(head, HEAD_NAMES) < word64(head, HEAD_TABLE) &&
	       word64(head, HEAD_FUNCTIONS) < from(head, word64(head, HEAD_TABLE)).size / 8;
}

/* The address of the tables. A C linker may have merged their section into another. */
static u64 find_head(Elf *elf)
{
	GElf_Shdr section;
	GElf_Phdr segment;

	if (section_named(elf, ".gopclntab", &section))
		return section.sh_addr;
	if (!section_named(elf, ".go.buildinfo", &section))
		return 0;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		struct go_bytes bytes = segment_bytes(elf, &segment);

		for (u64 at = -segment.p_vaddr % 8; at < bytes.size; at += 8)
			if (is_head(from(bytes, at)))
				return segment.p_vaddr + at;
	}
	return 0;
}

/* The runtime's record of the program begins with pointers to the tables. */
static struct go_bytes find_module(Elf *elf, u64 head, u64 names)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		struct go_bytes bytes = from(segment_bytes(elf, &segment), -segment.p_vaddr % 8);

		for (u64 at = 0; (segment.p_flags & PF_W) && at < bytes.size / 8; at++)
			if (word64(bytes, at + MODULE_HEAD) == head &&
			    word64(bytes, at + MODULE_NAMES) == names)
				return from(bytes, 8 * at);
	}
	return (struct go_bytes){};
}

bool go_find_tables(struct go_tables *go, Elf *elf)
{
	u64 address = find_head(elf);
	struct go_bytes head = bytes_at(elf, address), module;

	if (!address || !is_head(head))
		return false;
	module = find_module(elf, address, address + word64(head, HEAD_NAMES));
	*go = (struct go_tables){
		.text = word64(head, HEAD_TEXT) ?: word64(module, MODULE_TEXT),
		.nr_functions = word64(head, HEAD_FUNCTIONS),
		.has_start_lines = word64(head, 0) != MAGIC_1_18,
		.names = from(head, word64(head, HEAD_NAMES)),
		.units = from(head, word64(head, HEAD_UNITS)),
		.files = from(head, word64(head, HEAD_FILES)),
		.values = from(head, word64(head, HEAD_VALUES)),
		.functions = from(head, word64(head, HEAD_TABLE)),
	};
	if (go->has_start_lines && module.size >= 8ULL * MODULE_WORDS)
		go->extras = bytes_at(elf, word64(module, MODULE_EXTRAS));
	return go->text;
}

static struct go_function function_at(const struct go_tables *go, u64 index)
{
	return (struct go_function){
		.span.start = go->text + word32(go->functions, 2 * index),
		.span.end = go->text + word32(go->functions, 2 * index + 2),
		.words = from(go->functions, word32(go->functions, 2 * index + 1)),
	};
}

void go_add_symbols(struct symbols *symbols, const struct go_tables *go)
{
	for (u64 i = 0; i < go->nr_functions; i++) {
		struct go_function function = function_at(go, i);
		const char *name = text_at(go->names, word32(function.words, FUNC_NAME));

		if (name && *name && function.span.start < function.span.end)
			symbols_add(symbols, name, function.span.start,
				    function.span.end - function.span.start, true);
	}
}

static u32 take_number(struct go_bytes *bytes)
{
	u32 number = 0;

	for (unsigned int shift = 0; bytes->size && shift < 32; shift += 7) {
		u8 byte = *bytes->data;

		*bytes = from(*bytes, 1);
		number |= (byte & 0x7fU) << shift;
		if (byte < 0x80)
			break;
	}
	return number;
}

/* Pairs of a signed change of the value and a number of instructions, up to a change of 0. */
static struct runs read_runs(const struct go_tables *go, struct span span, u32 offset)
{
	struct go_bytes bytes = from(go->values, offset);
	struct runs runs = { .end = span.start };
	u32 value = -1;

	while (offset && bytes.size && runs.end < span.end) {
		u32 change = take_number(&bytes);

		if (!change && runs.nr)
			break;
		value += (change >> 1) ^ -(change & 1);
		*APPEND(runs.list, runs.nr) = (struct run){ runs.end, (s32)value };
		runs.end = min_u64(runs.end + INSN_SIZE * take_number(&bytes), span.end);
	}
	return runs;
}

static s32 value_at(const struct runs *runs, u64 address)
{
	size_t nr = count_keys_up_to(runs->list, runs->nr, sizeof(*runs->list), address);

	return runs->list && nr && address < runs->end ? runs->list[nr - 1].value : -1;
}

static void add_rows(struct source *source, struct source_unit *unit, const struct go_tables *go,
		     const struct go_function *function)
{
	struct runs files = read_runs(go, function->span, word32(function->words, FUNC_FILES));
	struct runs lines = read_runs(go, function->span, word32(function->words, FUNC_LINES));
	s32 last_file = -1, last_line = -1;
	const char *path = NULL;

	for (u64 at = function->span.start; at < lines.end; at += INSN_SIZE) {
		s32 file = value_at(&files, at), line = value_at(&lines, at);
		u32 name = word32(go->units, (u64)word32(function->words, FUNC_UNIT) + file);

		if (file < 0 || line < 0 || (file == last_file && line == last_line))
			continue;
		if (file != last_file)
			path = source_text(source, NULL, text_at(go->files, name));
		*APPEND(unit->rows, unit->nr_rows) = (struct source_row){ at, path, line, 0, true };
		last_file = file;
		last_line = line;
	}
	*APPEND(unit->rows, unit->nr_rows) = (struct source_row){ .address = lines.end };
	free(files.list);
	free(lines.list);
}

struct inlined_calls {
	struct source *source;
	struct source_unit *unit;
	const struct go_tables *go;
	struct go_bytes tree;
	struct runs indexes;
	struct table scopes;	/* by index */
};

/* The copy that the instruction at @address is in. It names an instruction of its call. */
static struct source_scope *scope_at(struct inlined_calls *calls, u64 address, int depth)
{
	struct source_scope *function = calls->unit->scopes[0], **known, *parent, *scope;
	u32 index = value_at(&calls->indexes, address);
	struct go_bytes call = from(calls->tree, 4ULL * CALL_WORDS * index);
	const char *name = text_at(calls->go->names, word32(call, CALL_NAME));
	u64 site = function->entry + word32(call, CALL_SITE);
	const struct source_row *row = unit_row_at(calls->unit, site);

	if (index >= MAX_INLINED || !name || !row || depth > MAX_NESTING)
		return function;
	known = (struct source_scope **)table_obtain(&calls->scopes, index, 0, sizeof(*known));
	if (*known)
		return *known;
	parent = scope_at(calls, site, depth + 1);
	scope = unit_add_scope(calls->unit, parent);
	scope->name = source_text(calls->source, NULL, name);
	scope->line = word32(call, CALL_START_LINE);
	scope->call = *row;
	return *known = scope;
}

static void add_inlined(struct inlined_calls *calls, const struct go_function *function)
{
	u64 nr_tables = word32(function->words, FUNC_NR_TABLES);
	u32 tree = word32(function->words, FUNC_TABLES + nr_tables + EXTRA_INLINED);
	struct runs *runs = &calls->indexes;

	if (nr_tables <= TABLE_INLINED ||
	    word32(function->words, FUNC_COUNTS) >> 24 <= EXTRA_INLINED)
		return;
	calls->tree = from(calls->go->extras, tree);
	*runs = read_runs(calls->go, function->span,
			  word32(function->words, FUNC_TABLES + TABLE_INLINED));
	for (size_t i = 0; i < runs->nr && calls->tree.size; i++) {
		struct span span = { runs->list[i].start,
				     i + 1 < runs->nr ? runs->list[i + 1].start : runs->end };
		struct source_scope *scope = scope_at(calls, span.start, 0);
		const struct source_row *row = unit_row_at(calls->unit, span.start);

		if (row && !scope->file)
			scope->file = row->file;
		for (; scope->parent; scope = scope->parent) {
			scope->entry = scope->entry ?: span.start;
			*APPEND(scope->spans, scope->nr_spans) = span;
		}
	}
	table_free(&calls->scopes);
	free(runs->list);
}

/* Each function is a unit, and @key is its index. */
static void read_unit(struct source *source, struct source_unit *unit, void *state, u64 key)
{
	const struct go_tables *go = state;
	struct go_function function = function_at(go, key);
	struct source_scope *scope = unit_add_scope(unit, NULL);

	add_rows(source, unit, go, &function);
	scope->name = source_text(source, NULL,
				  text_at(go->names, word32(function.words, FUNC_NAME)) ?: "");
	scope->file = unit->rows->file;
	scope->line = go->has_start_lines ? word32(function.words, FUNC_START_LINE) : 0;
	scope->entry = function.span.start;
	*APPEND(scope->spans, scope->nr_spans) = function.span;
	add_inlined(&(struct inlined_calls){ .source = source, .unit = unit, .go = go }, &function);
}

void go_add_units(struct source *source, struct go_tables *go)
{
	for (u64 i = 0; i < go->nr_functions; i++) {
		struct go_function function = function_at(go, i);

		/* One without lines is C code that was linked in, and is left to DWARF. */
		if (!word32(function.words, FUNC_LINES))
			continue;
		source_add_unit(source, read_unit, go, i);
		source_add_span(source, function.span);
	}
}
