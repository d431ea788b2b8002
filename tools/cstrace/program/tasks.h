/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What was mapped where, over the whole recording.
 *
 * A process is a chain of address spaces, with a new one for each exec. Records
 * are noted as they are read, and take effect in an update, during which nothing
 * may be decoded. A file needs just one, and a stream gets them as it goes.
 */
#ifndef CSTRACE_TASKS_H
#define CSTRACE_TASKS_H

#include "program/space.h"
#include "program/versions.h"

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
	u64 oldest_change;	/* its moment */
	bool loads_on_sight;	/* as files may be deleted while their trace is on its way */
	struct versions versions;
	struct table ids;
	struct space **spaces;
	size_t nr_spaces;
	u32 last_number;	/* of a space */
	struct space **stale;
	size_t nr_stale;
	u64 nr_forks;		/* of threads and processes, while recording */
	/* When addresses changed their meaning: by an exec or a reused ID, or by a contest. */
	struct moments execs, contests;
	bool has_jitdump;	/* one has been noted */
	struct table dumps;	/* the functions of each jitdump, by image */
	struct image *rewritten;	/* stands for code that was made writable */
	struct space kernel;
	struct image *kernel_image;
};

void tasks_note(struct tasks *tasks, const struct record *record);
struct space *tasks_add_space(struct tasks *tasks);
void tasks_finish(struct tasks *tasks, const char *directory);
bool tasks_have_news(const struct tasks *tasks, u64 moment);
void tasks_update(struct tasks *tasks, u64 moment);
void tasks_free(struct tasks *tasks);
const struct thread *tasks_thread(const struct tasks *tasks, s32 tid, u64 moment);

#endif
