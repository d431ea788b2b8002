/* SPDX-License-Identifier: GPL-2.0-only */
/* The commands of the stress program, and what they all use. A failed check ends it. */
#ifndef STRESS_H
#define STRESS_H

#include <err.h>
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cs_event.h"

#define COUNT_OF(array)	(sizeof(array) / sizeof(*(array)))
#define PICK(...)	(random_pick((const uint64_t[]) { __VA_ARGS__ }, \
				     sizeof((const uint64_t[]) { __VA_ARGS__ }) / sizeof(uint64_t)))

#define DEVICES_DIR	"/sys/bus/coresight/devices"
#define PARAMETERS_DIR	"/sys/module/coresight_etm_perf/parameters"

/* Each takes the words after its name, and prints a summary if it returns. */
void command_record(char **args);
void command_redirect(char **args);
void command_outlive(char **args);
void command_crowd(char **args);
void command_neighbour(char **args);
void command_hotplug(char **args);
void command_unbind(char **args);
void command_load(char **args);
void command_fuzz(char **args);
void command_fail_load(char **args);
void command_fail_probe(char **args);
void command_fail_event(char **args);

void random_seed(uint64_t seed);
uint64_t random_bits(void);
unsigned int random_below(unsigned int limit);
uint64_t random_pick(const uint64_t *values, size_t count);
bool one_in(unsigned int n);

unsigned int number(const char *text);
/* These return 0 or a negative errno. A line loses its newline. */
int write_file(const char *path, const char *text);
int read_line(const char *path, char *line, size_t size);
/* Lists the paths that match, of which there must be one. */
void find_paths(const char *pattern, glob_t *paths);
const char *random_path(const glob_t *paths);
void *shared_memory(size_t size);

int cpu_count(void);
/* Returns false if the CPU is offline. */
bool move_to(int cpu);
/* The child has a random sequence of its own, and dies with its parent. */
pid_t spawn(void);
/* The child must exit with 0, or by @signal if that is not 0. */
void reap(pid_t pid, int signal);
void check_pools_empty(void);

#endif /* STRESS_H */
