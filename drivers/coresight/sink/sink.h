/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_SINK_H
#define _CSPERF_SINK_H

#include <linux/atomic.h>

#include "core/graph.h"
#include "frames.h"
#include "source.h"

/* The shortest and the longest time between two looks at a sink's level. */
#define CSPERF_LOOK_MIN_NS	(100 * NSEC_PER_USEC)
#define CSPERF_LOOK_MAX_NS	(4 * NSEC_PER_MSEC)

/* Those sources of a window that may see each other's trace. */
struct csperf_owner {
	u64 key;				/* their csperf_request.owner */
	unsigned int joined;			/* how many are joined to the sink; never 0 */
	const struct csperf_request *host;	/* whose AUX buffer gets the trace */
	size_t rank;				/* by which that was picked */
	enum csperf_gap gap;			/* why trace is missing after it */
};

/* A window, and whose trace is in it. Index 0 of @owners and @outputs stands for nobody. */
struct csperf_sink_window {
	struct csperf_window hw;	/* what the driver sees */
	struct csperf_window staging;	/* the sink's own memory */
	struct page *page;		/* an ETR's pages for that */
	bool direct;			/* @hw lies in the AUX buffer of the only owner's host */
	u64 pos, align;			/* at this position, a multiple of that */
	const struct csperf_aux *reusable;	/* that buffer, if the next may be its rest */
	bool split;			/* it may hold bytes that an owner must not see */
	unsigned int sources;		/* the most that have been joined at once */
	u64 opened, looked;		/* when it was started, and its level last read */
	size_t level;
	unsigned int nr_owners;
	u8 owner_of[CSPERF_FRAME_IDS];	/* by trace ID */
	struct csperf_owner owners[CSPERF_ID_LIMIT];
	struct csperf_output outputs[CSPERF_ID_LIMIT];
};

struct csperf_sink {
	struct csperf_node *node;
	struct list_head maps;		/* of AUX buffers; under the graph's lock */
	size_t staging_size;		/* for the next time that it is opened */
	bool need_sync;			/* it does not see the CPU's caches */

	raw_spinlock_t drain_lock;	/* held to join, leave, drain and split */
	raw_spinlock_t lock;		/* held during a pause; covers the device and the rest */
	struct hlist_head joined;	/* the sources that trace into it, newest first */
	struct csperf_sink_window *window;	/* the one that it fills, or will */
	bool on;			/* it does */
	bool due;			/* that window needs a drain, or is getting one */
	u64 next_look;			/* when to read its level; 0 if its interrupt will tell */
	u64 staged_until;		/* no window is direct before this time */
	u64 split_until;		/* and each is ready for another owner before this */
	size_t recent_fill;		/* the most that one window has lately held */
	bool stuck;			/* it did not stop, and may write to its last window */
	u64 unflushed;			/* whose trace a failed flush left behind; ~0 if many */
	struct {
		u64 bytes, copied_bytes, drains;
		atomic64_t losses;
	} stats;
	struct csperf_sink_window windows[2];	/* it fills one while the other is split */
};

static inline bool csperf_sink_is_raw(const struct csperf_sink *sink)
{
	return sink->node->desc.kind == CSPERF_TRBE;
}

/* How long a drain waits for the other CPUs to turn their tracers off. */
extern unsigned int csperf_deadline_us;

/* sink.c; these may sleep */
int csperf_sink_create(struct csperf_node *node);
int csperf_sink_open(struct csperf_sink *sink, struct csperf_why *why);
void csperf_sink_close(struct csperf_sink *sink);
void csperf_sink_unmap_all(struct csperf_sink *sink);

/* drain.c; these run on the source's CPU with interrupts off, and all but the last its tracer */
bool csperf_sink_join(struct csperf_sink *sink, struct csperf_source *source);
bool csperf_sink_resume(struct csperf_sink *sink, struct csperf_source *source);
bool csperf_sink_leave(struct csperf_sink *sink, struct csperf_source *source, bool flush,
		       enum csperf_gap gap);
void csperf_sink_drain(struct csperf_sink *sink, struct csperf_source *source);
bool csperf_sink_look(struct csperf_sink *sink, bool due);

/* window.c and deliver.c, for drain.c */
void csperf_window_place(struct csperf_sink *sink, bool may_be_direct);
bool csperf_window_reuse(struct csperf_sink_window *window, const struct csperf_request *request);
void csperf_window_pace(struct csperf_sink *sink);
bool csperf_window_is_due(struct csperf_sink *sink);
void csperf_window_pick_hosts(struct csperf_sink *sink, bool resuming);
void csperf_window_deliver(struct csperf_sink *sink, struct csperf_sink_window *window, int status);
void csperf_sink_lose(struct csperf_sink *sink, struct csperf_aux *aux, enum csperf_gap cause,
		      size_t skip);

#endif /* _CSPERF_SINK_H */
