// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "report/export/instances.h"

#define MAX_OFFSET	0xffff

struct finder {
	struct instances *instances;
	const struct object *object;
	struct levels levels;
	struct edge *branches;	/* by source */
	const struct source_unit *unit;
	struct table seen;	/* functions, by address */
	struct table counts;	/* of the function in hand, by scope and offset */
};

struct count {
	const struct source_scope *scope;
	u64 offset, count;
};

/* GCC cuts names at the first dot, so that a clone is its original. */
static u64 name_for(struct instances *instances, const struct source_scope *scope)
{
	char *text = format("%.*s", (int)strcspn(scope->name, "."), scope->name);
	struct profile_name *name;

	/* DWARF has one constructor or destructor for all kinds; GCC looks for the basic one. */
	for (char *at = text; !strncmp(text, "_ZN", 3) && (at = strchr(at + 1, '4'));)
		if (strchr("CD", at[-1]) && at[1] && strchr("EIB", at[1]))
			*at = '2';
	name = table_obtain(&instances->names, hash_text(text), strlen(text), sizeof(*name));
	if (name->number)
		free(text);
	else
		*name = (struct profile_name){ instances->names.used, text };
	return name->number;
}

static u64 offset_in(const struct source_scope *scope, const struct source_row *row)
{
	return ((row->line - scope->line) & MAX_OFFSET) << 16 | (row->discriminator & MAX_OFFSET);
}

static struct instance *inlined_at(struct instance *caller, u64 key)
{
	struct instance *instance = table_obtain(&caller->inlined, key, 0, sizeof(*instance));

	instance->key = key;
	return instance;
}

static struct instance *instance_for(struct instances *instances, const struct source_scope *scope)
{
	u64 name = name_for(instances, scope);

	if (!scope->parent)
		return inlined_at(&instances->root, name);
	return inlined_at(instance_for(instances, scope->parent),
			  offset_in(scope->parent, &scope->call) << 32 | name);
}

static struct position *position_in(struct instance *instance, u64 offset)
{
	struct position *position = table_obtain(&instance->positions, offset, 0,
						 sizeof(*position));

	position->offset = offset;
	return position;
}

static bool may_own(const struct source_scope *scope, const struct source_row *row)
{
	return scope->file == row->file && scope->line <= row->line;
}

/*
 * Rows and scopes disagree where instructions were moved, and at rows without code. Of the
 * functions around @scope and in it, @row is of the one that starts nearest above its line.
 */
static const struct source_scope *owner_of(const struct source_row *row,
					   const struct source_scope *scope)
{
	const struct source_scope *owner = NULL;

	for (const struct source_scope *outer = scope; outer; outer = outer->parent) {
		if (may_own(outer, row) && (!owner || outer->line > owner->line))
			owner = outer;
		for (const struct source_scope *each = outer->child; each; each = each->sibling)
			if (may_own(each, row) && (!owner || each->line > owner->line) &&
			    (each->entry == row->address ||
			     scope_has(each, row->address - INSN_SIZE)))
				owner = each;
	}
	return owner ?: scope;
}

static void add_targets(struct finder *finder, const struct source_scope *scope, u64 offset,
			u64 address)
{
	const struct edges *edges = &finder->object->edges;
	size_t nr = count_keys_up_to(finder->branches, edges->branches.used, sizeof(struct edge),
				     address);

	for (; nr && finder->branches[nr - 1].from == address; nr--) {
		const struct edge *branch = &finder->branches[nr - 1];
		const struct source_unit *unit = source_unit_at(finder->object->image, branch->to);
		const struct source_scope *callee = unit_function_at(unit, branch->to);
		struct call_target *target;
		struct position *position;
		u64 name;

		if (!callee || callee->entry != branch->to)
			continue;
		name = name_for(finder->instances, callee);
		position = position_in(instance_for(finder->instances, scope), offset);
		target = table_obtain(&position->targets, name, 0, sizeof(*target));
		*target = (struct call_target){ name, target->count + branch->count };
	}
}

