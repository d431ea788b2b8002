/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_SINK_AUX_H
#define _CSPERF_SINK_AUX_H

#include <linux/csperf.h>
#include <linux/minmax.h>
#include <linux/spinlock.h>
#include <uapi/linux/csperf.h>

/* Bytes that a decoder passes over: a frame's "ID 0", and unframed trace's Ignore packet. */
#define CSPERF_FRAME_PAD	0x01
#define CSPERF_RAW_PAD		0x70

/**
 * struct csperf_aux - an AUX buffer
 * @base: its memory, from csperf_aux_map()
 * @size: a power of two
 * @overwrite: it holds a snapshot, in which the newest trace replaces the oldest
 * @raw: its trace has no frames
 * @first: where the trace that is not committed begins
 * @fill: where it ends
 * @stop: where the writer has to ask for more room
 * @anchor: snapshot: where the reader is thought to have last looked
 * @swept: snapshot: how many bytes after @anchor the current sweep has passed
 * @sweeping: snapshot: trace has moved since the last commit
 * @stuck: if set and true, a sink that did not stop may yet write at @fence
 * @fence: see @stuck
 * @lock: covers the rest
 * @start: where the committed trace that is not published begins
 * @end: where it ends
 * @limit: the reader has left room up to here
 * @moved: snapshot: all since @anchor has to be published anew
 * @laps: snapshot: how far perf's head is ahead of our positions
 * @gap_before: why trace is missing before @start
 * @gap_after: why trace is missing after @end
 * @last_gap: the cause of the latest gap, if no trace has followed
 *
 * Positions count bytes since the buffer was made, and never wrap. The fields
 * above @lock are the writer's: whichever CPU drains a sink that has trace for
 * the buffer, and if no sink has, the CPU that it traces.
 */
struct csperf_aux {
	void *base;
	size_t size;
	bool overwrite;
	bool raw;

	u64 first;
	u64 fill;
	u64 stop;
	u64 anchor;
	size_t swept;
	bool sweeping;
	const bool *stuck;
	u64 fence;

	raw_spinlock_t lock;
	u64 start;
	u64 end;
	u64 limit;
	bool moved;
	u64 laps;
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

static inline size_t csperf_aux_offset(const struct csperf_aux *aux, u64 pos)
{
	return pos & (aux->size - 1);
}

static inline void *csperf_aux_at(const struct csperf_aux *aux, u64 pos)
{
	return aux->base + csperf_aux_offset(aux, pos);
}

static inline bool csperf_aux_is_fenced(const struct csperf_aux *aux)
{
	return unlikely(aux->stuck) && READ_ONCE(*aux->stuck);
}

/* How many bytes may be written from @pos on. Trace must not overtake a gap. */
static inline size_t csperf_aux_room(const struct csperf_aux *aux, u64 pos)
{
	u64 limit = READ_ONCE(aux->limit);

	if (aux->overwrite)
		return aux->size;
	if (csperf_aux_is_fenced(aux))
		limit = min(limit, aux->fence - CSPERF_FRAME_SIZE);

	return limit > pos && !READ_ONCE(aux->gap_after) ? limit - pos : 0;
}

/* With less room than this, trace would be lost before it was drained. */
static inline size_t csperf_aux_min_room(const struct csperf_aux *aux)
{
	return min_t(size_t, aux->size / 16, SZ_32K);
}

/* With more, it is not worth asking perf what the reader has freed since we last did. */
static inline bool csperf_aux_is_tight(const struct csperf_aux *aux)
{
	return csperf_aux_room(aux, READ_ONCE(aux->fill)) < aux->size / 2;
}

/* Whether no trace has followed the latest gap. */
static inline bool csperf_aux_in_gap(const struct csperf_aux *aux)
{
	return READ_ONCE(aux->last_gap);
}

static inline bool csperf_aux_has_gap(const struct csperf_aux *aux)
{
	return READ_ONCE(aux->gap_before) || READ_ONCE(aux->gap_after);
}

static inline bool csperf_aux_has_trace(const struct csperf_aux *aux)
{
	return READ_ONCE(aux->start) != READ_ONCE(aux->end) || READ_ONCE(aux->moved);
}

static inline bool csperf_aux_has_news(const struct csperf_aux *aux)
{
	return csperf_aux_has_trace(aux) || csperf_aux_has_gap(aux);
}

/* For the writer. Interrupts must be off. */
bool csperf_aux_extend(struct csperf_aux *aux);
void csperf_aux_take(struct csperf_aux *aux, u64 pos, size_t size);
void csperf_aux_fence(struct csperf_aux *aux, u64 pos, size_t size, const bool *stuck);
void csperf_aux_commit(struct csperf_aux *aux);
bool csperf_aux_gap(struct csperf_aux *aux, enum csperf_gap cause);
void csperf_aux_rebase(struct csperf_aux *aux);

/* Appends one frame and returns it to be filled in, or NULL if there is no room. */
static inline void *csperf_aux_push(struct csperf_aux *aux)
{
	if (aux->fill >= aux->stop && !csperf_aux_extend(aux))
		return NULL;
	aux->fill += CSPERF_FRAME_SIZE;

	return csperf_aux_at(aux, aux->fill - CSPERF_FRAME_SIZE);
}

/* For the traced CPU. Interrupts must be off. */
bool csperf_aux_pop(struct csperf_aux *aux, u64 head, size_t space, struct csperf_record *record);

#endif /* _CSPERF_SINK_AUX_H */
