/* SPDX-License-Identifier: GPL-2.0-only */
/* Passing on each step of a recording once all that explains it has been read. */
#ifndef CSTRACE_FEED_H
#define CSTRACE_FEED_H

#include "input/recording.h"
#include "perfdata/order.h"

/**
 * struct eater - who takes the steps
 * @take: the next one in time
 * @rest: a stream has no more for now. If @fully, return only when no trace is being
 *	decoded, as the recording's tasks are about to change.
 * @context: for both
 */
struct eater {
	void (*take)(void *context, const struct step *step);
	void (*rest)(void *context, bool fully);
	void *context;
};

u64 feed(struct recording *rec, const struct eater *eater);

#endif
