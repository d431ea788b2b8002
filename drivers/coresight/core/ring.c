// SPDX-License-Identifier: GPL-2.0-only
/*
 * The arithmetic of a consumer's buffer: where trace may go, and what the
 * reader must be told. There is no locking here; see @lent.
 */
#include <linux/align.h>

#include "frames.h"
#include "ring.h"

/* A wrapped snapshot is short by at most this part of the buffer. */
#define SNAPSHOT_SLACK	8

/*
 * Notes that @space bytes are free from @head on. Rounding down leaves the
 * buffer never quite full, which perf would answer by disabling the event.
 */
void csperf_ring_set_space(struct csperf_ring *ring, u64 head, size_t space)
{
	ring->limit = ALIGN_DOWN(head + space - !!space, CSPERF_FRAME_SIZE);
}

/* Appends one frame and returns it to be filled in, or NULL if there is no room. */
void *csperf_ring_push(struct csperf_ring *ring)
{
	void *frame = ring->base + csperf_ring_offset(ring, ring->end);

	if (!csperf_ring_room(ring, ring->end))
		return NULL;
	ring->end += CSPERF_FRAME_SIZE;
	ring->last_gap = CSPERF_GAP_NONE;

	return frame;
}

/* Takes in trace that a device wrote at @pos. Earlier trace must be published. */
void csperf_ring_commit(struct csperf_ring *ring, u64 pos, size_t size)
{
	if (!size)
		return;
	ring->start = pos;
	ring->end = pos + size;
	ring->last_gap = CSPERF_GAP_NONE;
}

/**
 * csperf_ring_gap() - note that trace is missing after what has been written
 * @ring: the ring
 * @cause: why
 *
 * Return: false if this only prolongs the latest gap.
 */
bool csperf_ring_gap(struct csperf_ring *ring, enum csperf_gap cause)
{
	if (ring->last_gap == cause)
		return false;

	if (ring->end == ring->head && !ring->gap_before)
		ring->gap_before = cause;
	else if (!ring->gap_after)
		ring->gap_after = cause;

	/* One record may come to span the gap, so the trace itself must show it. */
	if (ring->overwrite && ring->end && !ring->last_gap)
		csperf_frame_barrier(csperf_ring_push(ring));
	ring->last_gap = cause;

	return true;
}

/*
 * perf takes as a snapshot the (head - previous head) mod size bytes that end
 * at the head, which after a wrap can be next to nothing. So once the trace
 * has run past the anchor, turn the buffer until its newest part begins there,
 * and publish that part anew at a later position. The slack lets further trace
 * be appended for a while, which bounds the work per byte.
 */
static void ring_realign(struct csperf_ring *ring)
{
	size_t keep = ring->size - ring->size / SNAPSHOT_SLACK;

	csperf_frames_rotate(ring->base, ring->size,
			     csperf_ring_offset(ring, ring->end - keep - ring->anchor));
	ring->anchor += ALIGN(ring->end - ring->anchor, ring->size);
	ring->start = ring->anchor;
	ring->end = ring->anchor + keep;
}

/**
 * csperf_ring_pop() - take the oldest thing that the reader does not know yet
 * @ring: the ring
 * @record: the result, all zero if there is nothing
 *
 * Return: whether there was something.
 */
bool csperf_ring_pop(struct csperf_ring *ring, struct csperf_record *record)
{
	*record = (struct csperf_record) {};

	if (ring->gap_before) {
		swap(record->gap, ring->gap_before);
		return true;
	}
	if (ring->end == ring->head) {
		swap(record->gap, ring->gap_after);
		return record->gap != CSPERF_GAP_NONE;
	}

	if (ring->overwrite && ring->end - ring->anchor > ring->size)
		ring_realign(ring);
	record->skip = ring->start - ring->head;
	record->size = ring->end - ring->start;
	csperf_ring_restart(ring, ring->end);

	return true;
}

/* Goes on from @head with nothing unpublished. */
void csperf_ring_restart(struct csperf_ring *ring, u64 head)
{
	ring->head = head;
	ring->start = head;
	ring->end = head;
}
