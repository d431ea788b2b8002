/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeping the files that a program maps. A test suite deletes or rebuilds a program
 * a moment after it ran, and perf's records of that come too late.
 */
#ifndef CSTRACE_KEEPER_H
#define CSTRACE_KEEPER_H

#include <pthread.h>

#include "machine/proc.h"

struct keeper {
	int wakeup;		/* is readable when keeper_collect() has work */
	struct event_ring *rings;
	size_t nr_rings;

	pthread_mutex_t lock;	/* covers what follows */
	struct kept *files;
	size_t nr_files;
	u64 copied_bytes;
};

void keeper_start(struct keeper *keeper);
void keeper_take_mapped(struct keeper *keeper, pid_t pid);
void keeper_follow(struct keeper *keeper, pid_t pid);
void keeper_collect(struct keeper *keeper);
int keeper_open(struct keeper *keeper, const char *path, size_t nth);
void keeper_stop(struct keeper *keeper);

#endif
