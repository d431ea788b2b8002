/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_SOURCE_H
#define _CSPERF_SOURCE_H

#include "core/path.h"
#include "dma.h"

/* Values of the drain parameter that are not a number of microseconds. */
#define CSPERF_DRAIN_AUTO	0
#define CSPERF_DRAIN_OFF	UINT_MAX

/* In csperf_request.owner: the CPUs of a recording share their trace. */
#define CSPERF_OWNER_SHARED	BIT(0)

/* What a CPU is to trace. @event must stay until the stop, and the rest until @aux is forgotten. */
struct csperf_request {
	struct perf_event *event;	/* who asks; not looked into here */
	struct csperf_aux *aux;
	struct csperf_dma *dma;		/* its mapping for the sink, or NULL */
	struct csperf_path *path;	/* may be NULL if there is a @gap */
	u64 owner;			/* those with the same share buffers; not 0 or ~0 */
	u8 id;				/* the trace ID */
	bool kernel;			/* it traces the kernel */
	bool paused;			/* the tracer is to stay off, though the request goes on */
	bool announced;			/* the reader knows what CPU @id means */
	bool by_thread;			/* no record may hold the trace of two threads */
	enum csperf_gap gap;		/* if set, why the CPU cannot be traced */
};

/* What a source needs of perf. */
struct csperf_source_client {
	/* Tell the reader what is new, and learn the room. After @last, it may take a snapshot. */
	void (*publish)(const struct csperf_request *request, bool last);
	/* Trace with the request's ID is about to reach a buffer. Returns whether it was told. */
	bool (*announce)(const struct csperf_request *request);
};

/* One CPU's side of tracing. */
struct csperf_source {
	const struct csperf_source_client *client;
	struct csperf_request request;	/* the latest; it does not change while joined */
	struct csperf_config *config;	/* NULL once the request is stopped */
	struct csperf_sink *sink;	/* which it has joined, or left with its trace inside */
	struct hlist_node link;		/* in that sink's list, while joined */
	bool running;			/* the tracer may be on; set under the sink's lock */
	bool late;			/* it missed a drain's deadline; under that lock */
	u64 armed;			/* when its timer will fire; 0 once it has */
	unsigned long sleeps;		/* how often the CPU has been powered down */
	bool tracing;			/* the tracer is on */
	bool failed;			/* it has misbehaved, and the buffer does not say so yet */
	bool busy;			/* the source is being worked on; an NMI must keep out */
};

extern unsigned int csperf_drain_us;

/* source.c; these run on the source's CPU with interrupts off. */
void csperf_source_start(struct csperf_source *source, const struct csperf_request *request,
			 struct csperf_config *config);
bool csperf_source_stop(struct csperf_source *source, bool flush, enum csperf_gap gap);
void csperf_source_publish(struct csperf_source *source);
void csperf_source_pause(struct csperf_source *source, bool paused);
void csperf_source_interrupt(struct csperf_source *source);
void csperf_source_tick(struct csperf_source *source, bool due);
void csperf_source_flush(struct csperf_source *source, const struct csperf_aux *forget);
void csperf_source_sleep(struct csperf_source *source);

/* cpu.c; the first four need interrupts off, and the others may sleep */
struct csperf_source *csperf_this_source(void);
void csperf_cpu_arm(struct csperf_source *source, u64 when);
void csperf_cpu_interrupt(struct csperf_source *source);
void csperf_cpus_drain(void);
void csperf_cpu_sync(int cpu);
void csperf_cpu_online(int cpu);
void csperf_cpus_forget(struct csperf_aux *aux, int cpu);
void csperf_cpus_init(const struct csperf_source_client *client);
void csperf_cpus_exit(void);

#endif /* _CSPERF_SOURCE_H */
