/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What was mapped where, over the whole recording.
 *
 * A process is a chain of address spaces, with a new one for each exec. All of
 * it is built before decoding starts and only read afterwards.
 */
#ifndef CSTRACE_TASKS_H
#define CSTRACE_TASKS_H

#include "perfdata/records.h"
#include "program/space.h"

struct moments {
	u64 *list;		/* in order */
	size_t nr;
};

struct thread {
	s32 pid, tid;
	u64 moment;
	u64 exited;		/* the moment of that, or 0 */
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
	u64 nr_forks;		/* of threads and processes, while recording */
	/* When addresses changed their meaning: by an exec, or by a contested mapping. */
	struct moments execs, contests;
	struct table dumps;	/* the functions of each jitdump, by image */
	struct image *rewritten;	/* stands for code that was made writable */
	struct space kernel;
	struct image *kernel_image;
};

void tasks_note(struct tasks *tasks, const struct record *record);
struct space *tasks_add_space(struct tasks *tasks);
void tasks_finish(struct tasks *tasks, const char *directory);
void tasks_free(struct tasks *tasks);
const struct thread *tasks_thread(const struct tasks *tasks, s32 tid, u64 moment);

static inline size_t moments_up_to(const struct moments *moments, u64 moment)
{
	return count_up_to(moments->list, moments->nr, moment);
}

/* Whether there is one after @from and up to @to. */
static inline bool moments_between(const struct moments *moments, u64 from, u64 to)
{
	return moments_up_to(moments, from) < moments_up_to(moments, to);
}

#endif
