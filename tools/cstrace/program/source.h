/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a compiler has told of the source of some code, whether in DWARF or in Go's tables.
 * Addresses are those that the code was linked for. A unit is read at its first use.
 *
 * Any thread may call. What is returned lasts until sources_forget().
 */
#ifndef CSTRACE_SOURCE_H
#define CSTRACE_SOURCE_H

#include "program/image.h"

struct span {
	u64 start, end;		/* @end is exclusive */
};

/* The code from @address up to the next row's is of this line. */
struct source_row {
	u64 address;
	const char *file;	/* a whole path, which has one pointer; NULL where code ends */
	u32 line;		/* or 0 */
	u32 discriminator;	/* tells apart the blocks of one line */
	bool is_statement;
};

/* A function's own code, or a copy of it that was inlined into @parent. */
struct source_scope {
	const char *name;	/* as for the linker */
	const char *file;	/* where it is defined, or NULL */
	u32 line;
	u64 entry;
	struct span *spans;	/* those of the copies in it too */
	size_t nr_spans;
	struct source_row call;	/* of a copy */
	struct source_scope *parent, *child, *sibling;
	struct source_row *labels;	/* of a function: those that a goto can name */
	size_t nr_labels;
};

struct source_unit {
	struct source_row *rows;	/* by address */
	size_t nr_rows;
	struct source_scope **scopes;	/* each before its children */
	size_t nr_scopes;
	struct function_span {
		struct span span;
		const struct source_scope *scope;
	} *functions;		/* by start */
	size_t nr_functions;
	bool by_gcc;
	bool lacks_dwo;		/* its DWARF was split off, and is not at hand */
};

size_t source_nr_units(const struct image *image);
const struct source_unit *source_unit(const struct image *image, size_t index);
const struct source_unit *source_unit_at(const struct image *image, u64 address);
const struct source_row *unit_row_at(const struct source_unit *unit, u64 address);
const struct source_scope *unit_function_at(const struct source_unit *unit, u64 address);
const struct source_scope *unit_scope_at(const struct source_unit *unit, u64 address);
bool scope_has(const struct source_scope *scope, u64 address);
void sources_forget(void);

/* The rest is for the readers of the formats. */
struct source;

/* Fills in the rows and the scopes of @unit. @key is the reader's own. */
typedef void unit_reader(struct source *source, struct source_unit *unit, void *state, u64 key);

void source_add_unit(struct source *source, unit_reader *read, void *state, u64 key);
void source_add_span(struct source *source, struct span span);
const char *source_text(struct source *source, const char *directory, const char *text);
struct source_scope *unit_add_scope(struct source_unit *unit, struct source_scope *parent);

#endif
