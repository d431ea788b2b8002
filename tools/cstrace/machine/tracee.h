/* SPDX-License-Identifier: GPL-2.0-only */
/* A process that is to be captured, and the function in it that ends the capture. */
#ifndef CSTRACE_TRACEE_H
#define CSTRACE_TRACEE_H

#include <sys/types.h>

#include "util.h"

struct tracee {
	pid_t pid;
	bool is_child;
	bool held;		/* a child, stopped before its first instruction */

	char *object;		/* the path of the trigger's file */
	u64 offset;		/* of the trigger in it */
	int *breakpoints;	/* one for each thread, and for the threads that it starts */
	size_t nr_breakpoints;
	bool unwatchable;
};

/* On failure these print the cause. */
int tracee_start(struct tracee *tracee, char **command);
int tracee_find_trigger(struct tracee *tracee, const char *symbol, const char *object);

void tracee_release(struct tracee *tracee);
bool tracee_has_triggered(struct tracee *tracee);
void tracee_unwatch(struct tracee *tracee);
void tracee_finish(struct tracee *tracee);

#endif
