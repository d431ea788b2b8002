/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_EVENT_H
#define _CSPERF_EVENT_H

#include <linux/perf_event.h>

#include "session.h"

/**
 * struct csperf_event - our part of a perf event
 * @session: the hardware that it holds
 * @config: the session's, with this event's filters
 * @lazy: a context switch may leave its trace in the sink
 * @running: its CPU's source has its request
 * @watch: in the list of events that have mapped a snapshot buffer
 * @watched: perf's part, while it is
 * @disabled: it has been disabled since it last started
 * @rcu: for the sake of @watch
 */
struct csperf_event {
	struct csperf_session *session;
	struct csperf_config config;
	bool lazy;
	bool running;
	struct hlist_node watch;
	struct perf_event *watched;
	bool disabled;
	struct rcu_head rcu;
};

static inline struct csperf_event *to_csperf_event(struct perf_event *event)
{
	return event->pmu_private;
}

#endif /* _CSPERF_EVENT_H */
