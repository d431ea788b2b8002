/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Recording many short runs of a program, without perf, which takes too long to start.
 * Our own event stays off, and each child of ours gets a copy that its exec turns on.
 */
#ifndef CSTRACE_RUNS_H
#define CSTRACE_RUNS_H

#include "machine/ring.h"

struct runs {
	struct event_ring ring;
	int cpu;
	u64 inode;		/* of the one file whose code is traced */
	int file;		/* has the run, as "perf record -o -" would write it */
	struct buf head, body, record;
};

int runs_start(struct runs *runs, const char *object);
void runs_collect(struct runs *runs);
bool runs_end_run(struct runs *runs);

#endif
