// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "file.h"
#include "machine/keeper.h"
#include "machine/ring.h"

#define RING_PAGES	4
#define MMAP_NAME	32
#define MAX_COPY	BIT(25)	/* a larger file is only held open */
#define MAX_COPIES	BIT(28)

struct kept {
	char *path;
	struct stat st;
	int fd;
};

void keeper_start(struct keeper *keeper)
{
	*keeper = (struct keeper){ .wakeup = epoll_create1(EPOLL_CLOEXEC) };
	pthread_mutex_init(&keeper->lock, NULL);
}

static bool has(const struct keeper *keeper, const char *path, const struct stat *st)
{
	for (const struct kept *kept = keeper->files; kept < keeper->files + keeper->nr_files;
	     kept++)
		if (kept->st.st_ino == st->st_ino && kept->st.st_dev == st->st_dev &&
		    !memcmp(&kept->st.st_ctim, &st->st_ctim, sizeof(st->st_ctim)) &&
		    !strcmp(kept->path, path))
			return true;
	return false;
}

/* An open file outlives its name, but only a copy outlives a write. Takes @fd. */
static int copy_of(struct keeper *keeper, int fd, off_t size)
{
	off_t at = 0;
	int copy;

	if ((u64)size > MAX_COPY || keeper->copied_bytes + size > MAX_COPIES)
		return fd;
	copy = memfd_create("kept", MFD_CLOEXEC);
	if (copy < 0)
		return fd;
	while (at < size && sendfile(copy, fd, &at, size - at) > 0)
		;
	keeper->copied_bytes += at;
	close(fd);
	return copy;
}

/* Keep the file at @source as one that had @path. */
static void keep(struct keeper *keeper, const char *path, const char *source)
{
	struct stat st;
	u64 size;
	int fd;

	/* Packages are upgraded by renaming, and seldom. */
	if (!strncmp(source, "/usr/", strlen("/usr/")) || stat(source, &st))
		return;
	pthread_mutex_lock(&keeper->lock);
	fd = has(keeper, path, &st) ? -1 : file_open_regular(source, &size);
	if (fd >= 0)
		*APPEND(keeper->files, keeper->nr_files) =
			(struct kept){ format("%s", path), st, copy_of(keeper, fd, st.st_size) };
	pthread_mutex_unlock(&keeper->lock);
}

/* Root can reach any file that is deleted already, and others the program itself. */
static void keep_deleted(struct keeper *keeper, pid_t pid, const struct code_map *map)
{
	char *any = format("/proc/%d/map_files/%llx-%llx", pid, map->start, map->end);
	char *program = format("/proc/%d/exe", pid), name[PATH_MAX] = {};

	if (readlink(program, name, sizeof(name) - 1) > 0 && !strcmp(name, map->path))
		keep(keeper, map->path, program);
	else
		keep(keeper, map->path, any);
	free(program);
	free(any);
}

void keeper_take_mapped(struct keeper *keeper, pid_t pid)
{
	FILE *maps = proc_open_maps(pid);
	struct code_map map = {};

	if (!maps)
		return;
	while (proc_next_map(maps, &map))
		if (strstr(map.path, " (deleted)"))
			keep_deleted(keeper, pid, &map);
		else
			keep(keeper, map.path, map.path);
	fclose(maps);
}

/* Be woken whenever @pid or a descendant maps code. Where that fails, perf's records must do. */
void keeper_follow(struct keeper *keeper, pid_t pid)
{
	struct perf_event_attr attr = DUMMY_ATTR(.inherit = 1, .mmap = 1, .watermark = 1,
						 .wakeup_watermark = 1);

	for (int cpu = 0; cpu < get_nprocs_conf(); cpu++) {
		struct epoll_event wanted = { .events = EPOLLIN | EPOLLET };
		struct event_ring ring;

		if (ring_open(&ring, &attr, pid, cpu, RING_PAGES, 0))
			continue;
		*APPEND(keeper->rings, keeper->nr_rings) = ring;
		epoll_ctl(keeper->wakeup, EPOLL_CTL_ADD, ring.fd, &wanted);
	}
}

void keeper_collect(struct keeper *keeper)
{
	struct epoll_event unused;
	struct buf record = {};

	while (epoll_wait(keeper->wakeup, &unused, 1, 0) > 0)
		;
	for (size_t i = 0; i < keeper->nr_rings; i++) {
		while (ring_next(&keeper->rings[i], &record)) {
			size_t name_at = sizeof(struct perf_event_header) + MMAP_NAME;
			const char *path = (char *)record.data + name_at;

			if (load32(record.data) == PERF_RECORD_MMAP && *path == '/')
				keep(keeper, path, path);
		}
	}
	free(record.data);
}

/* As &live.open_kept. Any thread may call. */
int keeper_open(struct keeper *keeper, const char *path, size_t nth)
{
	int fd = -1;

	if (!nth && *path == '/')
		keep(keeper, path, path);
	pthread_mutex_lock(&keeper->lock);
	for (size_t i = keeper->nr_files; i-- && fd < 0;)
		if (!strcmp(keeper->files[i].path, path) && !nth--)
			fd = fcntl(keeper->files[i].fd, F_DUPFD_CLOEXEC, 0);
	pthread_mutex_unlock(&keeper->lock);
	return fd;
}

void keeper_stop(struct keeper *keeper)
{
	for (size_t i = 0; i < keeper->nr_rings; i++)
		ring_close(&keeper->rings[i]);
	for (size_t i = 0; i < keeper->nr_files; i++) {
		close(keeper->files[i].fd);
		free(keeper->files[i].path);
	}
	free(keeper->rings);
	free(keeper->files);
	close(keeper->wakeup);
	pthread_mutex_destroy(&keeper->lock);
}
