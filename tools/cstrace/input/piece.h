/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The unit of work. An AUX record is a "fragment" of trace. It is split into
 * "pieces": bytes of one CPU that decode on their own. Gaps and HW_ID records
 * are pieces without bytes, so that everything keeps its order.
 */
#ifndef CSTRACE_PIECE_H
#define CSTRACE_PIECE_H

#include "trace/gap.h"
#include "input/recording.h"

#define NO_HORIZON	(~0ULL)
#define NOT_LEFT	(~0ULL)

/* A thread came to the piece's CPU, for the first time or from another one. */
struct arrival {
	u64 moment, left;	/* when it came, and when it last left */
	s32 tid;
};

struct piece {
	enum { PIECE_TRACE, PIECE_GAP, PIECE_HW_ID } type;
	u64 number;
	u64 offset;		/* of the fragment or the record, in the file */
	struct source source;
	s32 tid;		/* unless the trace names another; -1 if unknown */
	u64 from, to;		/* moments between which the trace was made */
	struct gap gap;		/* for trace: what bytes before the first sync are */
	const struct tracer *tracer;
	const u8 *bytes;
	size_t len;
	/*
	 * A long stream is cut at a sync. Both pieces read its sequence: the first
	 * as its @lookahead, which follows @len, and the second as its @lead.
	 */
	size_t lookahead, lead;
	/*
	 * If the second needs to know what the first has found, the first puts that into
	 * its @legacy. The same buffer is the second's @heritage, for it to free.
	 */
	struct buf *legacy, *heritage;
	bool starts_blind;	/* trace that was made after @from, and before it, is not at hand */
	u64 lost_at;		/* the moment of the last loss on any CPU, or 0 */
	bool ends_in_gap;
	const struct space *space;	/* if all of its threads see the same memory */
	const struct arrival *arrivals;
	size_t nr_arrivals;

	/* For a listener that wants the pieces in order. The times are timestamps. */
	bool is_echo;		/* of a gap that was told before, for a thread that it affects */
	u64 time, origin;	/* at which it starts, and at which the first piece did */
	u64 horizon;		/* no later piece has earlier trace of a thread met so far */
	u64 settled;		/* nor of any thread */
	u64 lacking_until;	/* a snapshot lacks some CPU's trace up to then */
};

#endif
