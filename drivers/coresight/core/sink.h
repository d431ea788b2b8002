/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_SINK_H
#define _CSPERF_SINK_H

#include <linux/atomic.h>
#include <linux/spinlock.h>

#include "dma.h"
#include "frames.h"
#include "graph.h"
#include "pace.h"
#include "ring.h"

/* Pass as patience to wait until the drain is done, if need be by force. */
#define CSPERF_WAIT_FULLY	U64_MAX

/* A CPU that has not paused after this long is left behind, with a gap. */
#define CSPERF_FORCE_NS		(500 * NSEC_PER_MSEC)

/**
 * struct csperf_tap - one tracer's part in a sink's capture
 * @kick: makes the tap's CPU look at the sink soon; called with the sink locked
 * @link: in the sink's list
 * @framer: has the ring and the trace ID
 * @attached: the sink may hold trace of this tap, and has its ring
 * @active: the tracer may be running, so the sink must not stop
 * @lingering: the CPU has gone on to other things, and wants a kick on detach
 * @spoilt: the sink stopped under the running tracer; its trace is dropped
 * @gap: why trace will be missing after this capture; set while @active
 */
struct csperf_tap {
	void (*kick)(struct csperf_tap *tap);
	struct list_head link;
	struct csperf_framer framer;
	bool attached;
	bool active;
	bool lingering;
	bool spoilt;
	enum csperf_gap gap;
};

struct csperf_sink_stats {
	u64 bytes;
	u64 copied_bytes;
	u64 drains;
	atomic64_t losses;
};

/**
 * struct csperf_sink - the one owner of a sink
 * @node: the device
 * @pool: its trace IDs
 * @maps: the rings that are mapped for it; under the graph's lock
 * @staging_size: the size of @staging the next time that the sink is opened
 * @staging: memory for trace that must be copied, while the sink is open
 * @lock: covers the rest, the attached taps and the device's registers
 * @capturing: the device is on, as it is while there are taps unless it has failed
 * @taps: the attached taps
 * @nr_active: how many of them are active
 * @direct: the mapping of the ring that the device writes into, or NULL
 * @window: what the device is filling
 * @pos: with @direct, the window's position in the ring
 * @capacity: how many bytes this capture can take without loss
 * @contended: more than one tap wanted this capture
 * @shared_until: captures are not direct before this time, in jiffies
 * @eager_until: before this time, a direct capture ends when its tap leaves,
 *	even if that could linger
 * @pausing: the active taps have been asked to leave
 * @pause_since: when they were
 * @pace: when to drain
 * @stats: what sysfs shows
 * @splitter: knows the tap for each trace ID
 */
struct csperf_sink {
	struct csperf_node *node;
	struct csperf_id_pool pool;
	struct list_head maps;
	size_t staging_size;
	struct csperf_dma staging;

	raw_spinlock_t lock;
	bool capturing;
	struct list_head taps;
	unsigned int nr_active;
	struct csperf_dma *direct;
	struct csperf_window window;
	u64 pos;
	size_t capacity;
	bool contended;
	u64 shared_until;
	u64 eager_until;
	bool pausing;
	u64 pause_since;
	struct csperf_pace pace;
	struct csperf_sink_stats stats;
	struct csperf_splitter splitter;
};

static inline bool csperf_tap_is_attached(const struct csperf_tap *tap)
{
	/* Pairs with tap_detach(): the ring is complete. */
	return smp_load_acquire(&tap->attached);
}

/* sink-memory.c; these may sleep */
struct csperf_sink *csperf_sink_alloc(struct csperf_node *node, struct csperf_ids *ids);
void csperf_sink_free(struct csperf_sink *sink);
int csperf_sink_open(struct csperf_sink *sink, struct csperf_why *why);
void csperf_sink_close(struct csperf_sink *sink);
int csperf_sink_map(struct csperf_sink *sink, struct csperf_dma *dma, struct csperf_ring *ring);
void csperf_sink_unmap(struct csperf_dma *dma);
void csperf_sink_unmap_all(struct csperf_sink *sink);

/* sink.c; these need interrupts off */
int csperf_sink_join(struct csperf_sink *sink, struct csperf_tap *tap, struct csperf_ring *ring,
		     struct csperf_dma *dma, u8 id);
bool csperf_sink_rejoin(struct csperf_sink *sink, struct csperf_tap *tap);
bool csperf_sink_leave(struct csperf_sink *sink, struct csperf_tap *tap, bool linger);
bool csperf_sink_await(struct csperf_sink *sink, struct csperf_tap *tap, u64 patience);
bool csperf_sink_is_due(struct csperf_sink *sink);
void csperf_sink_lose(struct csperf_sink *sink, struct csperf_ring *ring, enum csperf_gap cause);

#endif /* _CSPERF_SINK_H */
