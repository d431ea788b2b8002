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

#include "flow/locate.h"
#include "flow/memo.h"

#define RETURN_STACK_SIZE	16

struct spot {
	u64 address;		/* 0 if the trace does not tell */
	const struct image *image;	/* NULL if no known code is there */
	const struct symbol *symbol;
	u64 offset;		/* in the image */
};

enum event_type {
	EVENT_HW_ID,
	EVENT_GAP,		/* which puts the @value instructions before it in doubt */
	EVENT_TIME,		/* the timestamp is @value */
	EVENT_END,		/* of a piece of trace */
	/* Only for a listener that asks for the flow: */
	EVENT_BRANCH,		/* of @kind, @from and @to; a call if @value is set */
	EVENT_EXCEPTION,	/* of type @exception, which will return to @value, or @from */
	EVENT_RESUME,		/* at @to, by no traced branch; @value if after untraced code */
	EVENT_EXEC,		/* to @value, unless an earlier piece was interrupted there */
};

/* It lasts only for the call that passes it. */
struct event {
	enum event_type type;
	enum branch_kind kind;
	struct spot from, to;
	u64 value;
	unsigned int exception;
	struct gap gap;
};

struct follower {
	struct block *block;	/* the one at @pc, if it has been looked up */
	u64 pc;
	u64 instructions, cycles;	/* in this piece so far */
	u64 lost_bytes;		/* of this piece, that could not be followed */
	u64 agreed;		/* @instructions when the trace last confirmed the address */
	bool skipped;		/* in this piece, trace went off while user code ran on */
	bool wants_flow;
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
	       !(f->calls_only && from->kind < BRANCH_CALL && to && to->symbol == from->symbol);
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

static inline const char *symbol_name(const struct symbol *symbol)
{
	return symbol ? symbol->name : "[unknown]";
}

static inline const char *object_name(const struct image *image, const struct symbol *symbol)
{
	if (symbol && symbol->module)
		return symbol->module;
	return image ? image->name : "[unknown]";
}

#endif
