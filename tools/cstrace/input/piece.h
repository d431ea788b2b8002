/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The unit of work. An AUX record is a "fragment" of frames. It is split into
 * "pieces": bytes of one CPU that decode on their own. Gaps and HW_ID records
 * are pieces without bytes, so that everything keeps its order.
 */
#ifndef CSTRACE_PIECE_H
#define CSTRACE_PIECE_H

#include "trace/gap.h"
#include "input/recording.h"

#define SYNC_SIZE	12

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
	size_t lookahead;	/* further bytes, which belong to the next piece */
	const struct arrival *arrivals;
	size_t nr_arrivals;
};

/* The offset of the first A-sync packet, or @len. */
static inline size_t find_sync(const u8 *bytes, size_t len)
{
	static const u8 sync[SYNC_SIZE] = { [SYNC_SIZE - 1] = 0x80 };
	const u8 *found = len ? memmem(bytes, len, sync, sizeof(sync)) : NULL;

	return found ? (size_t)(found - bytes) : len;
}

#endif
