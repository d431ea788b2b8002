/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_SOURCE_H
#define _CSPERF_SOURCE_H

#include "core/path.h"
#include "sink.h"

/* Values of the drain parameter that are not a number of microseconds. */
#define CSPERF_DRAIN_AUTO	0
#define CSPERF_DRAIN_OFF	UINT_MAX

struct csperf_source;
struct perf_event;

/**
 * struct csperf_request - what a CPU is to trace, and where to
 * @event: who asks; not looked into here
 * @aux: where the trace goes
 * @dma: that buffer's mapping for the sink, or NULL
 * @path: how it gets to the sink; may be NULL if there is a @gap
 * @id: the trace ID
 * @gap: if set, the CPU cannot be traced, and the buffer is to say so
 *
 * All must stay until csperf_source_flush() has been told to forget it.
 */
struct csperf_request {
	struct perf_event *event;
	struct csperf_aux *aux;
	struct csperf_dma *dma;
	struct csperf_path *path;
	u8 id;
	enum csperf_gap gap;
};

/**
 * struct csperf_source_client - what a source needs of perf and of its CPU
 * @publish: tell the reader what is new in the buffer, and learn its free
 *	space. With @last, no sink holds any more of its trace.
 * @announce: trace with the request's ID is about to reach the buffer
 * @arm: call csperf_source_tick() in about so many nanoseconds
 */
struct csperf_source_client {
	void (*publish)(struct csperf_source *source, bool last);
	void (*announce)(struct csperf_source *source);
	void (*arm)(struct csperf_source *source, u64 delay);
};

/**
 * struct csperf_source - one CPU's side of tracing
 * @client: see above
 * @member: what a sink knows of it
 * @request: the latest, until all its trace is published; else @request.aux is NULL
 * @config: what to trace. NULL once the request is stopped, when its trace lingers.
 * @sink: the sink that may hold trace for the request
 * @sleeps: how often the CPU has been powered down
 * @tracing: the tracer is enabled
 * @paused: the tracer is to stay off, though the request goes on
 * @failed: the tracer has misbehaved, and the buffer does not say so yet
 * @busy: the source is being worked on; an NMI must keep out
 */
struct csperf_source {
	const struct csperf_source_client *client;
	struct csperf_member member;
	struct csperf_request request;
	struct csperf_config *config;
	struct csperf_sink *sink;
	unsigned long sleeps;
	bool tracing;
	bool paused;
	bool failed;
	bool busy;
};

/**
 * enum csperf_stop - what becomes of the trace of a request that is stopped
 * @CSPERF_STOP_LINGER: it stays in the sink until the next drain
 * @CSPERF_STOP_PUBLISH: it is published at once
 * @CSPERF_STOP_CUT: the same, and a gap follows, as nobody asked for the stop
 */
enum csperf_stop {
	CSPERF_STOP_LINGER,
	CSPERF_STOP_PUBLISH,
	CSPERF_STOP_CUT,
};

extern unsigned int csperf_drain_us;

static inline bool csperf_source_lingers(const struct csperf_source *source)
{
	return source->request.aux && !source->config;
}

void csperf_source_init(struct csperf_source *source, const struct csperf_source_client *client,
			void (*kick)(struct csperf_member *member));

/* These run on the source's CPU with interrupts off. */
void csperf_source_start(struct csperf_source *source, const struct csperf_request *request,
			 struct csperf_config *config, bool paused);
bool csperf_source_stop(struct csperf_source *source, enum csperf_stop how);
void csperf_source_pause(struct csperf_source *source, bool paused);
void csperf_source_yield(struct csperf_source *source);
void csperf_source_resume(struct csperf_source *source);
void csperf_source_tick(struct csperf_source *source, bool due);
void csperf_source_flush(struct csperf_source *source, const void *forget);
void csperf_source_sleep(struct csperf_source *source);

#endif /* _CSPERF_SOURCE_H */
