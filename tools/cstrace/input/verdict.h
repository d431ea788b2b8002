/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How much of what ran a recording shows. The decoder finds it out, and every
 * report is told. Each decides what it needs: a profile can do with samples, and
 * coverage cannot.
 */
#ifndef CSTRACE_VERDICT_H
#define CSTRACE_VERDICT_H

#include "table.h"
#include "trace/gap.h"

/* From best to worst. */
enum verdict_kind {
	VERDICT_WHOLE,
	VERDICT_SAMPLED,	/* even windows from all of the run */
	VERDICT_PARTIAL,	/* what is shown ran, and more did */
	VERDICT_DOUBTFUL,	/* some of what is shown may not have run */
};

#define WHY_STROBED		BIT(0)
#define WHY_FILTERED		BIT(1)
#define WHY_SOME_CPUS		BIT(2)
#define WHY_SNAPSHOT		BIT(3)	/* which is whole if it lacks nothing else */
#define WHY_OUTRAN		BIT(4)	/* trace was made after the last snapshot */
#define WHY_EMPTY		BIT(5)
#define WHY_UNTRACED_THREADS	BIT(6)
#define WHY_GAPS		BIT(7)
#define WHY_MISFIT		BIT(8)	/* the code is not that which made the trace */
#define WHY_PATCHED		BIT(9)	/* it was seen to differ from its file */
#define WHY_ESCAPED		BIT(10)	/* the untraced threads began while perf attached */

/* All zeros is whole. */
struct verdict {
	u64 reasons;
	u64 causes;		/* a bit for each enum gap_cause */
	u64 bytes, lost_bytes, gaps, untraced_threads;
	u64 instructions, doubted_instructions;
	const char *patched;	/* that file */
	struct table missing;	/* a gap for each piece of code that is not at hand */
};

enum verdict_kind verdict_kind(const struct verdict *verdict);
bool verdict_has_loss(const struct verdict *verdict);
const char *verdict_word(const struct verdict *verdict);
char *verdict_why(const struct verdict *verdict);
void verdict_tell(const struct verdict *verdict);

void verdict_add_gap(struct verdict *verdict, const struct gap *gap);
void verdict_add(struct verdict *sum, const struct verdict *part);
void verdict_free(struct verdict *verdict);

#endif
