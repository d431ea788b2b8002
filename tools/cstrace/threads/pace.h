/* SPDX-License-Identifier: GPL-2.0-only */
/* Giving a time to each of a thread's marks, from the timestamps around it. */
#ifndef CSTRACE_PACE_H
#define CSTRACE_PACE_H

#include "threads/mark.h"

/* An "interval" is the marks up to the next timestamp. All zeros is ready for use. */
struct pace {
	size_t left;		/* marks of the interval that have no time yet */
	double since, until;	/* the timestamps around it */
	double time;		/* of the last mark */
	double rate, pause;	/* the time of each instruction, and of each break */
	size_t searched;	/* marks in which no timestamp was found */
	u64 searched_count;	/* their instructions */
	size_t stalled;		/* those up to the last that repeated the timestamp before */
	size_t pausing;		/* the breaks among so many last marks get the pause */
	bool started;
	unsigned int idle_stamps;	/* timestamps since the last instruction */
	double steady_time, steady_count;	/* sums over the intervals without a break */
	double loose_time, loose_count;		/* likewise, if one may hide at their edge */
};

bool pace_plan(struct pace *pace, const struct marks *marks, u64 origin);

/* Whether the thread may have been away just before @mark. */
static inline bool is_break(const struct mark *mark)
{
	return mark->type == EVENT_RESUME &&
	       (mark->after_break || !is_kernel_address(mark->to.address));
}

/* The time at which the instructions of the interval's next mark end. */
static inline double pace_run(struct pace *pace, const struct mark *mark)
{
	pace->time += pace->rate * mark->count;
	return pace->time < pace->until ? pace->time : pace->until;
}

/* Then, the time of its event. */
static inline double pace_pass(struct pace *pace, const struct mark *mark)
{
	if (is_break(mark) && pace->left <= pace->pausing)
		pace->time += pace->pause;
	if (!--pace->left || pace->time > pace->until)
		pace->time = pace->until;
	return pace->time;
}

#endif
