// SPDX-License-Identifier: GPL-2.0-only
/*
 * A tracer stops at the trigger, but tells nobody. So a hardware breakpoint counts
 * the trigger's calls as well. Unlike a uprobe, it leaves the code as it is.
 */
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "machine/trigger.h"
#include "program/lines.h"
#include "program/names.h"

#define LIBRARY_DIRS	"/usr/local/lib:/usr/lib/aarch64-linux-gnu:/usr/lib64:/usr/lib"
#define MAX_ENTRIES	6	/* the breakpoints of Arm's own cores */

/* The real path of a library that is not loaded yet, to be freed, or NULL. */
static char *library_path(const char *object)
{
	char *directories = format("%s:" LIBRARY_DIRS, getenv("LD_LIBRARY_PATH") ?: "");
	char *found = realpath(object, NULL), *rest = directories, *directory;

	while (!found && !strchr(object, '/') && (directory = strtok_r(NULL, ":", &rest))) {
		char *path = format("%s/%s", directory, object);

		found = realpath(path, NULL);
		free(path);
	}
	free(directories);
	return found;
}

static void search_file(struct trigger *trigger, struct images *images, const char *path,
			const char *symbol, const char *object)
{
	struct image *image = images_get(images, path, NULL);

	if (!image_load(images, image) || (object && !image_is_called(image, object)))
		return;
	trigger->offsets = entries_of(image, symbol, &trigger->nr_offsets);
	if (trigger->nr_offsets)
		trigger->object = format("%s", path);
}

static void search_process(struct trigger *trigger, struct images *images, pid_t pid,
			   const char *symbol, const char *object)
{
	FILE *maps = proc_open_maps(pid);
	struct code_map map = {};

	if (!maps)
		return;
	while (!trigger->object && proc_next_map(maps, &map))
		search_file(trigger, images, map.path, symbol, object);
	fclose(maps);
}

static void make_filter(struct trigger *trigger)
{
	sort(trigger->offsets, trigger->nr_offsets, sizeof(u64), by_u64);
	for (size_t i = 0; i < trigger->nr_offsets; i++) {
		char *longer = format("%s%sstop %#llx @ %s", trigger->filter ?: "", i ? "," : "",
				      trigger->offsets[i], trigger->object);

		free(trigger->filter);
		trigger->filter = longer;
	}
}

/* Look in @object or, if that is NULL, in all that is mapped. Prints the cause of a failure. */
int trigger_find(struct trigger *trigger, const struct ids *processes, const char *symbol,
		 const char *object)
{
	struct images images;
	char *path;

	images_init(&images, NULL, NULL);
	for (size_t i = 0; i < processes->nr; i++)
		search_process(trigger, &images, processes->list[i], symbol, object);
	path = object && !trigger->object ? library_path(object) : NULL;
	if (path)
		search_file(trigger, &images, path, symbol, NULL);
	free(path);
	if (!trigger->object && !names_vet(&images, symbol, object))
		complain("%s has no code of its own at which to stop", symbol);
	else if (!trigger->object && !object)
		complain("if it is in a library that is not loaded yet, name that with --object");
	names_forget();
	lines_forget();
	functions_forget();
	images_free(&images);
	if (trigger->nr_offsets > MAX_ENTRIES)
		return complain("%s has %zu copies, and only %d can be watched; name a caller",
				symbol, trigger->nr_offsets, MAX_ENTRIES);
	make_filter(trigger);
	return trigger->object ? 0 : -1;
}

bool trigger_is_at(const struct trigger *trigger, const struct image *image, u64 offset)
{
	size_t nr = count_up_to(trigger->offsets, trigger->nr_offsets, offset);

	return image && nr && trigger->offsets[nr - 1] == offset &&
	       !strcmp(image->path, trigger->object);
}

/* 0 while the trigger's file is not mapped. */
static u64 address_in(const struct trigger *trigger, pid_t pid, u64 offset)
{
	FILE *maps = proc_open_maps(pid);
	struct code_map map = {};
	u64 address = 0;

	if (!maps)
		return 0;
	while (!address && proc_next_map(maps, &map))
		if (!strcmp(map.path, trigger->object) && offset - map.offset < map.end - map.start)
			address = map.start + offset - map.offset;
	fclose(maps);
	return address;
}

static void watch_thread(struct trigger *trigger, pid_t tid, u64 address)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_BREAKPOINT,
		.size = sizeof(attr),
		.bp_type = HW_BREAKPOINT_X,
		.bp_addr = address,
		.bp_len = HW_BREAKPOINT_LEN_4,
		.inherit = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd >= 0) {
		trigger->breakpoints = grow(trigger->breakpoints, trigger->nr_breakpoints, sizeof(fd));
		trigger->breakpoints[trigger->nr_breakpoints++] = fd;
	} else if (errno != ESRCH && !trigger->unwatchable) {
		trigger->unwatchable = true;
		complain("warning: no breakpoint (%s): the capture ends with the process, or by ^C",
			 strerror(errno));
	}
}

bool trigger_is_watched(const struct trigger *trigger)
{
	return trigger->nr_breakpoints || trigger->unwatchable;
}

/* In those of @processes that have its file mapped, and in all that they fork. */
void trigger_watch(struct trigger *trigger, const struct ids *processes)
{
	for (size_t i = 0; i < processes->nr; i++) {
		struct ids threads = {};

		proc_add_threads(&threads, processes->list[i]);
		for (size_t j = 0; j < trigger->nr_offsets; j++) {
			u64 address = address_in(trigger, processes->list[i], trigger->offsets[j]);

			for (size_t k = 0; address && k < threads.nr; k++)
				watch_thread(trigger, threads.list[k], address);
		}
		free(threads.list);
	}
}

bool trigger_was_called(struct trigger *trigger)
{
	u64 count = 0;

	for (size_t i = 0; i < trigger->nr_breakpoints; i++)
		if (read(trigger->breakpoints[i], &count, sizeof(count)) > 0 && count)
			trigger->was_called = true;
	return trigger->was_called;
}

void trigger_unwatch(struct trigger *trigger)
{
	while (trigger->nr_breakpoints)
		close(trigger->breakpoints[--trigger->nr_breakpoints]);
}

void trigger_free(struct trigger *trigger)
{
	trigger_unwatch(trigger);
	free(trigger->breakpoints);
	free(trigger->filter);
	free(trigger->offsets);
	free(trigger->object);
}
