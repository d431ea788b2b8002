/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_SINK_AUX_H
#define _CSPERF_SINK_AUX_H

#include <linux/csperf.h>
#include <linux/minmax.h>
#include <linux/spinlock.h>
#include <uapi/linux/csperf.h>

/* A snapshot buffer ends with room for a seal, and the frame of CSPERF_AUX_LAST. */
#define CSPERF_SNAPSHOT_END(aux)	((aux)->size - 2 * CSPERF_FRAME_SIZE)

/* The largest snapshot that the CPU may move to make room. */
#define CSPERF_SNAPSHOT_SMALL		SZ_512K

/* Something to tell the reader. */
struct csperf_record {
	size_t skip;		/* bytes to pass over first; in a snapshot, from its start */
	size_t size;		/* bytes of trace; 0 for a gap */
	u64 count;		/* how many bytes the buffer had taken in at its end */
	enum csperf_gap gap;
	u64 ended;		/* when its trace ended, if CPUs share the sink; or 0 */
	bool deferred;		/* it gets CSPERF_AUX_DEFERRED */
};

/*
 * An AUX buffer. Positions in it never wrap. It has one writer at a time: while its
 * source is joined to a sink, whichever CPU drains that; otherwise the source's CPU.
 */
struct csperf_aux {
	void *base;		/* from csperf_aux_map() */
	size_t size;		/* a power of two */
	bool overwrite;		/* a snapshot, in which the newest trace replaces the oldest */
	bool raw;		/* its trace has no frames */
	size_t older;		/* snapshot: the offset of the end of the trace before the wrap */
	u64 skipped;		/* snapshot: @fill, less the bytes that it has taken in */
	const bool *stuck;	/* if set and true, a sink that did not stop may write to it */
	u64 stuck_at;		/* and trace must end before this */
	const void *window;	/* the latest direct window in it; only ever compared */
	u64 paused;		/* when the window that is being delivered ended, or 0 */

	raw_spinlock_t lock;	/* covers the rest */
	u64 fill;		/* where the committed trace ends */
	u64 ended;		/* @paused, as it was at the latest commit */
	u64 published;		/* how many of the bytes taken in are published */
	u64 limit;		/* the reader has left room up to here */
	struct csperf_record gaps[2];	/* those that are not published yet */
	unsigned int nr_gaps;
	bool deferring;		/* the empty record of CSPERF_AUX_DEFERRED is due */
	bool deferred;		/* it is out, and stands for the next record of trace */
	bool up_to_date;	/* nothing is left to pop, and half the buffer is free */
	enum csperf_gap last_gap;	/* the latest, if the source has not traced since */
};

static inline size_t csperf_aux_offset(const struct csperf_aux *aux, u64 pos)
{
	return pos & (aux->size - 1);
}

static inline void *csperf_aux_at(const struct csperf_aux *aux, u64 pos)
{
	return aux->base + csperf_aux_offset(aux, pos);
}

static inline bool csperf_aux_is_stuck(const struct csperf_aux *aux)
{
	return unlikely(aux->stuck) && READ_ONCE(*aux->stuck);
}

static inline bool csperf_aux_has_trace(const struct csperf_aux *aux)
{
	return READ_ONCE(aux->published) != READ_ONCE(aux->fill) - aux->skipped;
}

/* How many bytes the buffer can take now. It takes none that a third gap could follow. */
static inline size_t csperf_aux_room(const struct csperf_aux *aux)
{
	u64 fill = READ_ONCE(aux->fill);
	u64 limit = aux->overwrite ? fill + CSPERF_SNAPSHOT_END(aux) : READ_ONCE(aux->limit);

	if (csperf_aux_is_stuck(aux))
		limit = min(limit, aux->stuck_at);

	return limit > fill && READ_ONCE(aux->nr_gaps) < ARRAY_SIZE(aux->gaps) ? limit - fill : 0;
}

/* These need interrupts off. All but the last are for the writer. */
size_t csperf_aux_reserve(struct csperf_aux *aux, size_t size);
void csperf_aux_defer(struct csperf_aux *aux);
void csperf_aux_commit(struct csperf_aux *aux, u64 pos, size_t size);
bool csperf_aux_gap(struct csperf_aux *aux, enum csperf_gap cause, size_t skip);
void csperf_snapshot_wrap(struct csperf_aux *aux, size_t size);
unsigned int csperf_snapshot_records(struct csperf_aux *aux, u8 id, struct csperf_record *records);
bool csperf_aux_pop(struct csperf_aux *aux, u64 head, size_t space, struct csperf_record *record);

#endif /* _CSPERF_SINK_AUX_H */
