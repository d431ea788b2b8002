/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A tracer that speculates sends elements before it knows that they ran, and
 * commits or cancels them later. They wait here, with all that comes after them.
 *
 * An atom, an exception with its address, a source address and a Q each count
 * as one element, and on some tracers so does the start of a transaction.
 */
#ifndef CSTRACE_SPECULATION_H
#define CSTRACE_SPECULATION_H

#include "trace/packet.h"

struct speculation {
	const struct tracer *tracer;
	struct packet *queue;	/* from @oldest to @end; atoms are queued singly */
	size_t oldest, end;
	u64 unseen;		/* elements from before the first sync, older than the queue */
	u64 depth;		/* unresolved elements, those included */
	void (*take)(void *context, const struct packet *packet);
	void *context;
};

void speculation_start(struct speculation *s, const struct tracer *tracer, u64 unseen);
bool speculation_add(struct speculation *s, const struct packet *packet);
void speculation_discard(struct speculation *s);
void speculation_free(struct speculation *s);

#endif
