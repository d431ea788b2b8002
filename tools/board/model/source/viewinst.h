/* SPDX-License-Identifier: GPL-2.0-only */
/* ViewInst: which instructions a tracer is programmed to trace. */
#ifndef CSMODEL_VIEWINST_H
#define CSMODEL_VIEWINST_H

#include "util.h"

#define ADDRESS_PAIRS	4
#define COMPARATORS	(2 * ADDRESS_PAIRS)

struct viewinst {
	unsigned int els;		/* a bit for each traced exception level */
	bool started;
	unsigned int include, exclude;	/* a bit for each pair of comparators */
	unsigned int start, stop;	/* a bit for each comparator */
	struct {
		uint64_t address;
		unsigned int els;
	} comparators[COMPARATORS];
};

static inline bool viewinst_has_filters(const struct viewinst *v)
{
	return v->include | v->exclude | v->start | v->stop;
}

bool viewinst_in_ranges(const struct viewinst *v, unsigned int pairs, uint64_t address,
			unsigned int el);
int viewinst_first(struct viewinst *v, uint64_t address, unsigned int count, unsigned int el);

#endif
