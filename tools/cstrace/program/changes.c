// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/mman.h>

#include "program/changes.h"
#include "program/jitdump.h"

#define MMAP_NAME	32
#define MMAP2_BUILD_ID	32
#define MMAP2_PROT	56
#define MMAP2_NAME	64
#define MAX_TIED	64	/* records that are searched for those of a child */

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
	return mapping->end > mapping->start;
}

static void note_mapping(struct tasks *tasks, const struct record *record, struct change *change)
{
	struct mapping *mapping = &change->mapping;
	bool is_file = !image_is_anonymous(mapping->image) && !is_jitdump(mapping->image->path);

	tasks->has_jitdump |= is_jitdump(mapping->image->path);
	mapping->cpu = record->cpu;
	mapping->may_repeat = record->may_repeat;
	/* perf itself tells of what was mapped before it began, and signs with no thread. */
	if (!record->tid)
		mapping->ran_in = EARLIEST_MARK;
	if (record->type == PERF_RECORD_MMAP2)
		change->writable = load32(record->body + MMAP2_PROT) & PROT_WRITE;
	if (record->type == PERF_RECORD_MMAP2 && is_file &&
	    !(record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
		memcpy(&change->inode, record->body + MMAP2_BUILD_ID, sizeof(change->inode));
		versions_note(&tasks->versions, mapping->image, &change->inode, record);
	}
	if (is_file && tasks->loads_on_sight &&
	    (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
		image_load(tasks->images, mapping->image);
}

/* Take records in any order. All but MMAP, MMAP2, COMM, FORK and EXIT are passed over. */
void tasks_note(struct tasks *tasks, const struct record *record)
{
	struct change change = {
		.time = record->time,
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
	} else if (parse_mmap(tasks, record, &change.mapping)) {
		note_mapping(tasks, record, &change);
	} else {
		return;
	}
	if (!tasks->nr_changes || change.moment < tasks->oldest_change)
		tasks->oldest_change = change.moment;
	tasks->changes = grow(tasks->changes, tasks->nr_changes, sizeof(change));
	tasks->changes[tasks->nr_changes++] = change;
}

static int by_moment(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return a->moment != b->moment ? compare(a->moment, b->moment) :
					compare(a->number, b->number);
}

/* The clock may stand still from a fork to the child's first records on another CPU. */
static void put_child_after(struct change *first, struct change *fork)
{
	const struct change original = *fork;

	for (struct change *change = fork; change-- > first;) {
		struct change child = *change;

		if (!child.time || child.time != original.time || fork - change > MAX_TIED)
			break;
		if (child.tid != original.tid || child.type == PERF_RECORD_EXIT)
			continue;
		child.moment = original.moment;
		memmove(change, change + 1, (fork - change) * sizeof(child));
		*fork-- = child;
	}
}

void changes_sort(struct change *changes, size_t nr)
{
	sort(changes, nr, sizeof(*changes), by_moment);
	for (size_t i = 0; i < nr; i++)
		if (changes[i].type == PERF_RECORD_FORK)
			put_child_after(changes, &changes[i]);
}