static bool is_indirect(const u8 *code)
{
	/* BR and BLR, with or without pointer authentication. */
	return code && (load32(code) & 0xfedff000) == 0xd61f0000;
}

/* The code of @row ends at @end. */
static void add_row(struct finder *finder, const struct source_row *row, u64 end)
{
	const struct source_scope *scope = unit_scope_at(finder->unit, row->address);
	struct count *count;
	u64 offset;

	if (!scope || !row->file || !row->line || (row->address == end && !row->is_statement))
		return;
	scope = owner_of(row, scope);
	offset = offset_in(scope, row);
	count = table_obtain(&finder->counts, (unsigned long)scope, offset, sizeof(*count));
	count->scope = scope;
	count->offset = offset;
	count->count = max_u64(count->count, level_at(&finder->levels, row->address));
	for (u64 at = row->address; at < end; at += INSN_SIZE) {
		count->count = max_u64(count->count, level_at(&finder->levels, at));
		if (is_indirect(object_code(finder->object, at, INSN_SIZE)))
			add_targets(finder, scope, offset, at);
	}
}

/* Within one copy, a position ran as often as its busiest instruction. Copies add up. */
static void add_counts(struct finder *finder)
{
	const struct count *count;
	size_t cursor = 0;

	while ((count = table_next(&finder->counts, &cursor)))
		position_in(instance_for(finder->instances, count->scope), count->offset)->count +=
			count->count;
	table_free(&finder->counts);
}

static void add_function(struct finder *finder, const struct source_scope *function)
{
	const struct source_unit *unit = finder->unit;
	bool ran = false;

	for (size_t i = 0; i < function->nr_spans; i++)
		ran |= level_is_raised(&finder->levels, function->spans[i].start,
				       function->spans[i].end);
	if (!ran || !*function->name || table_find(&finder->seen, function->entry, 0))
		return;
	table_obtain(&finder->seen, function->entry, 0, 1);
	instance_for(finder->instances, function)->entries +=
		level_at(&finder->levels, function->entry);

	for (const struct span *span = function->spans; span < function->spans + function->nr_spans;
	     span++)
		for (size_t i = count_keys_up_to(unit->rows, unit->nr_rows, sizeof(*unit->rows),
						 span->start - 1);
		     i + 1 < unit->nr_rows && unit->rows[i].address < span->end; i++)
			add_row(finder, &unit->rows[i],
				min_u64(unit->rows[i + 1].address, span->end));
	add_counts(finder);
}

void instances_find(struct instances *instances, const struct object *object)
{
	struct finder finder = {
		.instances = instances,
		.object = object,
		.levels = levels_of(&object->edges),
		.branches = edges_sorted(&object->edges.branches),
	};

	*instances = (struct instances){};
	for (size_t i = 0; i < source_nr_units(object->image); i++) {
		finder.unit = source_unit(object->image, i);
		for (size_t j = 0; j < finder.unit->nr_scopes; j++)
			if (!finder.unit->scopes[j]->parent)
				add_function(&finder, finder.unit->scopes[j]);
	}
	table_free(&finder.seen);
	free(finder.branches);
	free(finder.levels.list);
}

static void free_instance(struct instance *instance)
{
	struct position *position;
	struct instance *inlined;
	size_t cursor = 0;

	while ((position = table_next(&instance->positions, &cursor)))
		table_free(&position->targets);
	for (cursor = 0; (inlined = table_next(&instance->inlined, &cursor));)
		free_instance(inlined);
	table_free(&instance->positions);
	table_free(&instance->inlined);
}

void instances_free(struct instances *instances)
{
	struct profile_name *name;
	size_t cursor = 0;

	while ((name = table_next(&instances->names, &cursor)))
		free(name->text);
	table_free(&instances->names);
	free_instance(&instances->root);
}
