/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The two tables that say all there is about a run of some code: how often each
 * branch was taken, and how often each range ran from its first instruction to its
 * last. No range holds a taken branch, an exception or a break in the trace.
 */
#ifndef CSTRACE_RANGES_H
#define CSTRACE_RANGES_H

#include "report/command.h"

#define OUTSIDE		(~0ULL)	/* a branch's other end, if not in this code */

struct edge {
	u64 from, to;
	u64 count;
	bool after_return;	/* for a range: it began where a call came back */
};

struct edges {
	struct table ranges, branches;
};

/* How often each instruction ran: from the @address of a level up to the next, @count times. */
struct levels {
	struct level {
		u64 address, count;
	} *list;
	size_t nr;
};

struct levels levels_of(const struct edges *edges);
u64 level_at(const struct levels *levels, u64 address);
bool level_is_raised(const struct levels *levels, u64 start, u64 end);

void edge_add(struct table *table, const struct edge *edge);
struct edge *edges_sorted(const struct table *table);
void edges_free(struct edges *edges);

/* @by_image gets a struct edges, in offsets, under the key (image, 0). */
void edges_count(struct table *by_image, struct decoder *decoder);
void edges_free_all(struct table *by_image);

#endif
