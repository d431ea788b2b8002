// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "file.h"
#include "machine/proc.h"

#define PAGE_PRESENT	BIT(63)
#define PAGE_SWAPPED	BIT(62)
#define PAGE_OF_FILE	BIT(61)

void ids_add(struct ids *ids, pid_t id)
{
	*APPEND(ids->list, ids->nr) = id;
}

bool ids_have(const struct ids *ids, pid_t id)
{
	for (size_t i = 0; i < ids->nr; i++)
		if (ids->list[i] == id)
			return true;
	return false;
}

int proc_open(pid_t pid, const char *name)
{
	char *path = format("/proc/%d/%s", pid, name);
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	free(path);
	return fd;
}

static FILE *open_text(pid_t pid, const char *name)
{
	int fd = proc_open(pid, name);

	return fd < 0 ? NULL : checked(fdopen(fd, "r"));
}

void proc_add_threads(struct ids *threads, pid_t pid)
{
	int fd = proc_open(pid, "task");
	DIR *directory = fd < 0 ? NULL : checked(fdopendir(fd));
	const struct dirent *entry;

	while (directory && (entry = readdir(directory)))
		if (*entry->d_name != '.')
			ids_add(threads, (pid_t)strtol(entry->d_name, NULL, 10));
	if (directory)
		closedir(directory);
}

/* Those that @processes does not have yet. */
void proc_add_children(struct ids *processes, pid_t pid)
{
	struct ids threads = {};
	char *word = NULL;
	size_t room = 0;

	proc_add_threads(&threads, pid);
	for (size_t i = 0; i < threads.nr; i++) {
		char *name = format("task/%d/children", threads.list[i]);
		FILE *children = open_text(pid, name);

		while (children && getdelim(&word, &room, ' ', children) > 0)
			if (!ids_have(processes, (pid_t)strtol(word, NULL, 10)))
				ids_add(processes, (pid_t)strtol(word, NULL, 10));
		if (children)
			fclose(children);
		free(name);
	}
	free(word);
	free(threads.list);
}

/* Of all of @processes, which may have ourselves among them: we are left out. */
void proc_add_descendants(struct ids *processes)
{
	for (size_t i = 0; i < processes->nr; i++) {
		if (processes->list[i] == getpid())
			processes->list[i--] = processes->list[--processes->nr];
		else
			proc_add_children(processes, processes->list[i]);
	}
}

/* The number after @key in the thread's status, or 0 if that is gone. */
u64 proc_status(pid_t tid, const char *key, int base)
{
	FILE *status = open_text(tid, "status");
	char line[256];
	u64 value = 0;

	while (status && !value && fgets(line, sizeof(line), status))
		if (!strncmp(line, key, strlen(key)))
			value = strtoull(line + strlen(key), NULL, base);
	if (status)
		fclose(status);
	return value;
}

/* Returns whether any has ended, and others are left. */
bool proc_drop_ended(struct ids *processes)
{
	size_t kept = 0, nr = processes->nr;

	for (size_t i = 0; i < nr; i++)
		if (proc_status(processes->list[i], "VmSize:", 10))
			processes->list[kept++] = processes->list[i];
	processes->nr = kept;
	return kept && kept < nr;
}

/* The letter that ps shows, such as R for a thread that runs, or 0 if it is gone. */
char proc_state(pid_t tid)
{
	char *name = format("task/%d/stat", tid), line[64] = {};
	int fd = proc_open(tid, name);
	const char *end = NULL;

	if (fd >= 0 && read(fd, line, sizeof(line) - 3) > 0)
		end = strrchr(line, ')');
	if (fd >= 0)
		close(fd);
	free(name);
	return end ? end[2] : '\0';
}

/* NULL on failure, with errno set. */
FILE *proc_open_maps(pid_t pid)
{
	return open_text(pid, "maps");
}

bool proc_next_map(FILE *maps, struct code_map *map)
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

/* A page that is back to what it was, as after a breakpoint, is no patch. */
static bool page_differs(pid_t pid, const struct code_map *map, u64 address, size_t size)
{
	char *path = format("root%s", map->path);
	int memory = proc_open(pid, "mem"), file = proc_open(pid, path);
	u8 *ran = zalloc(size), *stored = zalloc(size);
	bool differs = file_read(memory, ran, size, address) &&
		       pread(file, stored, size, (off_t)(address - map->start + map->offset)) > 0 &&
		       memcmp(ran, stored, size) != 0;

	close(memory);
	close(file);
	free(path);
	free(ran);
	free(stored);
	return differs;
}

/* A write gives a process its own copy of the page, and the page tables show those. */
static bool is_patched(pid_t pid, int pagemap, const struct code_map *map)
{
	size_t size = sysconf(_SC_PAGESIZE), nr = (map->end - map->start) / size;
	u64 *pages = zalloc(nr * sizeof(*pages));
	bool found = false;

	file_read(pagemap, pages, nr * sizeof(*pages), map->start / size * sizeof(*pages));
	for (size_t i = 0; i < nr && !found; i++)
		found = (pages[i] & (PAGE_PRESENT | PAGE_SWAPPED)) && !(pages[i] & PAGE_OF_FILE) &&
			page_differs(pid, map, map->start + i * size, size);
	free(pages);
	return found;
}

/* The path of a file whose code differs in the process, for the caller to free, or NULL. */
char *proc_find_patched(pid_t pid)
{
	int pagemap = proc_open(pid, "pagemap");
	FILE *maps = pagemap < 0 ? NULL : proc_open_maps(pid);
	struct code_map map = {};
	char *found = NULL;

	while (maps && !found && proc_next_map(maps, &map))
		if (is_patched(pid, pagemap, &map))
			found = format("%s", map.path);
	if (found)
		make_printable(found);
	if (maps)
		fclose(maps);
	if (pagemap >= 0)
		close(pagemap);
	return found;
}
