/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_PMU_H
#define _CSPERF_PMU_H

#include <linux/perf_event.h>

#include "bus/bus.h"
#include "session.h"
#include "sink/source.h"

/* Our part of a perf event. */
struct csperf_event {
	struct perf_event *event;
	struct list_head link;		/* in cpu_events, if it has a CPU and no parent */
	struct csperf_session *session;
	struct csperf_config config;	/* the session's, with this event's filters */
	bool by_thread;			/* as in its request */
	bool running;			/* its CPU's source has its request */
};

static inline struct csperf_event *to_csperf_event(struct perf_event *event)
{
	return event->pmu_private;
}

extern struct pmu csperf_pmu;
extern const struct attribute_group *csperf_pmu_groups[];
extern const struct csperf_observer csperf_pmu_observer;

/* How often a task has been scheduled on a CPU that its event could not trace. */
extern atomic64_t csperf_untraced_runs;

void csperf_formats_init(void);
void csperf_pmu_cpu_online(int cpu);

/* buffer.c */
extern const struct csperf_source_client csperf_buffer_client;
void *csperf_buffer_setup(struct perf_event *event, void **pages, int nr_pages, bool overwrite);
void csperf_buffer_free(void *aux);
bool csperf_buffer_prepare(struct perf_event *event, struct csperf_request *request);
int csperf_buffer_lacks_cpu(void *event);

/* switch.c */
int csperf_switch_get(struct csperf_why *why);
void csperf_switch_put(void);

#endif /* _CSPERF_PMU_H */
