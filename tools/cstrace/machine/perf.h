/* SPDX-License-Identifier: GPL-2.0-only */
/* Running the perf tool. It has no terminal and no program of its own, and dies when we do. */
#ifndef CSTRACE_PERF_H
#define CSTRACE_PERF_H

#include "machine/proc.h"

/* What to record. */
struct perf_plan {
	const struct ids *processes;	/* NULL for all CPUs */
	const char *file;	/* to be written, or else */
	int stream;		/* where the trace goes */
	const char *buffer;	/* the size that the user gave, or NULL */
	u64 usual_buffer;
	unsigned int strobe;	/* trace one window in so many, or 0 for all */
	bool kernel, cycles, snapshot, snapshot_at_end;
	const char *filter;	/* or NULL */
};

struct perf {
	pid_t pid;
	int control;		/* ends when perf does */
	int messages, kernel_log;
	unsigned int unanswered;	/* commands */
	bool has_answered, has_ended;
};

int perf_start(struct perf *perf, const struct perf_plan *plan);
void perf_tell(struct perf *perf, const char *command);
void perf_listen(struct perf *perf);
bool perf_ask(struct perf *perf, const char *command);
void perf_explain(struct perf *perf);
void perf_explain_end(const struct perf *perf, int status);
void perf_close(struct perf *perf);

char *perf_copy_kernel(pid_t *sweeper);

#endif
