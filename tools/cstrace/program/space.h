/* SPDX-License-Identifier: GPL-2.0-only */
/* An address space, with every mapping that it ever had, since perf records no munmap. */
#ifndef CSTRACE_SPACE_H
#define CSTRACE_SPACE_H

#include "program/image.h"

struct mapping {
	u64 start, end;		/* @end is exclusive */
	u64 bias;		/* address minus offset in the file */
	u64 moment;
	u64 reach;		/* the highest end of this and all mappings before it */
	struct image *image;
	s32 tid;		/* that made it */
	bool contested;		/* other code lay in or beside it at another time */
};

struct space {
	u64 moment;
	struct mapping *mappings;	/* by start, once indexed */
	size_t nr;
	u64 *edges;		/* the starts and ends of the contested ones, in order */
	size_t nr_edges;
	u32 number;		/* from 1 */
	struct space *next;	/* after an exec */
	const struct space *jit;	/* the functions in its anonymous memory, or NULL */
	const struct image *dump;	/* if it is such a set of functions */
};

void space_add(struct space *space, const struct mapping *mapping);
void space_index(struct space *space);
const struct mapping *space_next_at(const struct space *space, u64 address,
				    const struct mapping *previous);
void space_narrow(const struct space *space, u64 address, u64 *start, u64 *end);
void space_free(struct space *space);

static inline bool mapping_covers(const struct mapping *mapping, u64 address)
{
	return address >= mapping->start && address < mapping->end;
}

static inline bool mappings_agree(const struct mapping *a, const struct mapping *b)
{
	return a->image == b->image && a->bias == b->bias;
}

#endif
