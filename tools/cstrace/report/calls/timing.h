/* SPDX-License-Identifier: GPL-2.0-only */
/* The durations of the selected function's calls, in memory that does not grow with them. */
#ifndef CSTRACE_TIMING_H
#define CSTRACE_TIMING_H

#include "report/calltree.h"

#define CALL_NODE	1	/* in a call's tree, the first after the root */

struct timed_call {
	double duration;
	double away[NR_AWAYS];	/* the parts of it in which its code did not run */
	u64 start;
	s32 tid;
	bool doubted;
	struct calltree tree;
};

/* How many calls took each duration, to within a ten-thousandth. */
struct spread {
	struct table bins;
	double worst;
};

struct timing {
	u64 nr, cut, recursive, doubted;
	struct spread all, running;	/* the latter is without the time away */
	bool has_away;
	struct timed_call *slowest;	/* slowest first */
	size_t nr_slowest, max_slowest;
	struct table examples;		/* a call of each duration, to within a few percent */
};

void timing_collect(struct timing *timing, struct decoder *decoder);
double spread_median(const struct spread *spread, u64 nr);
const struct timed_call *timing_example(const struct timing *timing, double duration);
void timing_free(struct timing *timing);

#endif
