// SPDX-License-Identifier: GPL-2.0-only
/*
 * Getting a stopped window's trace to its owners. A direct window's is in place
 * already. A staged one's is copied as it is, unless it has to be split between
 * owners, or comes from a TRBE and has to be put into frames.
 */
#include <linux/dma-mapping.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "aux/window.h"
#include "sink.h"
#include "trace.h"

#define PAD	((size_t)CSPERF_FRAME_SIZE)

/* Marks a gap, as the writer of @aux. @sink is NULL for a CPU that has no path. */
void csperf_sink_lose(struct csperf_sink *sink, struct csperf_aux *aux, enum csperf_gap cause,
		      size_t skip)
{
	if (!csperf_aux_gap(aux, cause, skip))
		return;
	if (sink)
		atomic64_inc(&sink->stats.losses);
	trace_csperf_loss(sink ? csperf_node_name(sink->node) : "none", cause);
}

/*
 * Returns how many of @size bytes the owner takes, if at most @most. A snapshot takes
 * the newest, from *@skip on. Any other buffer takes the oldest, and then a gap.
 */
static size_t owner_reserve(struct csperf_owner *owner, size_t size, size_t most, size_t *skip)
{
	struct csperf_aux *aux = owner->host->aux;
	size_t room = csperf_aux_reserve(aux, min(size, most));

	*skip = aux->overwrite ? size - room : 0;
	if (room < size && !(aux->overwrite && room == CSPERF_SNAPSHOT_END(aux)))
		owner->gap = owner->gap ?: room == most ? CSPERF_GAP_OVERRUN : CSPERF_GAP_FULL;

	return room;
}

static void deliver_copy(struct csperf_owner *owner, const u8 *bytes, size_t size)
{
	struct csperf_aux *aux = owner->host->aux;
	size_t skip, first;

	size = owner_reserve(owner, size, size, &skip);
	first = min(size, aux->size - csperf_aux_offset(aux, aux->fill));
	memcpy(csperf_aux_at(aux, aux->fill), bytes + skip, first);
	memcpy(aux->base, bytes + skip + first, size - first);
	csperf_aux_commit(aux, aux->fill, size);
}

static void deliver_framed(struct csperf_owner *owner, const u8 *bytes, size_t size)
{
	size_t skip, room = DIV_ROUND_UP(size, CSPERF_GROUP_BYTES) * CSPERF_GROUP_SIZE + PAD, part;
	struct csperf_aux *aux = owner->host->aux;

	room = owner_reserve(owner, room, csperf_aux_overhang(aux->size), &skip);
	part = min(size, (room - min(room, PAD)) / CSPERF_GROUP_SIZE * CSPERF_GROUP_BYTES);
	size = csperf_frame(csperf_aux_at(aux, aux->fill), bytes + (skip ? size - part : 0), part,
			    owner->host->id);
	csperf_aux_commit(aux, aux->fill, size);
}

/* A frame of padding comes first, as the bytes before an owner's first ID are blanks. */
static void deliver_split(struct csperf_sink_window *window, size_t size)
{
	struct csperf_output *outputs = window->outputs;
	struct csperf_owner *owners = window->owners;
	bool count = false;

	/* A snapshot gives up as much old trace as it reserves, so count its frames first. */
	for (unsigned int i = 1; i <= window->nr_owners; i++) {
		outputs[i] = (struct csperf_output) { .at = PAD };
		count |= owners[i].host->aux->overwrite;
	}
	if (count)
		csperf_split(window->hw.data, size, window->owner_of, outputs);

	for (unsigned int i = 1; i <= window->nr_owners; i++) {
		struct csperf_aux *aux = owners[i].host->aux;
		size_t skip = 0, room = csperf_aux_overhang(aux->size);

		room = aux->overwrite ? owner_reserve(&owners[i], outputs[i].at, aux->size, &skip) :
					csperf_aux_reserve(aux, room);
		outputs[i] = (struct csperf_output) { csperf_aux_at(aux, aux->fill), room };
		outputs[i].at = PAD - skip;
	}
	csperf_split(window->hw.data, size, window->owner_of, outputs);

	for (unsigned int i = 1; i <= window->nr_owners; i++) {
		size = max(min(outputs[i].at, outputs[i].size), PAD);
		csperf_aux_commit(owners[i].host->aux, owners[i].host->aux->fill + PAD, size - PAD);
		if (size < outputs[i].at)
			owners[i].gap = owners[i].gap ?: CSPERF_GAP_FULL;
	}
}

