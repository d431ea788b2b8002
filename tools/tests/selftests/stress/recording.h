/* SPDX-License-Identifier: GPL-2.0-only */
/* A process that records itself, and then checks what it got. */
#ifndef STRESS_RECORDING_H
#define STRESS_RECORDING_H

#include <stdio.h>

#include "decode.h"

enum mode {
	MODE_THREAD,	/* this thread, on any CPU */
	MODE_SNAPSHOT,	/* the same, into a buffer that is overwritten */
	MODE_SCATTERED,	/* the same, into pages that are not contiguous */
	MODE_KERNEL,	/* the same, with the kernel */
	MODE_CONTEXT,	/* the same, with context IDs */
	MODE_TASK,	/* this thread, on one CPU */
	MODE_INHERIT,	/* the same, and the loops run in children */
	MODE_SHARING,	/* MODE_TASK with context IDs, so that its CPUs could share trace */
	MODE_FAMILY,	/* MODE_INHERIT with context IDs, as perf records by default */
	MODE_CPU,	/* all of one CPU's user space */
	NR_MODES
};

struct recording {
	enum mode mode;
	int cpu;		/* for the modes that have one */
	size_t aux_pages;
	const char *sink;	/* or NULL */

	struct cs_event event;
	unsigned long turns[LOOPS_PER_OWNER];
	struct story ran;
	struct findings found;
	unsigned int gaps;	/* a bit for each cause */
	bool stranger;		/* a record with the TID of a task that is not traced */
	bool stray;		/* bytes that no AUX or HW_ID record accounts for */
};

enum mode mode_named(const char *name);

static inline bool mode_has_cpu(enum mode mode)
{
	return mode >= MODE_TASK;
}

/* Opens, maps and enables. Returns 0, or a negative errno and leaves nothing open. */
int recording_start(struct recording *recording);
/* Runs one of the recording's loops for a random number of turns. */
void recording_loop(struct recording *recording, unsigned int loop);
/* Disables, decodes and closes. */
void recording_finish(struct recording *recording);

bool recording_is_exact(const struct recording *recording);
/* Prints, in one line, what became of each loop that ran, and whatever else was found. */
void recording_print(const struct recording *recording, FILE *to);
/* Fails if it has trace that it should not have or, with no @excuse, lacks some outside a gap. */
void recording_check(const struct recording *recording, bool excuse);
/* Fails unless a new recording of a visit to every online CPU is exact. */
void check_exact_tour(void);

#endif /* STRESS_RECORDING_H */
