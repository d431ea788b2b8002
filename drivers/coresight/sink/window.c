// SPDX-License-Identifier: GPL-2.0-only
/*
 * Placing a window, and delivering its trace once the sink has stopped.
 *
 * A direct window is the free part of one source's AUX buffer. Any other lies
 * in the sink's own memory, and is copied: split by trace ID, or put into frames
 * if the sink makes none.
 *
 * perf wakes the reader only when half the buffer is full, and the reader frees
 * nothing before it has saved all of that. So a buffer that is full will often
 * have room in a moment. A spill bridges that time, and is copied as it is.
 */
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "aux/pages.h"
#include "trace.h"
#include "window.h"

/* Marks a gap, as the writer of @aux. @window is any of its sink's, or NULL if it has none. */
void csperf_window_lose(struct csperf_sink_window *window, struct csperf_aux *aux,
			enum csperf_gap cause)
{
	if (!csperf_aux_gap(aux, cause))
		return;
	if (window)
		atomic64_inc(&window->stats->losses);
	trace_csperf_loss(window ? window->name : "none", cause);
}

/* A sink that takes virtual addresses can write across the buffer's end. */
static int raw_window(struct csperf_sink_window *window, struct csperf_aux *aux, size_t align)
{
	const struct csperf_aux_device device = {
		.align = align,
		.least = 2 * PAGE_SIZE + align,
		.pad = CSPERF_RAW_PAD,
	};
	struct csperf_aux_ring ring = { .base = aux->base, .size = aux->size };
	struct csperf_aux_window free;

	if (csperf_aux_has_trace(aux) ||
	    !csperf_aux_open(&ring, &device, aux->fill, csperf_aux_room(aux, aux->fill), &free))
		return -ENOSPC;

	window->pos = free.start;
	window->hw = (struct csperf_window) {
		.data = free.data,
		.size = free.size,
		.scratch = csperf_aux_scratch(aux->base),
	};

	return 0;
}

void csperf_window_staged(struct csperf_sink_window *window)
{
	struct csperf_dma *staging = &window->staging;

	window->direct = false;
	window->spill = false;
	if (staging->dev)
		csperf_dma_window(staging, 0, staging->size, staging->scattered, &window->hw);
	else
		window->hw = (struct csperf_window) {
			.data = staging->base + PAGE_SIZE,
			.size = staging->size,
			.scratch = staging->base,
		};
}

/* For a source that has the sink to itself. Returns 0, or -ENOSPC if a spill has not helped. */
int csperf_window_alone(struct csperf_sink_window *window, struct csperf_aux *aux,
			struct csperf_dma *dma, size_t align)
{
	/* A window in the last of the room could overrun, which a spill does not. */
	bool cramped = csperf_aux_room(aux, aux->fill) < 2 * csperf_aux_min_room(aux) &&
		       !csperf_aux_in_gap(aux);

	window->dma = dma;
	window->direct = !cramped &&
			 !(dma ? csperf_dma_aux_window(dma, aux, &window->pos, &window->hw) :
				 raw_window(window, aux, align));
	if (unlikely(!window->direct)) {
		if (csperf_aux_in_gap(aux))
			return -ENOSPC;
		csperf_window_staged(window);
	}
	window->spill = !window->direct;

	return 0;
}

/* Sends the trace with this ID to @aux, if it does not go there already. */
void csperf_window_add(struct csperf_sink_window *window, struct csperf_aux *aux, u8 id)
{
	struct csperf_share *share;

	if (window->splitter.to[id])
		return;

	share = &window->shares[window->nr_shares++];
	csperf_framer_init(&share->framer, aux, id);
	share->gap = CSPERF_GAP_NONE;
	share->goes_on = false;
	window->splitter.to[id] = &share->framer;
}

