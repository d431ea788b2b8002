/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decoding for a report: the engine's events, each with the instructions that
 * led up to it and whether the user has selected them. Losses are told at the end.
 */
#ifndef CSTRACE_WALK_H
#define CSTRACE_WALK_H

#include "flow/decode.h"
#include "report/command.h"

enum walk_detail {
	WALK_COUNTS,	/* no flow: only the blocks' counters */
	WALK_CALLS,	/* no branches within a function; code without a name has no symbol */
	WALK_BRANCHES,	/* every taken branch, as the engine tells it */
	/*
	 * Likewise, but a step's instructions lie in a row and in one function,
	 * which may be a stand-in. Running on into the next is a branch of BRANCH_NONE.
	 */
	WALK_RUNS,
};

/* @count instructions ran from @start, and then came @event. */
struct walk_step {
	const struct follower *follower;
	const struct event *event;
	struct spot start;	/* for WALK_RUNS */
	u64 count;
	u64 timestamp;		/* the last one before them in their piece, or 0 */
	bool thread_selected;
	bool selected;		/* by thread, CPU and time; code is left to the report */
};

/**
 * struct walker - like a listener
 * @detail: how much it needs to see
 * @quiet: another pass tells of the losses
 * @state_size: of the zeroed state that each worker has for it
 * @step: called on all workers at once; optional
 * @flush: called when a worker ends a batch of pieces; optional
 * @finish: called for one worker after another, when all is decoded
 */
struct walker {
	enum walk_detail detail;
	bool quiet;
	size_t state_size;
	void (*step)(struct worker *worker, const struct walk_step *step);
	void (*flush)(struct worker *worker);
	void (*finish)(struct worker *worker);
};

void walk(struct recording *rec, const struct options *options, const struct walker *walker,
	  void *shared);

/* The spot that lies @count instructions further on, with the same symbol. */
static inline struct spot spot_after(struct spot spot, u64 count)
{
	spot.address += count * INSN_SIZE;
	spot.offset += count * INSN_SIZE;
	return spot;
}

#endif
