/* SPDX-License-Identifier: GPL-2.0-only */
/* Giving a time to each of a thread's marks, from the timestamps around it. */
#ifndef CSTRACE_PACE_H
#define CSTRACE_PACE_H

#include "report/track.h"

struct pace {
	struct buf waiting;	/* the marks since the last timestamp */
	double time;		/* of that timestamp */
	bool started;
	unsigned int idle_stamps;	/* timestamps since the last instruction */
	double steady_time, steady_count;	/* sums over the intervals without a break */
};

void pace_mark(struct pace *pace, struct track *track, const struct mark *mark);
void pace_arrive(struct pace *pace, struct track *track, u64 time);
void pace_finish(struct pace *pace, struct track *track);

#endif
