/* SPDX-License-Identifier: GPL-2.0-only */
/* Which mapping an address in a piece of trace belongs to. */
#ifndef CSTRACE_LOCATE_H
#define CSTRACE_LOCATE_H

#include "input/piece.h"

#define NR_RECENT	8

/* One thread's progress through the piece. */
struct visit {
	s32 tid;
	const struct thread *thread;
	const struct space *space;
	u64 from;		/* it is at least this late */
	size_t next_arrival;
	u64 left_at;		/* where it last left user space, or 0 */
	bool in_exec;
	bool comes_back;	/* after a stay on another CPU */
};

/* A contested mapping that the trace has been in. */
struct claim {
	const struct space *space;
	const struct mapping *mapping;
	u64 mmaps;		/* the count when it was last there */
};

struct locator {
	struct recording *rec;
	const struct piece *piece;
	struct visit *visits, *visit;
	size_t nr_visits;
	u64 mmaps;		/* system calls so far that may have mapped code */
	struct claim claims[NR_RECENT];		/* newest first */

	/* Loaded, uncontested mappings of the kernel and of one space. */
	const struct space *recent_space;
	const struct mapping *recent[NR_RECENT];
	unsigned int next_recent;
};

static inline bool is_kernel_address(u64 address)
{
	return address >> 63;
}

static inline bool mapping_covers(const struct mapping *mapping, u64 address)
{
	return mapping && address >= mapping->start && address < mapping->end;
}

void locator_start(struct locator *locator, const struct piece *piece);
void locator_switch(struct locator *locator, s32 tid);
void locator_leave_user(struct locator *locator, u64 address, bool is_syscall, int number);
bool locator_enter_user(struct locator *locator, u64 address);
const struct mapping *locator_find(struct locator *locator, u64 address, struct gap *gap);
void locator_free(struct locator *locator);

#endif
