/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Following a program through its code, by the elements of its trace.
 *
 * Every block counts how often it ran and was called, which is all that a
 * profile needs. The rest goes to a listener as events. Between two events of
 * the flow, code runs in a straight line.
 */
#ifndef CSTRACE_FOLLOW_H
#define CSTRACE_FOLLOW_H

#include "decoder.h"
#include "flow/locate.h"
#include "flow/memo.h"

#define RETURN_STACK_SIZE	16

struct worker;

struct follower {
	struct block *block;	/* the one at @pc, if it has been looked up */
	u64 pc;
	u64 instructions, cycles;	/* in this piece so far */
	u64 lost_bytes;		/* of this piece, that could not be followed */
	u64 agreed;		/* @instructions when the trace last confirmed the address */
	bool skipping;		/* in this piece, trace went off while user code ran on */
	bool skipped;		/* and it came on again */
	bool wants_flow, wants_cycles;
	bool calls_only;	/* but not the branches and jumps within a function */
	bool has_pc, has_context, is_64bit;
	bool away;		/* the next address is not reached by a traced branch */
	bool excepted;		/* nothing has run since an exception */
	bool unseen;		/* code has run with the trace off */
	bool strayed;		/* an address came that the code does not lead to */
	bool broken;		/* the rest is useless up to the next sync */
	unsigned int view_flags;
	struct gap told;	/* if nothing has been followed since */

	/* An indirect branch that waits for its target. */
	const struct block *branch;
	u64 branch_pc;

	u64 returns[RETURN_STACK_SIZE];
	unsigned int top, depth;

	const struct piece *piece;
	struct locator locator;
	struct code code;
	struct memo memo;
	struct event branch_event;
	void (*listen)(void *listener, const struct follower *follower, const struct event *event);
	/* In its place for a taken branch, as nearly all events are. */
	void (*take_branch)(struct worker *listener, const struct follower *follower,
			    const struct event *event);
	void *listener;
};

void follow_start(struct follower *f, const struct piece *piece);
void follow_tell(struct follower *f, const struct event *event);
void follow_gap(struct follower *f, struct gap gap);
void follow_restart(struct follower *f);
void follow_trace_on(struct follower *f);
void follow_trace_off(struct follower *f);
void follow_context(struct follower *f, bool is_64bit, s32 tid);
void follow_address(struct follower *f, u64 address);
void follow_atoms(struct follower *f, struct atoms atoms);
void follow_source(struct follower *f, u64 address);
void follow_exception(struct follower *f, unsigned int type, u64 address);
void follow_stop(struct follower *f);
void follower_free(struct follower *f);

struct block *follower_look_up(struct follower *f, u64 address, struct gap *gap);

/* Whether the listener is told when @from is taken to @to. */
static inline bool follower_tells(const struct follower *f, const struct block *from,
				  const struct block *to)
{
	return f->wants_flow &&
	       !(f->calls_only && from->kind < BRANCH_CALL && to && to->symbol == from->symbol &&
		 !from->is_watched);
}

/* Likewise when @from runs on into @to, which is a branch of BRANCH_NONE. */
static inline bool follower_tells_run_on(const struct follower *f, const struct block *from,
					 const struct block *to)
{
	return f->wants_flow && to && to->symbol != from->symbol;
}

static inline s32 follower_tid(const struct follower *f)
{
	return f->locator.visit->tid;
}

#endif
