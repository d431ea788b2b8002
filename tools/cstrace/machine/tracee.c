// SPDX-License-Identifier: GPL-2.0-only
/*
 * A tracer stops at the trigger, but tells nobody. So a hardware breakpoint counts
 * the trigger's calls as well. Unlike a uprobe, it leaves the code as it is.
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "machine/tracee.h"
#include "program/lines.h"
#include "program/names.h"

#define LIBRARY_DIRS	"/usr/local/lib:/usr/lib/aarch64-linux-gnu:/usr/lib64:/usr/lib"
#define MAX_ENTRIES	6	/* the breakpoints of Arm's own cores */

/* A line of /proc/PID/maps that has code from a file. */
struct code_map {
	u64 start, end, offset;
	char *path;		/* in @line */
	char line[PATH_MAX + 128];
};

/* The child is held once it has its program, so that nothing runs before perf is ready. */
int tracee_start(struct tracee *tracee, char **command)
{
	int status;

	tracee->pid = fork();
	if (tracee->pid < 0)
		return complain("cannot start %s: %s", *command, strerror(errno));
	if (!tracee->pid) {
		if (!ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			execvp(*command, command);
		complain("cannot start %s: %s", *command, strerror(errno));
		_exit(EXIT_UNREADABLE);
	}
	if (waitpid(tracee->pid, &status, 0) < 0 || !WIFSTOPPED(status))
		return -1;
	tracee->is_child = true;
	tracee->held = true;
	return 0;
}

void tracee_release(struct tracee *tracee)
{
	if (tracee->held)
		ptrace(PTRACE_DETACH, tracee->pid, NULL, NULL);
	tracee->held = false;
}

static FILE *open_maps(const struct tracee *tracee)
{
	char *path = format("/proc/%d/maps", tracee->pid);
	FILE *maps = fopen(path, "re");

	free(path);
	return maps;
}

static bool next_map(FILE *maps, struct code_map *map)
{
	while (fgets(map->line, sizeof(map->line), maps)) {
		char *at, *permissions;

		map->line[strcspn(map->line, "\n")] = '\0';
		map->path = strchr(map->line, '/');
		if (!map->path)
			continue;
		map->start = strtoull(map->line, &at, 16);
		map->end = strtoull(at + 1, &permissions, 16);
		map->offset = strtoull(permissions + strlen(" r-xp"), NULL, 16);
		if (permissions[strlen(" r-")] == 'x')
			return true;
	}
	return false;
}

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

static void search_file(struct tracee *tracee, struct images *images, const char *path,
			const char *symbol, const char *object)
{
	struct image *image = images_get(images, path, NULL);

	if (!image_load(images, image) || (object && !image_is_called(image, object)))
		return;
	tracee->offsets = entries_of(image, symbol, &tracee->nr_offsets);
	if (tracee->nr_offsets)
		tracee->object = format("%s", path);
}

/* Look in @object or, if that is NULL, in all that the process has mapped. */
int tracee_find_trigger(struct tracee *tracee, const char *symbol, const char *object)
{
	FILE *maps = open_maps(tracee);
	struct code_map map = {};
	struct images images;
	char *path;

	if (!maps)
		return complain("process %d: %s", tracee->pid,
				strerror(errno == ENOENT ? ESRCH : errno));
	images_init(&images, NULL, NULL);
	while (!tracee->object && next_map(maps, &map))
		search_file(tracee, &images, map.path, symbol, object);
	fclose(maps);
	path = object && !tracee->object ? library_path(object) : NULL;
	if (path)
		search_file(tracee, &images, path, symbol, NULL);
	free(path);
	if (!tracee->object && !names_vet(&images, symbol, object))
		complain("%s has no code of its own at which to stop", symbol);
	else if (!tracee->object && !object && tracee->held)
		complain("if it is in a library, name that with --object");
	names_forget();
	lines_forget();
	functions_forget();
	images_free(&images);
	if (tracee->nr_offsets > MAX_ENTRIES)
		return complain("%s has %zu copies, and only %d can be watched; name a caller",
				symbol, tracee->nr_offsets, MAX_ENTRIES);
	sort(tracee->offsets, tracee->nr_offsets, sizeof(u64), by_u64);
	return tracee->object ? 0 : -1;
}

/* The address filter that stops a tracer at the trigger, to be freed. */
char *tracee_filter(const struct tracee *tracee)
{
	char *filter = NULL;

	for (size_t i = 0; i < tracee->nr_offsets; i++) {
		char *longer = format("%s%sstop %#llx @ %s", filter ?: "", i ? "," : "",
				      tracee->offsets[i], tracee->object);

		free(filter);
		filter = longer;
	}
	return filter;
}

bool tracee_is_trigger(const struct tracee *tracee, const struct image *image, u64 offset)
{
	size_t nr = count_up_to(tracee->offsets, tracee->nr_offsets, offset);

	return image && nr && tracee->offsets[nr - 1] == offset &&
	       !strcmp(image->path, tracee->object);
}

/* 0 while the trigger's file is not mapped. */
static u64 trigger_address(const struct tracee *tracee, u64 offset)
{
	FILE *maps = open_maps(tracee);
	struct code_map map = {};
	u64 address = 0;

	if (!maps)
		return 0;
	while (!address && next_map(maps, &map))
		if (!strcmp(map.path, tracee->object) && offset - map.offset < map.end - map.start)
			address = map.start + offset - map.offset;
	fclose(maps);
	return address;
}

static void watch_thread(struct tracee *tracee, pid_t tid, u64 address)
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
		tracee->breakpoints = grow(tracee->breakpoints, tracee->nr_breakpoints, sizeof(fd));
		tracee->breakpoints[tracee->nr_breakpoints++] = fd;
	} else if (errno != ESRCH && !tracee->unwatchable) {
		tracee->unwatchable = true;
		complain("warning: no breakpoint (%s): the capture ends with the process, or by ^C",
			 strerror(errno));
	}
}

static void watch(struct tracee *tracee, u64 address)
{
	char *pattern = format("/proc/%d/task/*", tracee->pid);
	glob_t threads = {};

	if (!glob(pattern, 0, NULL, &threads))
		for (size_t i = 0; i < threads.gl_pathc; i++)
			watch_thread(tracee, (pid_t)strtol(basename(threads.gl_pathv[i]), NULL, 10),
				     address);
	globfree(&threads);
	free(pattern);
}

/* To be asked over and over. The watch starts when the trigger's file is first seen mapped. */
bool tracee_has_triggered(struct tracee *tracee)
{
	u64 count = 0;

	if (!tracee->nr_breakpoints && !tracee->unwatchable &&
	    trigger_address(tracee, *tracee->offsets))
		for (size_t i = 0; i < tracee->nr_offsets; i++)
			watch(tracee, trigger_address(tracee, tracee->offsets[i]));
	for (size_t i = 0; i < tracee->nr_breakpoints; i++)
		if (read(tracee->breakpoints[i], &count, sizeof(count)) > 0 && count)
			tracee->triggered = true;
	return tracee->triggered;
}

void tracee_unwatch(struct tracee *tracee)
{
	while (tracee->nr_breakpoints)
		close(tracee->breakpoints[--tracee->nr_breakpoints]);
}

/* A child that has been let run is left to end by itself. */
void tracee_finish(struct tracee *tracee)
{
	tracee_unwatch(tracee);
	if (tracee->held)
		kill(tracee->pid, SIGKILL);
	if (tracee->is_child)
		waitpid(tracee->pid, NULL, 0);
	free(tracee->breakpoints);
	free(tracee->offsets);
	free(tracee->object);
}
