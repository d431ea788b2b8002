/* SPDX-License-Identifier: GPL-2.0-only */
/* The reasons for which trace can be missing. */
#ifndef CSTRACE_GAP_H
#define CSTRACE_GAP_H

#include "util.h"

enum gap_cause {
	GAP_NONE,
	/* Told by the kernel. */
	GAP_FULL,
	GAP_OVERRUN,
	GAP_NO_PATH,
	GAP_NO_ID,
	GAP_FAULT,
	GAP_REMOVED,
	GAP_BUSY,
	GAP_PARTIAL,
	GAP_RECORDS_LOST,
	/* Found in the file. */
	GAP_TRUNCATED,
	GAP_OVERWRITTEN,
	GAP_UNKNOWN_ID,
	/* Found in the trace. */
	GAP_NO_SYNC,
	GAP_OVERFLOW,
	GAP_DECODE,
	/* Conditions that last, and are met over and over. */
	GAP_FIRST_LASTING,
	GAP_IMAGE = GAP_FIRST_LASTING,
	GAP_AMBIGUOUS,
	GAP_UNKNOWN_THREAD,
	GAP_UNSUPPORTED,
	NR_GAP_CAUSES
};

struct gap {
	enum gap_cause cause;
	const char *detail;	/* lasts as long as the recording; NULL for the usual words */
};

enum gap_cause gap_from_aux_flags(u64 flags);
const char *gap_name(const struct gap *gap);
const char *gap_detail(const struct gap *gap);

#endif
