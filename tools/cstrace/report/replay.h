/* SPDX-License-Identifier: GPL-2.0-only */
/* Playing each thread's trace in order, on a track of its own. */
#ifndef CSTRACE_REPLAY_H
#define CSTRACE_REPLAY_H

#include "report/track.h"

/* The player is called by one thread at a time. Its tracks end in the order of their IDs. */
void replay(struct recording *rec, const struct options *options, const struct player *player,
	    void *shared);

#endif
