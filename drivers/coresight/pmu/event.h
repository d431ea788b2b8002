/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_EVENT_H
#define _CSPERF_EVENT_H

#include <linux/perf_event.h>

#include "core/feed.h"
#include "session.h"

/**
 * struct csperf_event - our part of a perf event
 * @client: how the core calls back. An inherited event uses its parent's,
 *	because its trace may be published after it is gone.
 * @event: perf's part
 * @session: the hardware that it holds
 * @config: the session's, with this event's filters
 * @lazy: a context switch may leave its trace in the sink
 * @running: the feed of its CPU has its run
 */
struct csperf_event {
	struct csperf_client client;
	struct perf_event *event;
	struct csperf_session *session;
	struct csperf_config config;
	bool lazy;
	bool running;
};

static inline struct csperf_event *to_csperf_event(struct perf_event *event)
{
	return event->pmu_private;
}

#endif /* _CSPERF_EVENT_H */
