// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "program/dwarf.h"
#include "program/functions.h"
#include "program/golang.h"

struct lazy_unit {
	struct source_unit unit;
	unit_reader *read;	/* NULL once it has been called */
	void *state;
	u64 key;
};

struct source {
	const struct image *image;
	struct dwarf_reader *dwarf;
	struct go_tables go;
	struct lazy_unit *units;
	size_t nr_units;
	struct unit_span {
		struct span span;
		size_t unit;
	} *spans;		/* by start */
	size_t nr_spans;
	struct table texts;	/* by hash */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;	/* covers all reading */
static struct table sources;	/* by image */

void source_add_unit(struct source *source, unit_reader *read, void *state, u64 key)
{
	*APPEND(source->units, source->nr_units) =
		(struct lazy_unit){ .read = read, .state = state, .key = key };
}

/* What the linker dropped is at address 0, or at none that has code. */
static bool is_code(const struct image *image, struct span span)
{
	u64 offset;

	return span.start && span.start < span.end &&
	       symbols_offset(&image->symbols, span.start, &offset);
}

/* The unit that was added last has code in @span. */
void source_add_span(struct source *source, struct span span)
{
	if (is_code(source->image, span))
		*APPEND(source->spans, source->nr_spans) =
			(struct unit_span){ span, source->nr_units - 1 };
}

/* The one lasting copy of a name or a path, fit to print. Either argument may be NULL. */
const char *source_text(struct source *source, const char *directory, const char *text)
{
	char *whole, **known;

	if (!text)
		return NULL;
	whole = directory ? format("%s/%s", directory, text) : checked(strdup(text));
	make_printable(whole);
	for (u64 hash = hash_text(whole), clash = 0;; clash++) {
		known = (char **)table_obtain(&source->texts, hash, clash, sizeof(*known));
		if (!*known)
			return *known = whole;
		if (!strcmp(*known, whole))
			break;
	}
	free(whole);
	return *known;
}

struct source_scope *unit_add_scope(struct source_unit *unit, struct source_scope *parent)
{
	struct source_scope *scope = zalloc(sizeof(*scope));

	*APPEND(unit->scopes, unit->nr_scopes) = scope;
	scope->parent = parent;
	if (parent) {
		scope->sibling = parent->child;
		parent->child = scope;
	}
	return scope;
}

/* The last of the rows that hold at @address, or NULL. */
const struct source_row *unit_row_at(const struct source_unit *unit, u64 address)
{
	size_t nr = count_keys_up_to(unit->rows, unit->nr_rows, sizeof(*unit->rows), address);

	return nr && unit->rows[nr - 1].file ? &unit->rows[nr - 1] : NULL;
}

const struct source_scope *unit_function_at(const struct source_unit *unit, u64 address)
{
	size_t nr = count_keys_up_to(unit->functions, unit->nr_functions, sizeof(*unit->functions),
				     address);

	return nr && address < unit->functions[nr - 1].span.end ? unit->functions[nr - 1].scope :
								  NULL;
}

bool scope_has(const struct source_scope *scope, u64 address)
{
	for (size_t i = 0; i < scope->nr_spans; i++)
		if (address >= scope->spans[i].start && address < scope->spans[i].end)
			return true;
	return false;
}

/* The innermost, or NULL. */
const struct source_scope *unit_scope_at(const struct source_unit *unit, u64 address)
{
	const struct source_scope *found = unit_function_at(unit, address);

	for (const struct source_scope *each = found ? found->child : NULL; each;) {
		if (scope_has(each, address)) {
			found = each;
			each = each->child;
		} else {
			each = each->sibling;
		}
	}
	return found;
}

static const struct symbol *symbol_starting_at(const struct image *image, u64 address)
{
	const struct symbol *symbol;
	u64 offset, end;

	if (!symbols_offset(&image->symbols, address, &offset))
		return NULL;
	symbol = symbols_find(&image->symbols, offset, &end);
	return symbol && symbol->start == offset ? symbol : NULL;
}

/* The line on which a function is defined is not in every unit, nor is a static one's C++ name. */
static void complete_function(const struct image *image, const struct source_unit *unit,
			      struct source_scope *function)
{
	const struct symbol *symbol = symbol_starting_at(image, function->entry);
	const struct source_row *row = unit_row_at(unit, function->entry);

