/* SPDX-License-Identifier: GPL-2.0-only */
/* How often each instruction of the selected functions ran, and where their branches went. */
#ifndef CSTRACE_TALLY_H
#define CSTRACE_TALLY_H

#include "report/command.h"

/* Instructions in a row. */
struct tally_run {
	u64 offset, length, count;
	double cycles;		/* of each of them, over all of those times */
};

struct tally_jump {
	u64 from;		/* an offset */
	const struct function *target;	/* NULL if the trace does not tell */
	u64 to;			/* from its start */
	u64 count;
};

struct tally_function {
	const struct function *function;
	u64 instructions;
	double cycles;
	struct table runs, jumps;
};

/* @tally gets a struct tally_function under each function's number. */
void tally_recording(struct table *tally, struct decoder *decoder,
		     const struct selection *selection);
void tally_free(struct table *tally);

#endif
