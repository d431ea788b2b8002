/* SPDX-License-Identifier: GPL-2.0-only */
/* Decoding a recording on all cores, for a command that listens. */
#ifndef CSTRACE_DECODE_H
#define CSTRACE_DECODE_H

#include "flow/packets.h"

struct worker;

/**
 * struct listener - what a command does with the trace
 * @wants_flow: it needs each branch, which is slower
 * @calls_only: but not the branches and jumps that stay within a function
 * @in_order: it puts each thread's trace in order; see flow/order.h
 * @wants_cycles: it needs each cycle count
 * @watched: yet it needs those of code into which this function was inlined; optional
 * @state_size: of the zeroed state that each worker has for it
 * @event: called on all workers at once
 * @flush: called when a worker ends a batch of pieces
 * @glimpse: called each second of a stream for one worker after another, while all rest
 * @finish: called for one worker after another, when all is decoded
 */
struct listener {
	bool wants_flow, calls_only, in_order;
	bool wants_cycles;
	const char *watched;
	size_t state_size;
	void (*event)(struct worker *worker, const struct follower *f, const struct event *event);
	void (*flush)(struct worker *worker);
	void (*glimpse)(struct worker *worker, bool is_last);
	void (*finish)(struct worker *worker);
};

struct worker {
	void *shared, *state;	/* the command's */
	struct follower follower;

	struct pool *pool;
	struct packet_reader reader;
	struct scout *scout;
	pthread_t thread;
	u64 batch;		/* the number of the one in hand, or IDLE */
	bool has_turn;		/* all earlier batches are known to be done */
	struct verdict verdict;
};

void decode(struct recording *rec, unsigned int jobs, const struct listener *listener,
	    void *shared);
void wait_for_turn(struct worker *worker);

#endif
