/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Putting the pieces of all CPUs in the order of their first timestamps.
 *
 * A thread that moves leaves trace on both CPUs, and that of the second may reach
 * the file first. Each CPU has a "lane", in which its pieces wait for as long as
 * another CPU may still deliver earlier trace of one of their threads.
 */
#ifndef CSTRACE_MERGE_H
#define CSTRACE_MERGE_H

#include "input/piece.h"

/* What a lane has still to deliver. */
enum debt {
	DEBT_NONE,
	DEBT_TRACE,		/* some trace, which may be the recording's earliest */
	DEBT_URGENT,		/* trace of a thread that has since run elsewhere */
};

struct merge {
	const struct recording *rec;
	bool sorts;		/* if not, pieces keep the order of the file */
	void (*take)(void *context, const struct piece *piece);
	void *context;

	struct table lanes;
	u64 bytes, held_bytes;
	u64 nr_added, nr_taken;
	u64 origin, newest, lacking_until;
};

void merge_add(void *merge, const struct piece *piece);
void merge_owe(struct merge *merge, s32 cpu, s32 tid, enum debt debt);
void merge_pass_on(struct merge *merge);
void merge_finish(struct merge *merge);

#endif
