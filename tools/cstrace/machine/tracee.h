/* SPDX-License-Identifier: GPL-2.0-only */
/* A process that is to be captured, and the function in it that ends the capture. */
#ifndef CSTRACE_TRACEE_H
#define CSTRACE_TRACEE_H

#include <sys/types.h>

#include "program/image.h"

struct tracee {
	pid_t pid;
	bool is_child;
	bool held;		/* a child, stopped before its first instruction */

	char *object;		/* the path of the trigger's file */
	u64 *offsets;		/* in it, of the trigger's clones and inlined copies too */
	size_t nr_offsets;
	int *breakpoints;	/* one for each thread, and for the threads that it starts */
	size_t nr_breakpoints;
	bool unwatchable, triggered;
};

/* On failure these print the cause. */
int tracee_start(struct tracee *tracee, char **command);
int tracee_find_trigger(struct tracee *tracee, const char *symbol, const char *object);

char *tracee_filter(const struct tracee *tracee);
bool tracee_is_trigger(const struct tracee *tracee, const struct image *image, u64 offset);
void tracee_release(struct tracee *tracee);
bool tracee_has_triggered(struct tracee *tracee);
void tracee_unwatch(struct tracee *tracee);
void tracee_finish(struct tracee *tracee);

#endif
