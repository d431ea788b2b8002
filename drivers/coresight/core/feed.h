/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_FEED_H
#define _CSPERF_FEED_H

#include "route.h"
#include "sink.h"

/* Values of the drain parameter that are not a number of microseconds. */
#define CSPERF_DRAIN_AUTO	0
#define CSPERF_DRAIN_OFF	UINT_MAX

struct csperf_run;

/**
 * struct csperf_client - whoever asks for trace
 * @publish: tell the reader what is new in the ring, and learn its free space.
 *	With @more, the run goes on.
 * @announce: trace with the run's ID is about to reach the ring
 *
 * Both are called on the run's CPU with interrupts off, maybe after its end.
 */
struct csperf_client {
	void (*publish)(const struct csperf_run *run, bool more);
	void (*announce)(const struct csperf_run *run);
};

/**
 * struct csperf_run - a request to trace this CPU
 * @client: who asks
 * @ring: where the trace goes
 * @config: what to trace; needed only until csperf_feed_stop()
 * @route: how it gets to a sink; may be NULL if there is a @gap
 * @dma: the ring's mapping for that sink, or NULL
 * @id: the trace ID
 * @wakeups: how often in a row the task has been woken only to publish
 * @gap: if set, the CPU cannot be traced, and the ring is to say so
 *
 * The client, ring and route must stay until csperf_feeds_forget() returns.
 */
struct csperf_run {
	struct csperf_client *client;
	struct csperf_ring *ring;
	struct csperf_config *config;
	struct csperf_route *route;
	struct csperf_dma *dma;
	u8 id;
	u8 wakeups;
	enum csperf_gap gap;
};

/**
 * enum csperf_stop - how soon the trace of a stopped run must be published
 * @CSPERF_STOP_LAZILY: by the next drain, as any task on this CPU can publish
 *	it. Until then the run lingers, and costs little to start again.
 * @CSPERF_STOP_SOON: now if it can be; the caller may hold a lock that other
 *	CPUs are spinning on, so otherwise as soon as interrupts are on again
 * @CSPERF_STOP_NOW: before the call returns
 * @CSPERF_STOP_CUT: the same, and a gap follows, as nobody asked for the stop
 */
enum csperf_stop {
	CSPERF_STOP_LAZILY,
	CSPERF_STOP_SOON,
	CSPERF_STOP_NOW,
	CSPERF_STOP_CUT,
};

extern unsigned int csperf_drain_us;

/* These act on the calling CPU, whose interrupts must be off. */
void csperf_feed_start(const struct csperf_run *run, bool paused);
bool csperf_feed_stop(enum csperf_stop how);
void csperf_feed_pause(bool paused);
const struct csperf_run *csperf_feed_lingering(void);
bool csperf_feed_is_active(void);

/* Interrupts must be off. */
void csperf_feed_hurry(int cpu);
bool csperf_feed_is_hurried(int cpu);

/* These may sleep. */
void csperf_feed_sync(int cpu);
void csperf_feeds_forget(const void *client_or_ring, int cpu);
void csperf_feed_online(int cpu);
void csperf_feeds_init(void);
void csperf_feeds_exit(void);

#endif /* _CSPERF_FEED_H */
