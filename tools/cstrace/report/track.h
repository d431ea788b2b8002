/* SPDX-License-Identifier: GPL-2.0-only */
/* One thread's call stack, rebuilt from its trace and shown to a player as it changes. */
#ifndef CSTRACE_TRACK_H
#define CSTRACE_TRACK_H

#include "report/walk.h"

/* The types of an exception packet that reports tell apart. */
enum {
	TAKEN_CALL = 0x2,
	TAKEN_TRAP = 0x3,
	TAKEN_SERROR = 0x4,
	TAKEN_BREAKPOINT = 0x6,
	TAKEN_WATCHPOINT = 0x7,
	TAKEN_ALIGNMENT = 0xa,
	TAKEN_INSN_FAULT = 0xb,
	TAKEN_DATA_FAULT = 0xc,
	TAKEN_IRQ = 0xe,
	TAKEN_FIQ = 0xf,
};

struct place {
	u64 address, offset;
	const struct image *image;
	const struct symbol *symbol;
};

/* An event as it is kept until its turn. @count instructions ran before it. */
struct mark {
	u8 type, kind, exception;
	bool is_call;
	bool after_break;	/* a resumption after the trace was off, or another thread's */
	bool selected;
	u64 count;
	union {
		struct {
			struct place to;	/* or where an exception will return */
			u64 from;		/* the address of a branch */
		};
		struct gap gap;
		u64 time;
	};
};

struct frame {
	const struct image *image;
	const struct symbol *symbol;
	u64 return_address;	/* 0 if the call was not seen */
	struct place site;	/* of the call or the exception, in the frame below */
	double start;		/* when the player was shown it */
	u32 node;		/* the player's own */
	u8 exception;
	bool is_handler;	/* of that exception, or of a signal after it */
	bool is_tail;		/* reached by a jump: the frame below returns with it */
	bool binds;		/* the dynamic linker, finding a function at its first call */
	bool whole;		/* shown from its call and, on leaving, up to its return */
};

struct track {
	const struct player *player;
	const struct selection *selection;
	const struct clock *clock;
	void *shared, *state;	/* the player's */
	s32 pid, tid, cpu;
	const char *name;
	u64 origin;		/* the recording's first time */
	double time;		/* since then */
	struct place here;	/* after the last mark; in step only if the player wants runs */

	struct frame *stack;
	size_t depth;
	size_t hidden;		/* so many frames, from the bottom, are not shown */
	bool selected;
	double last_active;
	struct place interrupted;	/* by an exception that has led nowhere yet, if not at 0 */
	u8 exception;
	s32 told_cpu;
};

/**
 * struct player - what a report does with each thread's calls; every function is optional
 * @classic: as the JSON timeline has always been: a tail call takes its caller's
 *	place, unnamed code is one function, and time away has no frame
 * @in_ticks: its times are the timestamps as they are, even if their rate is known
 * @wants_runs: it needs a mark for every branch
 * @quiet: another pass tells of the losses
 * @state_size: of the zeroed state that each track has for it
 * @start: called once, before all others, with the clock that the tracks will have
 * @open: a thread is met
 * @enter: a frame is put on the stack, or comes into the selection
 * @leave: the reverse
 * @run: instructions ran from &track.here, in the frame on top, which is shown
 * @note: something happened that is no call; @detail may be NULL
 * @mark: a selected mark is about to change the stack
 * @close: the thread's trace is over, and all its frames have been left
 *
 * Selecting code shows its calls, each with all that it called.
 */
struct player {
	bool classic, in_ticks, wants_runs, quiet;
	size_t state_size;
	void (*start)(void *shared, const struct clock *clock);
	void (*open)(struct track *track);
	void (*enter)(struct track *track, struct frame *frame);
	void (*leave)(struct track *track, struct frame *frame);
	void (*run)(struct track *track, u64 count);
	void (*note)(struct track *track, const char *name, const char *detail);
	void (*mark)(struct track *track, const struct mark *mark);
	void (*close)(struct track *track);
};

void track_mark(struct track *track, const struct mark *mark, double time);
void track_forget(struct track *track);
void track_close(struct track *track);

/* Whether the frame below @frame, which called it, is shown. */
static inline bool has_caller(const struct track *track, const struct frame *frame)
{
	return frame > track->stack + track->hidden;
}

#endif
