/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_SESSION_H
#define _CSPERF_SESSION_H

#include <linux/refcount.h>
#include <uapi/linux/csperf.h>

#include "core/path.h"

/* What the events of one process have in common. The kernel never sees their perf.data. */
struct csperf_recording {
	struct list_head link;		/* this, @users and @cpus are under the graph's lock */
	unsigned int users;		/* its sessions */
	struct cpumask cpus;		/* those that it has had a per-CPU event for */
	struct pid *opener;
	u64 serial;			/* no other recording or AUX buffer has had this */
	struct csperf_id_table ids;	/* the trace IDs that its per-thread events have taken */
	bool ambiguous;			/* the user has been told that one of them means two CPUs */
};

/* How a session traces one CPU. Once the session is open, only that CPU changes it. */
struct csperf_session_cpu {
	struct csperf_path *path;	/* NULL if it cannot be traced */
	char *excuse;			/* if so, why not */
	bool told;			/* and whether the user knows */
	u32 sink_id;
	u8 id;				/* its trace ID; 0 until it has one */
};

/* The hardware that an event holds. */
struct csperf_session {
	refcount_t refs;		/* the event, those inherited from it, and its AUX buffer */
	struct csperf_graph *graph;
	struct csperf_recording *recording;
	struct csperf_config config;	/* the event's options */
	int cpu;			/* the event's, or -1 */
	unsigned int nr_cpus;		/* one, or with -1 one for each possible CPU */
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
