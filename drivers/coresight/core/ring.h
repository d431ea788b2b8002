/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_RING_H
#define _CSPERF_RING_H

#include <linux/csperf.h>
#include <linux/minmax.h>
#include <uapi/linux/csperf.h>

/**
 * struct csperf_ring - a consumer's buffer
 * @base: its memory, virtually contiguous, and then csperf_ring_overhang() bytes
 *	in which its start appears again
 * @size: a power of two
 * @overwrite: a snapshot buffer, in which the newest trace replaces the oldest
 * @lent: a sink has the ring; until it is back, nobody else may touch the rest
 * @head: the reader has been told of everything below
 * @start: where the unpublished trace begins; the bytes from @head are skipped
 * @end: where it ends, exclusive
 * @limit: writing must end below this, unless @overwrite
 * @anchor: with @overwrite, where the reader is thought to have last looked
 * @gap_before: why trace is missing before the unpublished trace
 * @gap_after: why trace is missing after it
 * @last_gap: the cause of the latest gap, if no trace has followed
 *
 * Positions count bytes since the ring was made. They never wrap, and are
 * multiples of the frame size.
 */
struct csperf_ring {
	void *base;
	size_t size;
	bool overwrite;
	bool lent;
	u64 head;
	u64 start;
	u64 end;
	u64 limit;
	u64 anchor;
	enum csperf_gap gap_before;
	enum csperf_gap gap_after;
	enum csperf_gap last_gap;
};

/**
 * struct csperf_record - the next thing to tell the reader
 * @skip: bytes to pass over first
 * @size: bytes of trace; 0 for a gap
 * @gap: the cause of a gap
 */
struct csperf_record {
	u64 skip;
	u64 size;
	enum csperf_gap gap;
};

/* How far a window may reach past the end of a ring of this size. */
static inline size_t csperf_ring_overhang(size_t size)
{
	return min_t(size_t, size, SZ_512K);
}

static inline size_t csperf_ring_offset(const struct csperf_ring *ring, u64 pos)
{
	return pos & (ring->size - 1);
}

/* How many bytes may be written from @pos on. */
static inline size_t csperf_ring_room(const struct csperf_ring *ring, u64 pos)
{
	if (ring->overwrite)
		return ring->size;
	return ring->limit > pos ? ring->limit - pos : 0;
}

/* With less room than this, a capture would be lost before it was drained. */
static inline size_t csperf_ring_min_room(const struct csperf_ring *ring)
{
	return min_t(size_t, ring->size / 16, SZ_32K);
}

static inline bool csperf_ring_has_gap(const struct csperf_ring *ring)
{
	return ring->gap_before || ring->gap_after;
}

static inline bool csperf_ring_has_news(const struct csperf_ring *ring)
{
	return ring->end != ring->head || csperf_ring_has_gap(ring);
}

static inline bool csperf_ring_is_lent(const struct csperf_ring *ring)
{
	/* Pairs with csperf_ring_give_back(): what the sink wrote is visible. */
	return smp_load_acquire(&ring->lent);
}

static inline void csperf_ring_give_back(struct csperf_ring *ring)
{
	/* Pairs with csperf_ring_is_lent(). */
	smp_store_release(&ring->lent, false);
}

void csperf_ring_set_space(struct csperf_ring *ring, u64 head, size_t space);
void *csperf_ring_push(struct csperf_ring *ring);
void csperf_ring_commit(struct csperf_ring *ring, u64 pos, size_t size);
bool csperf_ring_gap(struct csperf_ring *ring, enum csperf_gap cause);
bool csperf_ring_pop(struct csperf_ring *ring, struct csperf_record *record);
void csperf_ring_restart(struct csperf_ring *ring, u64 head);

#endif /* _CSPERF_RING_H */
