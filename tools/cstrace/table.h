/* SPDX-License-Identifier: GPL-2.0-only */
/* A hash table from two 64-bit words to an object that it owns. All zeros is empty. */
#ifndef CSTRACE_TABLE_H
#define CSTRACE_TABLE_H

#include "util.h"

struct table_slot {
	u64 a, b;
	void *value;
};

struct table {
	struct table_slot *slots;
	size_t nr_slots, used;
};

static inline struct table_slot *table_probe(const struct table *table, u64 a, u64 b)
{
	size_t i = ((a ^ b * 0xff51afd7ed558ccdULL) * 0x9e3779b97f4a7c15ULL) >> 32;

	for (;; i++) {
		struct table_slot *slot = &table->slots[i & (table->nr_slots - 1)];

		if (!slot->value || (slot->a == a && slot->b == b))
			return slot;
	}
}

static inline void *table_find(const struct table *table, u64 a, u64 b)
{
	return table->used ? table_probe(table, a, b)->value : NULL;
}

void *table_obtain(struct table *table, u64 a, u64 b, size_t size);
void *table_next(const struct table *table, size_t *cursor);
void *table_sorted(const struct table *table, size_t size, int (*cmp)(const void *, const void *));
void table_free(struct table *table);

#endif
