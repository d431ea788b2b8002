// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <unistd.h>

#include "program/changes.h"
#include "program/jitdump.h"
#include "program/kernel.h"
#include "program/tasks.h"

/* What a number means at present, as a thread ID and as a process ID. */
struct task_id {
	struct thread *thread;
	struct space *space;
};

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
	space->number = ++tasks->last_number;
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

static void add_mapping(struct tasks *tasks, struct space *space, const struct mapping *mapping)
{
	space_add(space, mapping);
	if (space->is_stale)
		return;
	space->is_stale = true;
	tasks->stale = (struct space **)grow((void *)tasks->stale, tasks->nr_stale,
					     sizeof(struct space *));
	tasks->stale[tasks->nr_stale++] = space;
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

		for (size_t i = 0; i < from->nr; i++) {
			add_mapping(tasks, to, &from->mappings[i]);
			to->mappings[i].ran_in = EARLIEST_MARK;
		}
		to->jit = from->jit;
	}
	thread = new_thread(tasks, change);
	if (thread->older && change->time)
		moments_add(&tasks->execs, change->moment);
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
	old->next->follows_exec = true;
	if (old->nr)
		moments_add(&tasks->execs, change->moment);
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
	const struct mapping *mapping = &change->mapping, *old = NULL;

	for (size_t i = 0; i < space->nr; i++) {
		const struct mapping *m = &space->mappings[i];

		if (m->start < mapping->end && m->end > mapping->start &&
		    (!old || m->moment >= old->moment))
			old = m;
	}
	if (old && old->image == rewritten)
		return old->bias == mapping->bias;
	return old && change->writable && mappings_agree(old, mapping);
}

/* An image without code, which gives @why as the cause. Frees @name. */
static struct image *refusal(struct tasks *tasks, char *name, const char *why)
{
	struct image *image = images_get(tasks->images, name, NULL);

	if (!image->tried)
		image_refuse(image, why);
	free(name);
	return image;
}

/* Linux maps a program that has no interpreter twice, if it has to align it. */
static bool is_second_try(const struct space *space, const struct mapping *mapping)
{
	const struct mapping *first = space->mappings;

	return space->follows_exec && space->nr == 1 && first->image == mapping->image &&
	       first->start - first->bias == mapping->start - mapping->bias;
}

/*
 * The loader maps a library's code again to turn on BTI. That is a part of its
 * first mapping, or all of it if the code is not at the start of the file.
 */
static bool adds_nothing(const struct space *space, struct mapping *mapping)
{
	const struct mapping *last = &space->newest;

	if (!mappings_agree(last, mapping) || mapping->start < last->start ||
	    mapping->end > last->end)
		return false;
	mapping->may_repeat |= mapping->start != mapping->bias;
	return mapping->end - mapping->start < last->end - last->start ||
	       image_is_anonymous(mapping->image);
}

static bool is_loose(const struct space *space, const struct image *image)
{
	return image_is_anonymous(image) ||
	       (space->nr && space->mappings->image != image && image->path[0] == '/' &&
		!strstr(basename(image->path), ".so"));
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
	if (change->inode.number &&
	    !versions_use(&tasks->versions, tasks->images->symfs, mapping.image, &change->inode,
			  change->moment, change->time))
		mapping.image = refusal(tasks, format("[replaced] %s", mapping.image->path),
					"the file was changed meanwhile; record with --buildid-mmap");
	if ((change->writable || tasks->rewritten) && !image_is_anonymous(mapping.image) &&
	    was_opened_up(space, change, tasks->rewritten)) {
		tasks->rewritten = refusal(tasks, format("[rewritten]"),
					   "the program made its own code writable");
		mapping.image = tasks->rewritten;
	}
	if (is_second_try(space, &mapping))
		space->nr = 0;
	else if (adds_nothing(space, &mapping))
		return;
	mapping.is_loose = is_loose(space, mapping.image);
	space->has_loose_code |= mapping.is_loose;
	space->newest = mapping;
	add_mapping(tasks, space, &mapping);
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

static void index_space(struct tasks *tasks, struct space *space)
{
	space_index(space);
	for (size_t i = 0; i < space->nr; i++)
		if (space->mappings[i].contested)
			trim_to_code(tasks->images, &space->mappings[i]);
	space_index(space);
	for (size_t i = 0; i < space->contests.nr; i++)
		if (space->contests.list[i] >= tasks->oldest_change)
			moments_add(&tasks->contests, space->contests.list[i]);
	if (space->contests.nr)
		space->number = ++tasks->last_number;
	space->is_stale = false;
}

static void apply_module(struct tasks *tasks, const struct change *change)
{
	if (tasks->kernel_image->bytes)
		return;
	kernel_add_module(&tasks->kernel, &change->mapping);
	space_index(&tasks->kernel);
}

static void apply(struct tasks *tasks, const struct change *change)
{
	if (change->type == PERF_RECORD_FORK)
		apply_fork(tasks, change);
	else if (change->type == PERF_RECORD_EXIT)
		apply_exit(tasks, change);
	else if (change->type == PERF_RECORD_COMM)
		apply_comm(tasks, change);
	else if ((change->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
		apply_module(tasks, change);
	else
		apply_mmap(tasks, change);
}

/* Whether an update up to @moment would change anything. */
bool tasks_have_news(const struct tasks *tasks, u64 moment)
{
	return tasks->nr_changes && tasks->oldest_change <= moment;
}

/* Play the records in order, up to @moment. */
void tasks_update(struct tasks *tasks, u64 moment)
{
	struct change *changes = tasks->changes;
	size_t done = 0;

	changes_sort(changes, tasks->nr_changes);
	for (; done < tasks->nr_changes && changes[done].moment <= moment; done++)
		apply(tasks, &changes[done]);
	while (tasks->nr_stale)
		index_space(tasks, tasks->stale[--tasks->nr_stale]);
	sort(tasks->contests.list, tasks->contests.nr, sizeof(u64), by_u64);
	sort(tasks->execs.list, tasks->execs.nr, sizeof(u64), by_u64);

	tasks->nr_changes -= done;
	if (tasks->nr_changes) {
		memmove(changes, changes + done, tasks->nr_changes * sizeof(*changes));
		tasks->oldest_change = changes->moment;
	} else {
		free(changes);
		tasks->changes = NULL;
	}
}

/* To be called once, before decoding starts. @directory is the recording's, or NULL. */
void tasks_finish(struct tasks *tasks, const char *directory)
{
	tasks->kernel_image = images_get_kernel(tasks->images, directory);
	kernel_map(&tasks->kernel, tasks->kernel_image);
	for (size_t i = 0; i < tasks->nr_spaces; i++)
		index_space(tasks, tasks->spaces[i]);
	tasks_update(tasks, ~0ULL);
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
	free((void *)tasks->stale);
	table_free(&tasks->versions.table);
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
