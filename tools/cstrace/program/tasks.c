// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "program/jitdump.h"
#include "program/kernel.h"
#include "program/tasks.h"

#define MMAP_NAME	32
#define MMAP2_BUILD_ID	32
#define MMAP2_PROT	56
#define MMAP2_NAME	64

/* A record that is kept until all can be put in order. */
struct change {
	u64 moment, number;
	u32 type;
	u16 misc;
	s32 pid, tid, parent_pid, parent_tid;
	char name[16];
	bool writable;
	struct mapping mapping;
};

/* What a number means at present, as a thread ID and as a process ID. */
struct task_id {
	struct thread *thread;
	struct space *space;
};

static bool parse_mmap(struct tasks *tasks, const struct record *record, struct mapping *mapping)
{
	size_t name_at = record->type == PERF_RECORD_MMAP ? MMAP_NAME : MMAP2_NAME;
	u16 mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct build_id id = {};
	u64 offset = 0;
	char *path;

	if (record->len <= name_at || (record->misc & PERF_RECORD_MISC_MMAP_DATA) ||
	    (mode != PERF_RECORD_MISC_USER && mode != PERF_RECORD_MISC_KERNEL))
		return false;
	if (record->type == PERF_RECORD_MMAP2 && (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
		id.len = min_u64(record->body[MMAP2_BUILD_ID], BUILD_ID_MAX);
		memcpy(id.bytes, record->body + MMAP2_BUILD_ID + 4, id.len);
	}
	path = record_string(record, name_at);
	/* Only a process's file has an offset; for the rest the field may hold anything. */
	if (*path == '/' && mode == PERF_RECORD_MISC_USER)
		offset = load64(record->body + 24);
	mapping->image = images_get_mapped(tasks->images, path, id.len ? &id : NULL, &offset);
	mapping->start = load64(record->body + 8);
	mapping->end = mapping->start + load64(record->body + 16);
	if (!image_is_anonymous(mapping->image))
		mapping->bias = mapping->start - offset;
	mapping->moment = record->moment;
	mapping->tid = (s32)load32(record->body + 4);
	free(path);
	if (mode == PERF_RECORD_MISC_USER)
		return mapping->end > mapping->start;
	kernel_add_module(&tasks->kernel, mapping);
	return false;
}

/* Take records in any order. All but MMAP, MMAP2, COMM, FORK and EXIT are passed over. */
void tasks_note(struct tasks *tasks, const struct record *record)
{
	struct change change = {
		.moment = record->moment,
		.number = record->number,
		.type = record->type,
		.misc = record->misc,
	};

	if (record->len < 16 ||
	    (record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2 &&
	     record->type != PERF_RECORD_COMM && record->type != PERF_RECORD_FORK &&
	     record->type != PERF_RECORD_EXIT))
		return;
	change.pid = (s32)load32(record->body);
	change.tid = (s32)load32(record->body + 4);
	if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
		change.parent_pid = change.tid;
		change.tid = (s32)load32(record->body + 8);
		change.parent_tid = (s32)load32(record->body + 12);
	} else if (record->type == PERF_RECORD_COMM) {
		memcpy(change.name, record->body + 8,
		       min_u64(record->len - 8, sizeof(change.name) - 1));
	} else if (!parse_mmap(tasks, record, &change.mapping)) {
		return;
	} else if (record->type == PERF_RECORD_MMAP2) {
		change.writable = load32(record->body + MMAP2_PROT) & PROT_WRITE;
	}
	tasks->changes = grow(tasks->changes, tasks->nr_changes, sizeof(change));
	tasks->changes[tasks->nr_changes++] = change;
}

static struct task_id *task_id(struct tasks *tasks, s32 number)
{
	return table_obtain(&tasks->ids, number, 0, sizeof(struct task_id));
}

/* A space that lasts as long as @tasks, and belongs to no process yet. */
struct space *tasks_add_space(struct tasks *tasks)
{
	struct space *space = zalloc(sizeof(*space));

	tasks->spaces = grow(tasks->spaces, tasks->nr_spaces, sizeof(struct space *));
	tasks->spaces[tasks->nr_spaces++] = space;
	space->number = tasks->nr_spaces;
	return space;
}

