/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Following a program through its code, by the elements of its trace.
 *
 * Every block counts how often it ran and was called, which is all that a
 * profile needs. The rest goes to a listener as events.
 */
#ifndef CSTRACE_FOLLOW_H
#define CSTRACE_FOLLOW_H

#include "program/code.h"
#include "flow/locate.h"

#define RETURN_STACK_SIZE	16

struct spot {
	u64 address;		/* 0 if the trace does not tell */
	const struct image *image;
	const struct symbol *symbol;
	u64 into;		/* bytes from the symbol's start */
};

enum event_type {
	EVENT_HW_ID,
	EVENT_GAP,
	EVENT_TIME,		/* the timestamp is @value */
	EVENT_END,		/* of a piece of trace */
	/* Only for a listener that asks for the flow: */
	EVENT_BRANCH,		/* of @kind, @from and @to; a call if @value is set */
	EVENT_EXCEPTION,	/* which will return to @value */
	EVENT_RESUME,		/* at @to, by no branch that was traced */
	EVENT_EXEC,
};

struct event {
	enum event_type type;
	enum branch_kind kind;
	struct spot from, to;
	u64 value;
	struct gap gap;
};

struct follower {
	struct block *block;	/* the one at @pc, if it has been looked up */
	u64 pc;
	u64 instructions, cycles;	/* in this piece so far */
	bool wants_flow;
	bool has_pc, has_context, is_64bit, wfx;
	bool away;		/* the next address is not reached by a traced branch */
	bool broken;		/* the rest is useless up to the next sync */
	struct gap told;	/* if nothing has been followed since */

	/* An indirect branch that waits for its target. */
	const struct block *branch;
	u64 branch_pc;

	u64 returns[RETURN_STACK_SIZE];
	unsigned int top, depth;

	const struct piece *piece;
	const struct mapping *mapping;
	struct locator locator;
	struct code code;
	void (*listen)(void *listener, const struct follower *follower, const struct event *event);
	void *listener;
};

void follow_start(struct follower *f, const struct piece *piece);
void follow_tell(struct follower *f, const struct event *event);
void follow_gap(struct follower *f, struct gap gap);
void follow_restart(struct follower *f);
void follow_sync(struct follower *f);
void follow_trace_on(struct follower *f);
void follow_context(struct follower *f, bool is_64bit, s32 tid);
void follow_address(struct follower *f, u64 address);
void follow_atoms(struct follower *f, u32 atoms, unsigned int count);
void follow_exception(struct follower *f, bool is_call, u64 address);
void follow_stop(struct follower *f);
void follower_free(struct follower *f);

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