static void deliver_staged(struct csperf_sink *sink, struct csperf_sink_window *window, size_t size)
{
	struct device *dev = sink->node->hw->dev;

	if (sink->need_sync)
		dma_sync_single_for_cpu(dev, window->hw.addr, size, DMA_FROM_DEVICE);
	if (window->split)
		deliver_split(window, size);
	else if (csperf_sink_is_raw(sink) && !window->owners[1].host->aux->raw)
		deliver_framed(&window->owners[1], window->hw.data, size);
	else
		deliver_copy(&window->owners[1], window->hw.data, size);
	if (sink->need_sync)
		dma_sync_single_for_device(dev, window->hw.addr, size, DMA_FROM_DEVICE);
	sink->stats.copied_bytes += size;
}

/* A stuck sink may write to its window yet. So that is passed over, and its pages never freed. */
static void deliver_stuck(struct csperf_sink *sink, struct csperf_sink_window *window)
{
	struct csperf_aux *aux = window->owners[1].host->aux;
	u64 end = window->pos + window->hw.size;

	for (u64 pos = ALIGN_DOWN(window->pos, PAGE_SIZE); pos < end; pos += PAGE_SIZE)
		get_page(vmalloc_to_page(csperf_aux_at(aux, pos)));
	aux->stuck = &sink->stuck;
	aux->stuck_at = aux->overwrite ? 0 : window->pos + aux->size - CSPERF_FRAME_SIZE;
	csperf_sink_lose(sink, aux, CSPERF_GAP_FAULT, aux->overwrite ? 0 : end - aux->fill);
}

static noinline void deliver_any(struct csperf_sink *sink, struct csperf_sink_window *window,
				 size_t size, int status)
{
	const struct csperf_request *host = window->owners[1].host;
	struct csperf_window *hw = &window->hw;
	struct csperf_owner *owner;

	window->reusable = NULL;
	/* In a snapshot, the sink may have overwritten older trace up to the window's end. */
	if (window->direct && (status || hw->wrapped || hw->overflowed))
		host->aux->older = 0;

	for (owner = window->owners + window->nr_owners; owner > window->owners; owner--) {
		if (unlikely(status || hw->overflowed))
			owner->gap = status ? CSPERF_GAP_FAULT : CSPERF_GAP_OVERRUN;
		if (unlikely(hw->wrapped) && size)
			csperf_sink_lose(sink, owner->host->aux, CSPERF_GAP_OVERRUN, 0);
	}

	if (window->split || (!window->direct && size)) {
		deliver_staged(sink, window, size);
	} else if (window->direct && status == -EBUSY) {
		deliver_stuck(sink, window);
	} else if (window->direct) {
		/* The barrier of that gap may have taken the place of a snapshot's first frames. */
		u64 pos = max(window->pos, host->aux->fill);

		csperf_aux_commit(host->aux, pos, size - min_t(u64, size, pos - window->pos));
	}

	for (owner = window->owners + window->nr_owners; owner > window->owners; owner--)
		if (unlikely(owner->gap))
			csperf_sink_lose(sink, owner->host->aux, owner->gap, 0);
}

/* Gives each owner its trace and its gaps. @status is that of &csperf_sink_ops.stop. */
void csperf_window_deliver(struct csperf_sink *sink, struct csperf_sink_window *window, int status)
{
	const struct csperf_request *host = window->owners[1].host;
	struct csperf_window *hw = &window->hw;
	/* After a wrap, only the newer part leads on to the next window. */
	size_t size = status && status != -ETIMEDOUT ? 0 : hw->next ?: hw->wrapped ? hw->size : 0;

	trace_csperf_drain(sink->node, size, window->direct, hw->pages);
	sink->stats.drains++;
	sink->stats.bytes += size;
	WRITE_ONCE(sink->recent_fill, max(size, sink->recent_fill - sink->recent_fill / 8));

	if (window->direct && host->dma && host->dma->need_sync)
		csperf_dma_sync(host->dma, window->pos, hw->wrapped ? hw->size : size, true);
	if (window->direct && !status && !hw->wrapped && !hw->overflowed && !window->owners[1].gap)
		csperf_aux_commit(host->aux, window->pos, size);
	else
		deliver_any(sink, window, size, status);
}
