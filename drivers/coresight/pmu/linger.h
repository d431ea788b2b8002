/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_LINGER_H
#define _CSPERF_LINGER_H

#include <linux/sched.h>

struct perf_event;

/* perf ends a task's events when it exits, and when it executes a privileged program. */
static inline bool csperf_task_may_end(void)
{
	return (current->flags & PF_EXITING) || current->in_execve;
}

/* These act on the calling CPU, whose interrupts must be off. */
void csperf_linger_begin(struct perf_event *event);
void csperf_linger_end(void);
void csperf_linger_look(void);

void csperf_linger_init(void);
void csperf_linger_exit(void);

#endif /* _CSPERF_LINGER_H */
