/* SPDX-License-Identifier: GPL-2.0-only */
/* A function's instructions one by one, each with what the trace says of it. */
#ifndef CSTRACE_LISTING_H
#define CSTRACE_LISTING_H

#include "report/tally.h"

struct insn {
	u64 offset;
	enum branch_kind kind;
	bool indirect;
	bool selected;		/* all are, unless the selected function was inlined here */
	u64 count, taken;
	double cycles;
	const struct tally_jump *jumps;	/* the most taken first */
	size_t nr_jumps;
	const struct source_frame *source;	/* the innermost */
	u64 line_count;
	u64 loop_entries, loop_trips;	/* in all, of the loop that starts here */
};

struct listing {
	const struct function *function;
	u64 instructions;	/* of those that are selected */
	double cycles;
	struct insn *insns;
	size_t nr;
	struct tally_jump *jumps;
};

void listing_make(struct listing *listing, const struct tally_function *tally,
		  const struct selection *selection);
void listing_find_loops(struct listing *listing);
void listing_free(struct listing *listing);

#endif
