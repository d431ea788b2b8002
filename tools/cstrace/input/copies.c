// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "input/copies.h"

#define COPY_ALIGN	8

/* It takes over the data, of which a stream has only a few copies at a time. */
void copies_add(struct copies *copies, const struct aux_copy *copy)
{
	copies->list = grow(copies->list, copies->nr, sizeof(*copy));
	copies->list[copies->nr++] = *copy;
	if (!copy->data)
		return;
	copies->held_bytes += copy->bytes.size;
	copies_sort(copies);
}

static int by_position(const void *left, const void *right)
{
	const struct aux_copy *a = left, *b = right;

	return a->ring != b->ring ? compare(a->ring, b->ring) : compare(a->position, b->position);
}

void copies_sort(struct copies *copies)
{
	sort(copies->list, copies->nr, sizeof(*copies->list), by_position);
}

static const struct aux_copy *copy_after(const struct copies *copies, s32 ring, u64 position)
{
	size_t low = 0, high = copies->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct aux_copy *copy = &copies->list[middle];

		if (copy->ring != ring ? (u64)copy->ring < (u64)ring :
					 copy->position + copy->bytes.size <= position)
			low = middle + 1;
		else
			high = middle;
	}
	return low < copies->nr && copies->list[low].ring == ring ? &copies->list[low] : NULL;
}

/*
 * The first copy of @ring that has bytes at or after @start, for the AUX record
 * that ends at @end, or NULL.
 *
 * perf pads a copy and does not say by how much. But it copies up to the end of
 * a record, so one that starts in the last word and runs on is not in this copy.
 */
const struct aux_copy *copies_find(const struct copies *copies, s32 ring, u64 start, u64 end)
{
	const struct aux_copy *copy = copy_after(copies, ring, start);
	u64 limit;

	if (!copy || copy->position >= start)
		return copy;
	limit = copy->position + copy->bytes.size;
	return limit - start < COPY_ALIGN && end > limit ? copy_after(copies, ring, limit) : copy;
}

/* Whether perf has copied @ring as far as @end. */
bool copies_reach(const struct copies *copies, s32 ring, u64 end)
{
	return copy_after(copies, ring, end - 1);
}

/* Free the memory of those that hold nothing of @ring after @end but padding. */
void copies_drop(struct copies *copies, s32 ring, u64 end)
{
	size_t kept = 0;

	if (!copies->held_bytes)
		return;
	for (size_t i = 0; i < copies->nr; i++) {
		struct aux_copy *copy = &copies->list[i];

		if (copy->ring != ring || copy->position + copy->bytes.size >= end + COPY_ALIGN) {
			copies->list[kept++] = *copy;
			continue;
		}
		copies->held_bytes -= copy->bytes.size;
		free(copy->data);
	}
	copies->nr = kept;
}

void copies_free(struct copies *copies)
{
	for (size_t i = 0; i < copies->nr; i++)
		free(copies->list[i].data);
	free(copies->list);
}
