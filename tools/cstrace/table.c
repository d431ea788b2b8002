// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "table.h"

static void enlarge(struct table *table)
{
	struct table old = *table;

	table->nr_slots = old.nr_slots ? 2 * old.nr_slots : 16;
	table->slots = zalloc(table->nr_slots * sizeof(*table->slots));
	for (size_t i = 0; i < old.nr_slots; i++)
		if (old.slots[i].value)
			*table_probe(table, old.slots[i].a, old.slots[i].b) = old.slots[i];
	free(old.slots);
}

/* Find an object, or add one of @size zero bytes. Objects never move. */
void *table_obtain(struct table *table, u64 a, u64 b, size_t size)
{
	struct table_slot *slot;

	if (2 * table->used >= table->nr_slots)
		enlarge(table);
	slot = table_probe(table, a, b);
	if (!slot->value) {
		*slot = (struct table_slot){ a, b, zalloc(size) };
		table->used++;
	}
	return slot->value;
}

/* Walk the objects, from *@cursor == 0 until NULL. */
void *table_next(const struct table *table, size_t *cursor)
{
	while (*cursor < table->nr_slots) {
		void *value = table->slots[(*cursor)++].value;

		if (value)
			return value;
	}
	return NULL;
}

void table_free(struct table *table)
{
	for (size_t i = 0; i < table->nr_slots; i++)
		free(table->slots[i].value);
	free(table->slots);
	*table = (struct table){};
}

/* A sorted array of copies of the objects, for the caller to free. */
void *table_sorted(const struct table *table, size_t size, int (*cmp)(const void *, const void *))
{
	u8 *array = zalloc(table->used * size);
	size_t cursor = 0;

	for (size_t i = 0; i < table->used; i++)
		memcpy(array + i * size, table_next(table, &cursor), size);
	sort(array, table->used, size, cmp);
	return array;
}
