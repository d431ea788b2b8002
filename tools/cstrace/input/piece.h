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

/* A thread came to the piece's CPU, for the first time or from another one. */
struct arrival {
	u64 moment;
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
	bool starts_blind;	/* trace that was made after @from, and before it, is not in it */
	bool ends_in_gap;
	const struct space *space;	/* if all of its threads see the same memory */
	const struct arrival *arrivals;
	size_t nr_arrivals;
};

#endif