static struct space *new_space(struct tasks *tasks, s32 pid, u64 moment)
{
	struct space *space = tasks_add_space(tasks);

	space->moment = moment;
	task_id(tasks, pid)->space = space;
	return space;
}

static struct space *current_space(struct tasks *tasks, s32 pid)
{
	struct space *space = task_id(tasks, pid)->space;

	return space ? space : new_space(tasks, pid, 0);
}

static struct thread *new_thread(struct tasks *tasks, const struct change *change)
{
	struct task_id *id = task_id(tasks, change->tid);
	struct thread *thread = zalloc(sizeof(*thread));

	thread->pid = change->pid;
	thread->tid = change->tid;
	thread->moment = change->moment;
	thread->space = current_space(tasks, change->pid);
	thread->older = id->thread;
	id->thread = thread;
	return thread;
}

static struct thread *current_thread(struct tasks *tasks, const struct change *change)
{
	struct thread *thread = task_id(tasks, change->tid)->thread;

	return thread && thread->pid == change->pid ? thread : new_thread(tasks, change);
}

static void add_moment(struct moments *moments, u64 moment)
{
	moments->list = grow(moments->list, moments->nr, sizeof(moment));
	moments->list[moments->nr++] = moment;
}

static void apply_fork(struct tasks *tasks, const struct change *change)
{
	const struct thread *parent = task_id(tasks, change->parent_tid)->thread;
	struct thread *thread;

	/* FORK_EXEC marks a task that was already running; its mappings follow. */
	tasks->nr_forks += !(change->misc & PERF_RECORD_MISC_FORK_EXEC);
	if (change->pid == change->tid && !(change->misc & PERF_RECORD_MISC_FORK_EXEC)) {
		const struct space *from = current_space(tasks, change->parent_pid);
		struct space *to = new_space(tasks, change->pid, change->moment);

		for (size_t i = 0; i < from->nr; i++)
			space_add(to, &from->mappings[i]);
		to->jit = from->jit;
	}
	thread = new_thread(tasks, change);
	if (parent)
		memcpy(thread->name, parent->name, sizeof(thread->name));
}

static void apply_exit(struct tasks *tasks, const struct change *change)
{
	struct thread *thread = task_id(tasks, change->tid)->thread;

	if (thread)
		thread->exited = change->moment;
}

static void apply_comm(struct tasks *tasks, const struct change *change)
{
	struct thread *thread = current_thread(tasks, change);
	struct space *old = current_space(tasks, change->pid);

	memcpy(thread->name, change->name, sizeof(thread->name));
	/* A thread that makes an exec takes the place of a leader that has exited. */
	thread->exited = 0;
	if (!(change->misc & PERF_RECORD_MISC_COMM_EXEC))
		return;
	old->next = new_space(tasks, change->pid, change->moment);
	if (old->nr)
		add_moment(&tasks->execs, change->moment);
}

/* The dump may have been copied along with the recording, into the working directory. */
static const struct space *jit_functions(struct tasks *tasks, struct image *image)
{
	const struct space **known = (const struct space **)table_obtain(&tasks->dumps,
					(unsigned long)image, 0, sizeof(struct space *));
	char *path = format("%s%s", tasks->images->symfs, image->path);

	if (!*known) {
		struct space *functions = tasks_add_space(tasks);

		jitdump_read(image, access(path, F_OK) ? basename(path) : path, functions);
		functions->dump = image;
		*known = functions;
	}
	free(path);
	return *known;
}

/*
 * Code that is made writable may be changed, and is no longer the file's even
 * if it is protected again. The kernel reports both steps as new mappings.
 */
static bool was_opened_up(const struct space *space, const struct change *change,
			  const struct image *rewritten)
{
	const struct mapping *mapping = &change->mapping;

	for (size_t i = space->nr; i--;) {
		const struct mapping *old = &space->mappings[i];

		if (old->start >= mapping->end || old->end <= mapping->start)
			continue;
		if (old->image == rewritten)
			return old->bias == mapping->bias;
		return change->writable && mappings_agree(old, mapping);
	}
	return false;
}

