/* SPDX-License-Identifier: GPL-2.0-only */
/* Which thread a piece of trace is in, and which code lies at an address. */
#ifndef CSTRACE_LOCATE_H
#define CSTRACE_LOCATE_H

#include "decoder.h"
#include "input/piece.h"

#define NR_RECENT	8
#define ANY_SYSCALL	(-1)
#define NO_SYSCALL	(-2)

/* One thread's progress through the piece. */
struct visit {
	s32 tid;
	const struct thread *thread;
	const struct space *space;
	u64 from;		/* it is at least this late */
	size_t next_arrival;
	u64 left_at;		/* where it last left or entered user space, or 0 */
	bool in_exec;
	bool comes_back;	/* after a stay on another CPU */
};

/* A contested mapping that the trace has been in. */
struct claim {
	const struct space *space;
	const struct mapping *mapping;
	u64 mmaps;		/* the count when it was last there */
};

/* A range of addresses with one answer: part of an image, or else a gap. */
struct region {
	u64 start, end, bias;
	const struct image *image;
	struct gap gap;
	const struct view *view;	/* for the caller to fill in */
};

struct locator {
	struct recording *rec;
	const struct piece *piece;
	struct visit *visits, *visit;
	size_t nr_visits;
	bool named;		/* the trace tells its threads itself */

	/* In this piece so far: */
	u64 mmaps;		/* system calls that may have mapped code */
	bool mapped_by_hand;	/* one of them was not the dynamic loader's */
	bool blind;		/* code has run that was not followed */
	struct claim *claims;
	size_t nr_claims;

	/* An address has one answer for as long as the scope has one value, in any piece. */
	u64 scope, nr_passing_scopes;
	struct region recent[NR_RECENT], scratch;
	unsigned int next_recent;
};

void locator_start(struct locator *locator, const struct piece *piece);
void locator_name(struct locator *locator, s32 tid);
void locator_leave_user(struct locator *locator, u64 address, int syscall,
			const struct image *caller);
bool locator_enter_user(struct locator *locator, u64 address);
void locator_lose_sight(struct locator *locator);
struct region *locator_find(struct locator *locator, u64 address);
void locator_free(struct locator *locator);

#endif
