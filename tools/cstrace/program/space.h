/* SPDX-License-Identifier: GPL-2.0-only */
/* An address space, with every mapping that it ever had, since perf records no munmap. */
#ifndef CSTRACE_SPACE_H
#define CSTRACE_SPACE_H

#include "program/image.h"

/* A "mark" says in which piece of trace something was first seen, or is 0 for never. */
#define EARLIEST_MARK		1	/* before the recording */
#define FIRST_PIECE_MARK	2

struct moments {
	u64 *list;		/* in order */
	size_t nr;
};

struct mapping {
	u64 start, end;		/* @end is exclusive */
	u64 bias;		/* address minus offset in the file */
	u64 moment;
	u64 reach;		/* the highest end of this and all mappings before it */
	struct image *image;
	s32 tid, cpu;		/* that made it; the CPU is -1 if unknown */
	bool contested;		/* other code lay in or beside it at another time */
	bool is_loose;		/* it is neither a program's nor a library's */
	bool may_repeat;	/* it may be the same load of a library as the one before */
	u64 loaded_in, ran_in, unwatched_in;	/* marks, which the decoder sets */
};

struct space {
	u64 moment;
	struct mapping *mappings;	/* by start, once indexed */
	size_t nr;
	u64 *edges;		/* the starts and ends of the contested ones, in order */
	size_t nr_edges;
	struct moments contests;	/* when a contested one was made */
	u32 number;		/* from 1; it gets a new one whenever those change */
	struct mapping newest;
	bool follows_exec, has_loose_code;
	bool is_stale;		/* it has yet to be indexed */
	u64 moved_in;		/* the mark of an mremap that may have replaced code */
	struct space *next;	/* after an exec */
	const struct space *jit;	/* the functions in its anonymous memory, or NULL */
	const struct image *dump;	/* if it is such a set of functions */
};

void space_add(struct space *space, const struct mapping *mapping);
void space_index(struct space *space);
const struct mapping *space_next_at(const struct space *space, u64 address,
				    const struct mapping *previous);
void space_narrow(const struct space *space, u64 address, u64 *start, u64 *end);
void space_unmark(struct space *space);
void space_free(struct space *space);
void moments_add(struct moments *moments, u64 moment);

static inline size_t moments_up_to(const struct moments *moments, u64 moment)
{
	return count_up_to(moments->list, moments->nr, moment);
}

/* Whether there is one after @from and up to @to. */
static inline bool moments_between(const struct moments *moments, u64 from, u64 to)
{
	return moments_up_to(moments, from) < moments_up_to(moments, to);
}

static inline bool mapping_covers(const struct mapping *mapping, u64 address)
{
	return address >= mapping->start && address < mapping->end;
}

static inline bool mappings_agree(const struct mapping *a, const struct mapping *b)
{
	return a->image == b->image && a->bias == b->bias;
}

#endif
