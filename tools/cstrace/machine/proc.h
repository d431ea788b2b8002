/* SPDX-License-Identifier: GPL-2.0-only */
/* What /proc tells of running processes. They may end at any moment, and then have nothing. */
#ifndef CSTRACE_PROC_H
#define CSTRACE_PROC_H

#include <limits.h>
#include <stdio.h>
#include <sys/types.h>

#include "util.h"

/* All zeros is empty. The caller frees @list. */
struct ids {
	pid_t *list;
	size_t nr;
};

/* A line of /proc/PID/maps that has code from a file. */
struct code_map {
	u64 start, end, offset;
	char *path;		/* in @line */
	char line[PATH_MAX + 128];
};

void ids_add(struct ids *ids, pid_t id);
bool ids_have(const struct ids *ids, pid_t id);

void proc_add_threads(struct ids *threads, pid_t pid);
void proc_add_children(struct ids *processes, pid_t pid);
void proc_add_descendants(struct ids *processes);
bool proc_drop_ended(struct ids *processes);
u64 proc_status(pid_t tid, const char *key, int base);
char proc_state(pid_t tid);
int proc_open(pid_t pid, const char *name);
FILE *proc_open_maps(pid_t pid);
bool proc_next_map(FILE *maps, struct code_map *map);
char *proc_find_patched(pid_t pid);

#endif
