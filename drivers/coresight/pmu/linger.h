/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_LINGER_H
#define _CSPERF_LINGER_H

#include "sink/source.h"

/* These act on the calling CPU, whose interrupts must be off. */
void csperf_linger_add(void);
enum csperf_stop csperf_linger_stop(struct perf_event *event, bool removed);
void csperf_linger_stopped(struct csperf_source *source);
struct pid_namespace *csperf_linger_hide(struct csperf_source *source);
void csperf_linger_published(struct csperf_source *source, struct pid_namespace *ns, bool last);
void csperf_linger_pmu_enable(struct pmu *pmu);

/* These may sleep. */
void csperf_linger_event_init(struct perf_event *event);
void csperf_linger_watch(struct perf_event *event);
void csperf_linger_unwatch(struct perf_event *event);
void csperf_linger_init(void);
void csperf_linger_exit(void);

#endif /* _CSPERF_LINGER_H */
