/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_SINK_H
#define _CSPERF_SINK_H

#include <linux/atomic.h>

#include "core/graph.h"
#include "pace.h"
#include "window.h"

/**
 * struct csperf_member - a source, as its sink knows it
 * @kick: makes its CPU turn the tracer off and join again, soon
 * @aux: where its trace goes
 * @dma: that buffer's mapping for this sink, or NULL
 * @id: its trace ID
 * @kernel: it traces the kernel
 * @running: its tracer may be on. Cleared by its CPU, with no lock.
 * @late: it missed a drain's deadline, and has not joined since
 * @link: in the sink's list, until a drain finds it not running
 */
struct csperf_member {
	void (*kick)(struct csperf_member *member);
	struct csperf_aux *aux;
	struct csperf_dma *dma;
	u8 id;
	bool kernel;
	bool running;
	bool late;
	struct list_head link;
};

/**
 * struct csperf_sink - the one owner of a sink
 * @node: the device
 * @maps: the AUX buffers that are mapped for it; under the graph's lock
 * @staging_size: the size of its own windows the next time that it is opened
 * @drain_lock: held for the whole of a drain; covers the window that is not open
 * @lock: held while the tracers pause; covers the rest, and the device's registers
 * @members: the sources whose trace it may hold
 * @windows: the device fills one while the other is split
 * @next: the one that it fills, or will
 * @on: it does
 * @due: that one is full enough to be drained
 * @splitting: the other has trace that is not delivered yet
 * @stuck: the device did not stop, and may still write to the other
 * @shared_until: no window is direct before this time, in jiffies
 * @pace: when to drain
 * @stats: what sysfs shows
 */
struct csperf_sink {
	struct csperf_node *node;
	struct list_head maps;
	size_t staging_size;

	raw_spinlock_t drain_lock;
	raw_spinlock_t lock;
	struct list_head members;
	struct csperf_sink_window windows[2];
	struct csperf_sink_window *next;
	bool on;
	bool due;
	bool splitting;
	bool stuck;
	u64 shared_until;
	struct csperf_pace pace;
	struct csperf_sink_stats stats;
};

/* How long a drain waits for the other CPUs to turn their tracers off. */
extern unsigned int csperf_deadline_us;

/* A hint that needs no lock: trace is waiting in the sink for room in its buffer. */
static inline bool csperf_sink_spills(const struct csperf_sink *sink)
{
	return READ_ONCE(READ_ONCE(sink->next)->spill);
}

/* sink.c; these may sleep */
int csperf_sink_create(struct csperf_node *node);
int csperf_sink_open(struct csperf_sink *sink, struct csperf_why *why);
void csperf_sink_close(struct csperf_sink *sink);
void csperf_sink_map(struct csperf_sink *sink, struct csperf_dma *dma, struct csperf_aux *aux);
void csperf_sink_unmap(struct csperf_dma *dma);
void csperf_sink_unmap_all(struct csperf_sink *sink);

/* drain.c; these run on the member's CPU with interrupts off, and all but the last its tracer */
int csperf_sink_join(struct csperf_sink *sink, struct csperf_member *member);
bool csperf_sink_rejoin(struct csperf_sink *sink, struct csperf_member *member);
void csperf_sink_drain(struct csperf_sink *sink, struct csperf_member *member);
void csperf_sink_leave(struct csperf_sink *sink, struct csperf_member *member);
bool csperf_sink_is_due(struct csperf_sink *sink);

#endif /* _CSPERF_SINK_H */
