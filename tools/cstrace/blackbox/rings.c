// SPDX-License-Identifier: GPL-2.0-only
/*
 * Putting a ring's trace in order.
 *
 * After a hang nobody has noted where the newest trace ends. Old bytes read like a
 * sequel of it, so only a sync can be trusted, as a whole timestamp follows each. What
 * lies between the newest sync and the second oldest is left out.
 */
#include <stdlib.h>

#include "blackbox/region.h"
#include "trace/frames.h"
#include "trace/packet.h"

#define STEP		256	/* bytes of frames that are taken apart at a time */
#define STAMP_REACH	512	/* from a sync to its timestamp */
#define LEAST_BLANK	1024	/* zeros at the end of a ring that has never wrapped */

/* What a TRBE may write past its limit at a wrap, and not at its base. */
#define OVERSHOOT	256

struct sync {
	u64 offset;		/* in the ring; all trace before it is older */
	u64 timestamp;
	size_t at;		/* in its stream */
	unsigned int id;
};

struct syncs {
	struct sync *list;
	size_t nr;
};

/* Note those that end in the bytes from @from on. */
static void find_syncs(struct syncs *syncs, const struct buf *stream, size_t from, unsigned int id,
		       u64 offset)
{
	size_t at = from < SYNC_SIZE ? 0 : from - SYNC_SIZE + 1;

	for (;; at += SYNC_SIZE) {
		at += find_sync(stream->data + at, stream->len - at);
		if (at == stream->len)
			return;
		*APPEND(syncs->list, syncs->nr) =
			(struct sync){ .offset = id == ID_RAW ? at : offset, .at = at, .id = id };
	}
}

static void find_framed_syncs(struct syncs *syncs, struct deframer *deframer, const u8 *bytes,
			      size_t size)
{
	size_t searched[NR_TRACE_IDS] = {};

	for (size_t offset = 0; offset + STEP <= size; offset += STEP) {
		deframe(deframer, bytes + offset, STEP);
		for (unsigned int i = 0; i < deframer->nr_streams; i++) {
			unsigned int id = deframer->order[i];

			if (!id_is_source(id))
				continue;
			find_syncs(syncs, &deframer->streams[id], searched[id], id, offset);
			searched[id] = deframer->streams[id].len;
		}
	}
}

static u64 timestamp_of(const struct box *box, u32 ring, const struct sync *sync,
			const struct buf *stream)
{
	for (u32 i = 0; i < box->header->nr_entries; i++) {
		const struct csperf_box_cpu *cpu = &box->header->entries[i].cpu;
		const struct csperf_tracer_regs *regs = &cpu->regs;
		const struct tracer tracer = {
			.configr = regs->configr,
			.idr0 = regs->idr0,
			.idr1 = regs->idr1,
			.idr2 = regs->idr2,
			.idr8 = regs->idr8,
			.devarch = regs->devarch,
		};

		if (box_feeds(box, i, ring) && (sync->id == ID_RAW || sync->id == cpu->trace_id))
			return first_timestamp(&tracer, stream->data + sync->at,
					       min_u64(stream->len - sync->at, STAMP_REACH));
	}
	return 0;
}

/* Those that have a timestamp, by their offset. */
static struct syncs read_syncs(const struct box *box, u32 index)
{
	const struct csperf_box_ring *ring = &box->header->entries[index].ring;
	const struct buf raw = { .data = (u8 *)box->bytes + ring->offset, .len = ring->size };
	struct deframer deframer = { .id = ID_NONE };
	struct syncs syncs = {};
	size_t kept = 0;

	if (ring->flags & CSPERF_BOX_RAW)
		find_syncs(&syncs, &raw, 0, ID_RAW, 0);
	else
		find_framed_syncs(&syncs, &deframer, raw.data, raw.len);
	for (struct sync *sync = syncs.list; sync < syncs.list + syncs.nr; sync++) {
		sync->timestamp = timestamp_of(box, index, sync, sync->id == ID_RAW ? &raw :
					       &deframer.streams[sync->id]);
		if (sync->timestamp)
			syncs.list[kept++] = *sync;
	}
	syncs.nr = kept;
	deframer_free(&deframer);
	return syncs;
}

/* The offset after the last byte that is not zero. */
static size_t written(const u8 *bytes, size_t size)
{
	while (size && !bytes[size - 1])
		size--;
	return size;
}

/* Where the trace of a ring that was not stopped begins, and how long it is. */
static struct extent find_seam(const struct box *box, u32 index)
{
	const struct csperf_box_ring *ring = &box->header->entries[index].ring;
	size_t end = written(box->bytes + ring->offset, ring->size), oldest = 0, newest = 0;
	struct syncs syncs = read_syncs(box, index);
	struct extent trace = {};

	for (size_t i = 1; i < syncs.nr; i++) {
		if (syncs.list[i].timestamp < syncs.list[oldest].timestamp)
			oldest = i;
		if (syncs.list[i].timestamp >= syncs.list[newest].timestamp)
			newest = i;
	}
	if (end + LEAST_BLANK <= ring->size && (!syncs.nr || oldest <= newest)) {
		trace.size = ring->flags & CSPERF_BOX_RAW ? end :
			     (end + FRAME_SIZE - 1) / FRAME_SIZE * FRAME_SIZE;
	} else if (syncs.nr > 2) {
		trace.offset = syncs.list[(oldest + 1) % syncs.nr].offset;
		trace.size = (syncs.list[newest].offset + ring->size - trace.offset) % ring->size;
	}
	free(syncs.list);
	return trace;
}

/* The caller frees the parts. */
struct box_trace box_unroll(const struct box *box, u32 index)
{
	const struct csperf_box_ring *ring = &box->header->entries[index].ring;
	const u8 *bytes = box->bytes + ring->offset;
	struct extent trace = { .size = ring->next };
	struct box_trace unrolled = {};
	u64 first, skip;

	if (!ring->size || (ring->flags & CSPERF_BOX_FAILED))
		return unrolled;
	if (!(ring->flags & CSPERF_BOX_STOPPED))
		trace = find_seam(box, index);
	else if (ring->flags & CSPERF_BOX_WRAPPED)
		trace = (struct extent){ ring->next, ring->size };

	first = min_u64(trace.size, ring->size - trace.offset);
	buf_add(unrolled.parts, bytes + trace.offset, first);
	skip = written(bytes + ring->size, ring->room - ring->size) ? OVERSHOOT : 0;
	if (trace.size - first > skip)
		buf_add(&unrolled.parts[!!skip], bytes + skip, trace.size - first - skip);
	return unrolled;
}
