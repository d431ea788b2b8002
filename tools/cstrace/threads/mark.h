/* SPDX-License-Identifier: GPL-2.0-only */
/* An event as it is kept until its turn comes. */
#ifndef CSTRACE_MARK_H
#define CSTRACE_MARK_H

#include "decoder.h"

/* A type beside those of events: what follows is from @cpu, and starts at @time. */
#define MARK_ARRIVAL	0xff

/* @count instructions ran before it. */
struct mark {
	u8 type;
	u8 kind;		/* of a branch, or the type of an exception */
	bool selected : 1;
	bool stays : 1;		/* a jump within a function */
	union {
		bool indirect;		/* a jump */
		bool after_break;	/* a resumption: the trace was off, or another thread's */
		bool after_loss;	/* an arrival: some of the thread's trace may be missing */
	};
	u32 count;
	union {
		struct {
			struct spot to;		/* or where an exception will return */
			u64 from;		/* the address of a branch */
		};
		struct gap gap;
		double cycle_rate;	/* of each instruction from here on */
		struct {
			u64 time;
			s32 cpu;
		};
	};
};

/* The marks of a thread that are at hand and not yet played. */
struct marks {
	const struct mark *next, *end;
	bool final;		/* there is no waiting for more */
};

#endif
