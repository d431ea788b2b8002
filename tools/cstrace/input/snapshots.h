/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Our drivers let a snapshot buffer wrap in place, and describe it anew at each
 * stop of the event; see <linux/csperf.h>. This turns perf's blocks, which are in
 * the buffer's order and may overlap, back into copies of one long run of bytes.
 */
#ifndef CSTRACE_SNAPSHOTS_H
#define CSTRACE_SNAPSHOTS_H

#include <linux/csperf.h>

#include "input/copies.h"

struct snapshots {
	struct table rings;
	struct copies unrolled;	/* by the count of bytes that their ring had taken in */
	bool cramped;		/* a block was smaller than its buffer */
};

void snapshots_note_record(struct snapshots *snapshots, s32 ring, u64 end, u64 size, u64 flags);
void snapshots_note_block(struct snapshots *snapshots, const struct aux_copy *block);
void snapshots_free(struct snapshots *snapshots);

/* The count at the end of a record that has CSPERF_AUX_COUNTED. */
static inline u64 snapshot_count(u64 flags)
{
	return (flags >> CSPERF_AUX_COUNT_SHIFT) * 16;
}

#endif
