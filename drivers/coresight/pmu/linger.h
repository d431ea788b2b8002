/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_LINGER_H
#define _CSPERF_LINGER_H

struct perf_event;

/* These act on the calling CPU, whose interrupts must be off. */
void csperf_linger_begin(struct perf_event *event);
void csperf_linger_end(void);
void csperf_linger_look(void);

void csperf_linger_init(void);
void csperf_linger_exit(void);

#endif /* _CSPERF_LINGER_H */
