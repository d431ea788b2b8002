/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A file has trace by CPU, but a call stack needs it by thread. A "stretch" is
 * trace of one thread that no other trace of that thread belongs into. A survey
 * decodes the recording once just to find them all, and their order in time.
 */
#ifndef CSTRACE_STRETCH_H
#define CSTRACE_STRETCH_H

#include "report/walk.h"

#define NO_THREAD	0x40000000	/* plus the CPU: the row for idle and unknown threads */

/* Finds where stretches begin, in the same places for any detail of flow. */
struct stretch_cutter {
	bool open, away;
	s32 row;
};

struct stretch {
	s32 row, cpu;
	u64 piece;
	size_t number;		/* in the order of the file */
	u64 time;		/* its first timestamp, or else the last before it, or 0 */
	struct stretch *next;	/* of its row, in time */
	bool is_first, overwritten;

	/* For a replay: its marks, if they have come before their turn. */
	bool complete;
	struct buf held;
};

struct survey {
	struct stretch *stretches;	/* in the order of the file */
	size_t nr;
	u64 origin;		/* the first timestamp, or 0 if there is none */
	u64 horizon;		/* up to then, a snapshot lacks some CPU's trace */
};

bool stretch_begins(struct stretch_cutter *cutter, const struct walk_step *step);
void survey_stretches(struct survey *survey, struct recording *rec, const struct options *options,
		      bool quiet);

#endif
