// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "program/functions.h"
#include "program/kernel-source.h"
#include "program/lines.h"
#include "program/source.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;	/* covers the table */
static struct table origins;

/* The last row at the address of @row that begins a statement, or NULL. */
static const struct source_row *statement_at(const struct source_unit *unit,
					     const struct source_row *row)
{
	for (u64 address = row->address; row->address == address && row->file; row--) {
		if (row->is_statement)
			return row;
		if (row == unit->rows)
			break;
	}
	return NULL;
}

/* The line on which @scope starts, if that is at or above @row in its file; else 0. */
static u32 start_above(const struct source_scope *scope, const struct source_row *row)
{
	return scope->file == row->file && scope->line <= row->line ? scope->line : 0;
}

/*
 * GCC gives the load of an inlined "return p->x" to the caller that uses the value,
 * but notes there that the callee's statement begins. So if the statement belongs to
 * a function which @scope inlined on the line of @row, the instruction is that one's.
 */
static const struct source_scope *owner_of(const struct source_row *statement,
					   const struct source_scope *scope,
					   const struct source_row *row)
{
	const struct source_scope *owner = scope;

	for (const struct source_scope *each = scope->child; each; each = each->sibling)
		if (each->call.line == row->line &&
		    start_above(each, statement) > start_above(owner, statement))
			owner = each;
	return owner;
}

static void look_up(struct origin *origin, const struct source_unit *unit, u64 address)
{
	const struct source_row *row = unit_row_at(unit, address);
	const struct source_row *statement = row ? statement_at(unit, row) : NULL;
	const struct source_scope *scope = unit_scope_at(unit, address);
	struct source_frame *frame;

	if (scope && statement && statement != row && owner_of(statement, scope, row) != scope) {
		scope = owner_of(statement, scope, row);
		row = statement;
	}
	origin->nr = 1;
	for (const struct source_scope *each = scope; each && each->parent; each = each->parent)
		origin->nr++;
	origin->frames = zalloc(origin->nr * sizeof(*frame));

	for (frame = origin->frames; frame < origin->frames + origin->nr; frame++) {
		if (row) {
			frame->file = row->file;
			frame->line = row->line;
			frame->discriminator = row->discriminator;
		}
		if (!scope)
			break;
		frame->function = scope->parent ? demangle(scope->name) : NULL;
		frame->linkage_name = scope->name;
		frame->start_line = scope->line;
		row = &scope->call;
		scope = scope->parent;
	}
}

const struct origin *origin_of(const struct image *image, u64 offset)
{
	struct origin *origin;

	pthread_mutex_lock(&lock);
	origin = table_obtain(&origins, offset, (unsigned long)image, sizeof(*origin));
	if (!origin->nr) {
		u64 address = image ? link_address(image, offset) : 0;

		if (image && image->is_kcore)
			image = kernel_source_at(image, offset, &address);
		look_up(origin, source_unit_at(image, address), address);
	}
	pthread_mutex_unlock(&lock);
	return origin;
}

void lines_forget(void)
{
	struct origin *origin;
	size_t cursor = 0;

	while ((origin = table_next(&origins, &cursor))) {
		for (size_t i = 0; i < origin->nr; i++)
			free(origin->frames[i].function);
		free(origin->frames);
	}
	table_free(&origins);
	sources_forget();
	kernel_sources_forget();
}
