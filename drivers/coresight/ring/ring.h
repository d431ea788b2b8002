/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_RING_H
#define _CSPERF_RING_H

#include "core/graph.h"

/**
 * struct csperf_ring - a sink that overwrites its oldest trace, for as long as CPUs feed it
 * @sink: the device
 * @user: see &csperf_path.user; a device is shared only by paths with the same pointer
 * @window: the user's memory, which it may change while the ring is not @on
 * @halted: optional; called on each CPU that stops feeding because the ring is @held
 * @lock: covers the device and what follows
 * @feeds: how many CPUs feed it, or will when they leave an idle state
 * @opens: the sink's count of that name when it was started
 * @held: no CPU is to feed it
 * @on: the sink is running
 * @status: that of &csperf_sink_ops.stop; -ENODATA if it has never been started
 *
 * A TRBE goes on from where it stopped. Any other sink starts anew.
 */
struct csperf_ring {
	struct csperf_node *sink;
	const char *user;
	struct csperf_window window;
	void (*halted)(struct csperf_ring *ring);

	raw_spinlock_t lock;
	unsigned int feeds;
	unsigned long opens;
	bool held;
	bool on;
	int status;
};

/* Whether the window of a ring that is off tells where its trace is. */
static inline bool csperf_ring_has_trace(const struct csperf_ring *ring)
{
	return !ring->status || ring->status == -ETIMEDOUT;
}

/* A user serialises its calls of these, and they may sleep. */
void csperf_ring_init(struct csperf_ring *ring, struct csperf_node *sink, const char *user);
int csperf_ring_attach(struct csperf_ring *ring, int cpu, const struct csperf_config *config,
		       struct csperf_why *why);
void csperf_ring_detach(struct csperf_ring *ring, int cpu);
void csperf_ring_hold(struct csperf_ring *ring, bool held);
ssize_t csperf_ring_level(struct csperf_ring *ring);

/* Any context. */
void csperf_rings_freeze(struct csperf_ring *rings, unsigned int count);

/* For the bus. The last two are called on the CPU in question. */
void csperf_ring_cpu_sync(int cpu);
void csperf_ring_cpu_hotplug(bool online);
void csperf_ring_cpu_idle(bool asleep);

#endif /* _CSPERF_RING_H */