static void apply_mmap(struct tasks *tasks, const struct change *change)
{
	struct space *space = current_space(tasks, change->pid);
	struct mapping mapping = change->mapping;

	current_thread(tasks, change);
	if (is_jitdump(mapping.image->path)) {
		space->jit = jit_functions(tasks, mapping.image);
		return;
	}
	if ((change->writable || tasks->rewritten) && !image_is_anonymous(mapping.image) &&
	    was_opened_up(space, change, tasks->rewritten)) {
		mapping.image = images_get(tasks->images, "[rewritten]", NULL);
		image_refuse(mapping.image, "the program made its own code writable");
		tasks->rewritten = mapping.image;
	}
	space_add(space, &mapping);
}

static int by_moment(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return a->moment != b->moment ? compare(a->moment, b->moment) :
					compare(a->number, b->number);
}

/*
 * A loader maps a file's whole span as code and then gives parts back, where
 * the vDSO or a small library may land. Such an overlap is no contest.
 */
static void trim_to_code(struct images *images, struct mapping *mapping)
{
	const struct symbols *symbols = &mapping->image->symbols;
	u64 end = 0;

	if (!image_load(images, mapping->image))
		return;
	for (size_t i = 0; i < symbols->nr_segments; i++)
		end = max_u64(end, symbols->segments[i].offset + symbols->segments[i].size);
	end += mapping->bias;
	if (end > mapping->start && end < mapping->end)
		mapping->end = end;
}

static void finish_space(struct tasks *tasks, struct space *space)
{
	if (space->dump)
		return;
	space_index(space);
	for (size_t i = 0; i < space->nr; i++)
		if (space->mappings[i].contested)
			trim_to_code(tasks->images, &space->mappings[i]);
	space_index(space);
	for (size_t i = 0; i < space->nr; i++)
		if (space->mappings[i].contested)
			add_moment(&tasks->contests, space->mappings[i].moment);
}

/* Play the records in order. @directory is the recording's, or NULL. */
void tasks_finish(struct tasks *tasks, const char *directory)
{
	tasks->kernel_image = images_get_kernel(tasks->images, directory);
	kernel_map(&tasks->kernel, tasks->kernel_image);
	sort(tasks->changes, tasks->nr_changes, sizeof(*tasks->changes), by_moment);
	for (size_t i = 0; i < tasks->nr_changes; i++) {
		const struct change *change = &tasks->changes[i];

		if (change->type == PERF_RECORD_FORK)
			apply_fork(tasks, change);
		else if (change->type == PERF_RECORD_EXIT)
			apply_exit(tasks, change);
		else if (change->type == PERF_RECORD_COMM)
			apply_comm(tasks, change);
		else
			apply_mmap(tasks, change);
	}
	free(tasks->changes);
	tasks->changes = NULL;
	for (size_t i = 0; i < tasks->nr_spaces; i++)
		finish_space(tasks, tasks->spaces[i]);
	sort(tasks->contests.list, tasks->contests.nr, sizeof(u64), by_u64);
}

void tasks_free(struct tasks *tasks)
{
	struct task_id *id;
	size_t cursor = 0;

	while ((id = table_next(&tasks->ids, &cursor))) {
		while (id->thread) {
			struct thread *thread = id->thread;

			id->thread = thread->older;
			free(thread);
		}
	}
	table_free(&tasks->ids);
	for (size_t i = 0; i < tasks->nr_spaces; i++) {
		space_free(tasks->spaces[i]);
		free(tasks->spaces[i]);
	}
	free((void *)tasks->spaces);
	space_free(&tasks->kernel);
	table_free(&tasks->dumps);
	free(tasks->execs.list);
	free(tasks->contests.list);
	free(tasks->changes);
}

/* The thread that last took @tid before @moment, or else the first to take it. */
const struct thread *tasks_thread(const struct tasks *tasks, s32 tid, u64 moment)
{
	const struct task_id *id = table_find(&tasks->ids, tid, 0);
	const struct thread *thread = id ? id->thread : NULL;

	while (thread && thread->older && thread->moment > moment)
		thread = thread->older;
	return thread;
}
