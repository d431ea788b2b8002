/* SPDX-License-Identifier: GPL-2.0-only */
/* Each run of instructions, counted at the stack of calls that led to it. */
#ifndef CSTRACE_SITES_H
#define CSTRACE_SITES_H

#include "report/command.h"

/* A call, with all the calls below it. The root is a NULL pointer. */
struct site {
	const struct site *parent;
	u32 number, depth;	/* both from 1; a parent has the lower number */
	bool repeats;		/* as for a node of a call tree */
	const struct function *caller;
	const struct image *image;	/* NULL if only the caller is known */
	u64 offset;
	enum { SITE_CALL, SITE_JUMP, SITE_EXCEPTION } kind;
};

/* Instructions in a row, within one function. */
struct site_run {
	const struct site *site;	/* that called the function */
	const struct image *image;
	u64 offset, length;
	u64 count;
	double weight;		/* of all of those times */
	const struct function *away;	/* if it is no run, but time away from that place */
};

/* All zeros is empty. The images must last as long. */
struct sites {
	struct table calls, runs;
	const struct site **numbered;	/* by number, less one */
	size_t nr;
	const char *unit;	/* of the weights */
};

static inline u32 site_number(const struct site *site)
{
	return site ? site->number : 0;
}

void sites_add_recording(struct sites *sites, struct decoder *decoder);
struct site_run *sites_sorted_runs(const struct sites *sites);
void sites_free(struct sites *sites);

#endif
