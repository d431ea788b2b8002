/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What was mapped where, over the whole recording.
 *
 * A process is a chain of address spaces, with a new one for each exec. A space
 * keeps every mapping that it ever had, since perf records no munmap. All of it
 * is built before decoding starts and only read afterwards.
 */
#ifndef CSTRACE_TASKS_H
#define CSTRACE_TASKS_H

#include "program/image.h"
#include "perfdata/perffile.h"

struct mapping {
	u64 start, end;		/* @end is exclusive */
	u64 bias;		/* address minus offset in the file */
	u64 moment;
	u64 reach;		/* the highest end of this and all mappings before it */
	struct image *image;
	bool contested;		/* other code lay here at another time */
};

struct space {
	u64 moment;
	struct mapping *mappings;	/* by start */
	size_t nr;
	struct space *next;	/* after an exec */
};

struct thread {
	s32 pid, tid;
	u64 moment;
	char name[16];
	struct space *space;	/* at its birth */
	struct thread *older;	/* the one that had this ID before */
};

struct tasks {
	struct images *images;
	struct change *changes;
	size_t nr_changes;
	struct table ids;
	struct space **spaces;
	size_t nr_spaces;
	u64 *upheavals;		/* moments at which an address changed its meaning */
	size_t nr_upheavals;
	struct space kernel;
	struct image *kernel_image;
};

void tasks_note(struct tasks *tasks, const struct record *record);
void tasks_finish(struct tasks *tasks, const char *directory);
void tasks_free(struct tasks *tasks);
const struct thread *tasks_thread(const struct tasks *tasks, s32 tid, u64 moment);
bool tasks_steady(const struct tasks *tasks, u64 from, u64 to);
const struct mapping *space_next_at(const struct space *space, u64 address,
				    const struct mapping *previous);

#endif