	if (symbol && !strncmp(symbol->name, "_Z", 2) && strncmp(function->name, "_Z", 2) != 0)
		function->name = symbol->name;
	if (!row || (function->file && function->line))
		return;
	while (row > unit->rows && row[-1].address == row->address && row[-1].file)
		row--;
	function->file = row->file;
	function->line = row->line;
}

static void index_functions(const struct image *image, struct source_unit *unit, size_t first)
{
	for (size_t i = first; i < unit->nr_scopes; i++) {
		struct source_scope *scope = unit->scopes[i];

		if (scope->parent)
			continue;
		complete_function(image, unit, scope);
		for (size_t j = 0; j < scope->nr_spans; j++)
			if (is_code(image, scope->spans[j]))
				*APPEND(unit->functions, unit->nr_functions) =
					(struct function_span){ scope->spans[j], scope };
	}
	sort(unit->functions, unit->nr_functions, sizeof(*unit->functions), by_u64);
}

/* A unit may have line tables alone. Its functions are then those of the symbol table. */
static void add_symbols(const struct image *image, struct source_unit *unit)
{
	for (size_t i = 0; i + 1 < unit->nr_rows; i++) {
		u64 address = unit->rows[i].address;
		const struct symbol *symbol;
		struct source_scope *scope;

		if (!unit->rows[i].file || address == unit->rows[i + 1].address ||
		    unit_function_at(unit, address))
			continue;
		symbol = symbol_starting_at(image, address);
		if (!symbol)
			continue;
		scope = unit_add_scope(unit, NULL);
		scope->name = symbol->name;
		scope->entry = address;
		*APPEND(scope->spans, scope->nr_spans) =
			(struct span){ address, address + symbol->end - symbol->start };
	}
}

static const struct source_unit *read_unit(struct source *source, size_t index)
{
	struct lazy_unit *lazy = &source->units[index];
	size_t described;

	if (!lazy->read)
		return &lazy->unit;
	lazy->read(source, &lazy->unit, lazy->state, lazy->key);
	lazy->read = NULL;
	index_functions(source->image, &lazy->unit, 0);
	described = lazy->unit.nr_scopes;
	add_symbols(source->image, &lazy->unit);
	index_functions(source->image, &lazy->unit, described);
	return &lazy->unit;
}

/* Returns with the lock held. */
static struct source *lock_source(const struct image *image)
{
	struct source *source;

	pthread_mutex_lock(&lock);
	source = table_obtain(&sources, (unsigned long)image, 0, sizeof(*source));
	if (source->image || !image || !image->elf || image->is_module)
		return source;
	source->image = image;
	/* Go's own tables have the names that its compiler wants back, and survive stripping. */
	if (go_find_tables(&source->go, image->elf))
		go_add_units(source, &source->go);
	source->dwarf = dwarf_add_units(source, image, source->nr_units);
	sort(source->spans, source->nr_spans, sizeof(*source->spans), by_u64);
	return source;
}

/* 0 if @image has no line tables. */
size_t source_nr_units(const struct image *image)
{
	const struct source *source = lock_source(image);
	size_t nr = source->nr_spans ? source->nr_units : 0;

	pthread_mutex_unlock(&lock);
	return nr;
}

const struct source_unit *source_unit(const struct image *image, size_t index)
{
	const struct source_unit *unit = read_unit(lock_source(image), index);

	pthread_mutex_unlock(&lock);
	return unit;
}

/* An empty unit if none has @address. @image may be NULL. */
const struct source_unit *source_unit_at(const struct image *image, u64 address)
{
	static const struct source_unit none;
	const struct source_unit *unit = &none;
	struct source *source = lock_source(image);
	size_t nr = count_keys_up_to(source->spans, source->nr_spans, sizeof(*source->spans),
				     address);

	if (nr && address < source->spans[nr - 1].span.end)
		unit = read_unit(source, source->spans[nr - 1].unit);
	pthread_mutex_unlock(&lock);
	return unit;
}

static void free_unit(struct source_unit *unit)
{
	for (size_t i = 0; i < unit->nr_scopes; i++) {
		free(unit->scopes[i]->labels);
		free(unit->scopes[i]->spans);
		free(unit->scopes[i]);
	}
	free((void *)unit->scopes);
	free(unit->functions);
	free(unit->rows);
}

void sources_forget(void)
{
	struct source *source;
	size_t cursor = 0;

	while ((source = table_next(&sources, &cursor))) {
		size_t at = 0;
		char **text;

		for (size_t i = 0; i < source->nr_units; i++)
			free_unit(&source->units[i].unit);
		while ((text = (char **)table_next(&source->texts, &at)))
			free(*text);
		table_free(&source->texts);
		dwarf_reader_free(source->dwarf);
		free(source->units);
		free(source->spans);
	}
	table_free(&sources);
}