/* After a wrap only the newer part is in order with what will follow, so that is kept. */
static void deliver_direct(struct csperf_sink_window *window)
{
	struct csperf_framer *framer = &window->shares[0].framer;
	struct csperf_window *hw = &window->hw;

	if (window->dma)
		csperf_dma_aux_filled(window->dma, hw->offset, csperf_window_filled(window));
	if (unlikely(hw->wrapped)) {
		csperf_window_lose(window, framer->aux, CSPERF_GAP_OVERRUN);
		csperf_frame_announce(hw->data, framer->id);
	}
	csperf_aux_take(framer->aux, window->pos, hw->next);
}

static void deliver_spill(struct csperf_sink_window *window)
{
	struct csperf_framer *framer = &window->shares[0].framer;
	struct csperf_aux *aux = framer->aux;
	size_t size = min3(window->hw.next, csperf_aux_room(aux, aux->fill),
			   csperf_aux_overhang(aux->size));

	csperf_dma_sync(&window->staging, 0, size, true);
	memcpy(csperf_aux_at(aux, aux->fill), window->hw.data, size);
	csperf_dma_sync(&window->staging, 0, size, false);
	csperf_aux_take(aux, aux->fill, size);
	framer->full = size < window->hw.next;
}

static void deliver_split(struct csperf_sink_window *window)
{
	size_t size = csperf_window_filled(window);
	struct csperf_window *hw = &window->hw;
	bool alone = window->nr_shares == 1;

	csperf_dma_sync(&window->staging, 0, size, true);
	window->splitter.id = 0;
	if (unlikely(hw->wrapped)) {
		for (unsigned int i = 0; i < window->nr_shares; i++) {
			struct csperf_aux *aux = window->shares[i].framer.aux;

			/* A snapshot that this window fills by itself has lost nothing. */
			if (!(aux->overwrite && alone && size > aux->size))
				csperf_window_lose(window, aux, CSPERF_GAP_OVERRUN);
		}
		if (alone)
			window->splitter.id = window->shares[0].framer.id;
		csperf_split(&window->splitter, hw->data + hw->next, size - hw->next);
	}
	csperf_split(&window->splitter, hw->data, hw->next);
	csperf_dma_sync(&window->staging, 0, size, false);
}

static void window_close(struct csperf_sink_window *window)
{
	for (unsigned int i = 0; i < window->nr_shares; i++) {
		struct csperf_share *share = &window->shares[i];
		struct csperf_aux *aux = share->framer.aux;

		window->splitter.to[share->framer.id] = NULL;
		csperf_framer_finish(&share->framer);
		if (share->framer.full)
			share->gap = CSPERF_GAP_FULL;
		else if (window->hw.overflowed && !share->gap)
			share->gap = CSPERF_GAP_OVERRUN;

		/* A decoder starts afresh with each record, so end one at a sync if we can. */
		if (unlikely(share->gap))
			csperf_window_lose(window, aux, share->gap);
		else if (!share->goes_on || aux->fill - aux->first > aux->size / 4)
			csperf_aux_commit(aux);
	}
	window->nr_shares = 0;
}

/* Gives each source its trace. With @raw, the sink has one source and makes no frames. */
void csperf_window_deliver(struct csperf_sink_window *window, bool raw)
{
	if (window->direct) {
		deliver_direct(window);
	} else {
		if (window->spill && !window->hw.wrapped)
			deliver_spill(window);
		else if (raw)
			csperf_framer_put(&window->shares[0].framer, window->hw.data,
					  window->hw.next);
		else
			deliver_split(window);
		window->stats->copied_bytes += csperf_window_filled(window);
	}
	window_close(window);
}

/*
 * Gives each source its gap alone. With @stuck, the sink may write to the window
 * for as long as that is true, so the pages of an AUX buffer are never freed.
 */
void csperf_window_discard(struct csperf_sink_window *window, const bool *stuck)
{
	struct csperf_window *hw = &window->hw;

	if (stuck && window->direct) {
		for (void *at = PTR_ALIGN_DOWN(hw->data, PAGE_SIZE); at < hw->data + hw->size;
		     at += PAGE_SIZE)
			get_page(vmalloc_to_page(at));
		csperf_aux_fence(window->shares[0].framer.aux, window->pos, hw->size, stuck);
	}
	window_close(window);
}
