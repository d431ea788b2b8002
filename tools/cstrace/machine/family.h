/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The processes that are traced: starting a command, holding them all back, and
 * watching them for a crash. All that is done with ptrace, as the kernel then lets
 * them go whenever we end, and however. One thread must make all the calls.
 */
#ifndef CSTRACE_FAMILY_H
#define CSTRACE_FAMILY_H

#include <signal.h>

#include "input/live.h"
#include "machine/proc.h"
#include "table.h"

struct family {
	struct ids roots;	/* the processes that the user named */
	struct ids helpers;	/* children of ours that are not of the family */

	/* If it is a command: */
	pid_t child;
	bool has_begun, has_ended;
	int status;		/* as wait() gives it */

	int helper_status;	/* of the last one that has failed, or 0 */

	bool is_holding, has_warned;
	struct stop *stops;	/* the threads that are held */
	size_t nr_stops;

	/* If it is watched: called while a thread stands at a fault, or at the command's end. */
	void (*on_ending)(void *context);
	void *context;
	struct table faults;	/* the last of each process */
	struct fatal_signal fatal;
};

int family_start(struct family *family, char **command, const sigset_t *mask);
void family_begin(struct family *family);
struct ids family_processes(const struct family *family);
void family_hold(struct family *family);
void family_release(struct family *family);
void family_reap(struct family *family);
void family_finish(struct family *family);

#endif
