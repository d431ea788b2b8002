// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "input/snapshots.h"

#define NR_STOPS	16	/* that may come between a block's own and the block */
#define NR_BLOCKS	4	/* likewise, the other way round */

struct part {
	u64 end, size, count;
};

struct stop {
	struct part parts[2];	/* the older trace, if there is any, and the newer */
	size_t nr_parts;
	u64 end;
};

struct snapshot_ring {
	struct stop open, stops[NR_STOPS];
	struct aux_copy blocks[NR_BLOCKS];
	size_t nr_stops, nr_blocks;
	u64 supplied;		/* the count up to which earlier blocks reach */
};

static void unroll(struct snapshots *snapshots, struct snapshot_ring *ring,
		   const struct aux_copy *block, const struct part *part)
{
	u64 size = part->end > block->position ? part->end - block->position : 0, skip;
	struct aux_copy copy = { .ring = block->ring };

	snapshots->cramped |= size < part->size;
	if (size > block->bytes.size || part->count <= ring->supplied)
		return;
	skip = size;
	size = min_u64(min_u64(size, part->size), part->count - ring->supplied);
	if (!size)
		return;
	skip -= size;
	copy.position = part->count - size;
	copy.bytes = (struct extent){ block->bytes.offset + skip, size };
	if (block->data)
		copy.data = memcpy(checked(malloc(size)), block->data + skip, size);
	copies_add(&snapshots->unrolled, &copy);
	ring->supplied = part->count;
}

static void match(struct snapshots *snapshots, struct snapshot_ring *ring, struct stop *stop,
		  struct aux_copy *block)
{
	if (!block->bytes.size || stop->end != block->position + block->bytes.size)
		return;
	for (size_t i = 0; i < stop->nr_parts; i++)
		unroll(snapshots, ring, block, &stop->parts[i]);
	block->bytes.size = 0;
}

/* To be given the AUX records in the order of the file. */
void snapshots_note_record(struct snapshots *snapshots, s32 number, u64 end, u64 size, u64 flags)
{
	struct snapshot_ring *ring;
	struct stop *open;

	if (!(flags & CSPERF_AUX_COUNTED) || !size)
		return;
	ring = table_obtain(&snapshots->rings, number, 0, sizeof(*ring));
	open = &ring->open;
	if (!(flags & CSPERF_AUX_LAST)) {
		if (open->nr_parts < ARRAY_SIZE(open->parts))
			open->parts[open->nr_parts++] =
				(struct part){ end, size, snapshot_count(flags) };
		return;
	}
	open->end = end;
	for (size_t i = 0; i < NR_BLOCKS; i++) {
		match(snapshots, ring, open, &ring->blocks[i]);
		/* A stream frees a block once the records have passed it. */
		if (ring->blocks[i].position < end)
			ring->blocks[i].bytes.size = 0;
	}
	ring->stops[ring->nr_stops++ % NR_STOPS] = *open;
	*open = (struct stop){};
}

void snapshots_note_block(struct snapshots *snapshots, const struct aux_copy *block)
{
	struct snapshot_ring *ring = table_obtain(&snapshots->rings, block->ring, 0, sizeof(*ring));
	struct aux_copy *slot = &ring->blocks[ring->nr_blocks++ % NR_BLOCKS];

	*slot = *block;
	for (size_t i = 0; i < NR_STOPS; i++)
		match(snapshots, ring, &ring->stops[i], slot);
}

void snapshots_free(struct snapshots *snapshots)
{
	table_free(&snapshots->rings);
	copies_free(&snapshots->unrolled);
}
