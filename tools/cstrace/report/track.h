/* SPDX-License-Identifier: GPL-2.0-only */
/* One thread's row of a timeline: its call stack, written as Chrome trace events. */
#ifndef CSTRACE_TRACK_H
#define CSTRACE_TRACK_H

#include <stdio.h>

#include "flow/follow.h"

/* An event as a timeline keeps it. */
struct mark {
	u64 instructions;	/* since the start of its stretch */
	u64 address;		/* where control went, or the timestamp */
	union {
		struct {
			const struct symbol *symbol;
			u64 return_address;	/* of a call */
		};
		struct gap gap;
	};
	u8 type, kind;
	bool is_call;
};

struct track {
	FILE *out;
	const char *separator;
	s32 pid, tid, cpu;
	double time;
	struct call *stack;
	size_t depth;
	u64 interrupted_at;	/* by an exception that has led nowhere yet, or 0 */
};

void track_open(struct track *track, s32 pid, s32 tid, const char *name);
void track_move(struct track *track, s32 cpu);
void track_mark(struct track *track, const struct mark *mark);
void track_close(struct track *track);

#endif
