/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_WINDOW_H
#define _CSPERF_WINDOW_H

#include <linux/atomic.h>

#include "aux.h"
#include "core/ids.h"
#include "dma.h"
#include "frames.h"

struct csperf_sink_stats {
	u64 bytes;
	u64 copied_bytes;
	u64 drains;
	atomic64_t losses;
};

/**
 * struct csperf_share - one source's part of a window
 * @framer: has its AUX buffer and trace ID
 * @gap: why trace is missing after it
 * @goes_on: the source was not stopped, so its next part need not begin with a sync
 */
struct csperf_share {
	struct csperf_framer framer;
	enum csperf_gap gap;
	bool goes_on;
};

/**
 * struct csperf_sink_window - a window, and whose trace is in it
 * @hw: what the driver sees
 * @name: the sink's
 * @stats: the sink's
 * @staging: the sink's own memory
 * @direct: @hw lies in the AUX buffer of the only share, not in @staging
 * @spill: it would, but that buffer is full, so the trace waits here for the reader
 * @dma: with @direct, that buffer's mapping if it needs one
 * @pos: with @direct, where in that buffer
 * @nr_shares: entries in use in @shares
 * @shares: one for each source
 * @splitter: knows the share of each trace ID
 */
struct csperf_sink_window {
	struct csperf_window hw;
	const char *name;
	struct csperf_sink_stats *stats;
	struct csperf_dma staging;
	bool direct;
	bool spill;
	struct csperf_dma *dma;
	u64 pos;
	unsigned int nr_shares;
	struct csperf_share shares[CSPERF_ID_LIMIT];
	struct csperf_splitter splitter;
};

static inline size_t csperf_window_filled(const struct csperf_sink_window *window)
{
	return window->hw.wrapped ? window->hw.size : window->hw.next;
}

static inline struct csperf_share *csperf_window_share(struct csperf_sink_window *window, u8 id)
{
	return container_of(window->splitter.to[id], struct csperf_share, framer);
}

int csperf_window_alone(struct csperf_sink_window *window, struct csperf_aux *aux,
			struct csperf_dma *dma, size_t align);
void csperf_window_staged(struct csperf_sink_window *window);
void csperf_window_add(struct csperf_sink_window *window, struct csperf_aux *aux, u8 id);
void csperf_window_deliver(struct csperf_sink_window *window, bool raw);
void csperf_window_discard(struct csperf_sink_window *window, const bool *stuck);
void csperf_window_lose(struct csperf_sink_window *window, struct csperf_aux *aux,
			enum csperf_gap cause);

#endif /* _CSPERF_WINDOW_H */
