/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_SESSION_H
#define _CSPERF_SESSION_H

#include <linux/refcount.h>
#include <uapi/linux/csperf.h>

#include "core/path.h"

/**
 * struct csperf_recording - what the events of one process have in common
 * @link: in the list of recordings; under the graph's lock
 * @users: how many sessions it has; under the graph's lock
 * @opener: the process. The kernel never sees a perf.data file; this stands for it.
 * @ids: the trace IDs that its per-thread events have taken
 * @ambiguous: the user has been told that one of them means two CPUs
 */
struct csperf_recording {
	struct list_head link;
	unsigned int users;
	struct pid *opener;
	struct csperf_id_table ids;
	bool ambiguous;
};

/**
 * struct csperf_session_cpu - how a session traces one CPU
 * @path: its path, or NULL if it cannot be traced
 * @excuse: if so, why not
 * @sink_id: the ID of the path's sink
 * @id: its trace ID; 0 until it has one
 * @told: the user has been told that it is not traced
 *
 * Once the session is open, this is changed only on its own CPU.
 */
struct csperf_session_cpu {
	struct csperf_path *path;
	char *excuse;
	u32 sink_id;
	u8 id;
	bool told;
};

/**
 * struct csperf_session - the hardware that an event holds
 * @refs: the event, those inherited from it, and its AUX buffer
 * @graph: the machine
 * @recording: the events that it belongs with
 * @config: the event's options
 * @cpu: the event's CPU, or -1 for a per-thread event
 * @nr_cpus: one, or one for each possible CPU
 * @cpus: see csperf_session_cpu()
 */
struct csperf_session {
	refcount_t refs;
	struct csperf_graph *graph;
	struct csperf_recording *recording;
	struct csperf_config config;
	int cpu;
	unsigned int nr_cpus;
	struct csperf_session_cpu cpus[] __counted_by(nr_cpus);
};

static inline struct csperf_session_cpu *csperf_session_cpu(struct csperf_session *session, int cpu)
{
	return &session->cpus[session->cpu < 0 ? cpu : 0];
}

static inline struct csperf_session *csperf_session_get(struct csperf_session *session)
{
	refcount_inc(&session->refs);
	return session;
}

struct csperf_session *csperf_session_open(struct csperf_graph *graph, int cpu, u32 sink_id,
					   const struct csperf_config *config,
					   struct csperf_why *why);
void csperf_session_put(struct csperf_session *session);
enum csperf_gap csperf_session_ready(struct csperf_session *session, int cpu);

#endif /* _CSPERF_SESSION_H */
