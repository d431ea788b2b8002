/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A recording has trace by CPU, but a call stack needs it by thread. A "strand"
 * is all trace of one thread, and a "stretch" a part of it that none of the rest
 * belongs into. Each worker has a "scribe", which notes "marks" of the caller's
 * own kind and where stretches begin among them. The order plays them, each
 * strand's by time, and holds back only a stretch that has come too early.
 *
 * The listener must ask for the pieces @in_order.
 */
#ifndef CSTRACE_FLOW_ORDER_H
#define CSTRACE_FLOW_ORDER_H

#include "flow/decode.h"

struct strand {
	const struct thread *thread;	/* or NULL */
	s32 id;
	void *user;
};

struct stretch {
	struct strand *strand;
	s32 cpu;
	u64 time;		/* its first timestamp, or else the last before it, or 0 */
	bool begins;		/* its marks may come in several calls, and this is the first */
	bool after_loss;	/* some of the strand may be missing here, with no gap told */
};

/* All zeros is ready for use. */
struct scribe {
	struct buf marks;	/* for the caller to add to */

	struct buf heads;
	const struct thread *thread;
	s32 id;
	u64 time;
	bool open, away, timed;
};

bool scribe_turns(struct scribe *scribe, const struct follower *f, const struct event *event);
void scribe_begin(struct scribe *scribe, const struct follower *f, const struct event *event);
void scribe_free(struct scribe *scribe);

/* @play is called by one thread at a time. */
struct order *order_new(void (*play)(void *context, const struct stretch *stretch,
				     const void *marks, size_t len), void *context);
void order_hand_in(struct order *order, struct scribe *scribe, struct worker *worker);
u64 order_origin(const struct order *order);
u64 order_settled(const struct order *order);
void order_finish(struct order *order);
struct strand *order_next(const struct order *order, const struct strand *previous);
void order_free(struct order *order);

#endif
