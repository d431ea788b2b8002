// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where a sink's next window lies, and when it is due for a drain.
 *
 * A TMC has no interrupt, and a quiet program may turn busy at any time. So we
 * look at the level before each source could fill the rest at a byte a nanosecond,
 * which is a server core's rate. That takes large windows, or the looks would slow
 * the program. A window is direct if the AUX buffer has such a stretch free.
 *
 * Any other is staged, and due while its copy is still short. If the AUX buffer is
 * too full then, it waits a little longer: perf frees nothing until it has saved
 * half a buffer, so there will often be room in a moment.
 */
#include <linux/dma-mapping.h>
#include <linux/timekeeping.h>

#include "aux/pages.h"
#include "sink.h"

/* No sink takes in more than so many sources make. */
#define MAX_SOURCES	5

/* A quiet source's trace reaches the buffer after this long. */
#define MAX_AGE_NS	(10 * NSEC_PER_MSEC)

/* What the CPU can do in well under 100,000 instructions, in bytes. */
#define MAX_SYNC	SZ_512K
#define MAX_COPY	(3 * SZ_128K)
#define MAX_FRAME	(3 * SZ_32K)
#define MAX_SPLIT	(3 * SZ_8K)

/* What can come in while the timer waits its least, and is as late again. */
static size_t window_margin(const struct csperf_sink_window *window)
{
	return 2 * CSPERF_LOOK_MIN_NS * min(window->sources, MAX_SOURCES);
}

/*
 * Gives each owner the buffer that is nearest to waking the reader, which it does when half
 * full, or else the emptiest. Of snapshots, that is the oldest source's. But records must
 * come in order, so one with unpublished trace goes first, unless it is just @resuming.
 */
void csperf_window_pick_hosts(struct csperf_sink *sink, bool resuming)
{
	struct csperf_sink_window *window = sink->window;
	struct csperf_source *source;

	for (unsigned int i = 1; i <= window->nr_owners; i++)
		window->owners[i].rank = 0;
	hlist_for_each_entry(source, &sink->joined, link) {
		struct csperf_owner *owner = &window->owners[window->owner_of[source->request.id]];
		const struct csperf_aux *aux = source->request.aux;
		size_t room = csperf_aux_room(aux);
		size_t rank = room > aux->size / 2 ? 2 * aux->size - room : 1 + room;

		if (!aux->overwrite && csperf_aux_has_trace(aux) && (!resuming || source->late))
			rank = SIZE_MAX;
		if (rank >= owner->rank) {
			owner->rank = rank;
			owner->host = &source->request;
		}
	}
}

/* Returns whether a window of up to @size bytes, aligned at both ends, fits in the buffer. */
static bool window_fit(struct csperf_sink *sink, size_t size, size_t align, size_t end_align)
{
	struct csperf_sink_window *window = sink->window;
	const struct csperf_request *host = window->owners[1].host;
	struct csperf_aux *aux = host->aux;
	u64 pos = ALIGN(aux->fill, align), end = aux->fill + csperf_aux_room(aux);

	/* The padding before a short window would be much of the buffer's contents. */
	if (align >= SZ_1K && sink->recent_fill < align * (aux->overwrite ? 32 : 2))
		return false;
	if (aux->overwrite)
		end = min(end, ALIGN_DOWN(aux->fill, aux->size) + CSPERF_SNAPSHOT_END(aux));
	if (host->dma && host->dma->need_sync)
		end = min(end, max(pos, host->dma->synced) + MAX_SYNC);
	end = ALIGN_DOWN(min(end, pos + size), end_align);
	if (end < pos + window_margin(window) / 4 * 5)
		return false;

	window->pos = pos;
	window->align = align;
	window->reusable = align < SZ_1K ? aux : NULL;
	aux->window = window;
	window->hw = (struct csperf_window) {
		.data = csperf_aux_at(aux, pos),
		.size = end - pos,
		.scratch = csperf_aux_scratch(aux->base),
		.offset = csperf_aux_offset(aux, pos),
	};

	return true;
}

/* A window holds only free space, and shares no cache line with earlier trace. */
static bool window_place_direct(struct csperf_sink *sink)
{
	struct csperf_sink_window *window = sink->window;
	const struct csperf_desc *desc = &sink->node->desc;
	struct csperf_aux *aux = window->owners[1].host->aux;
	struct csperf_dma *dma = window->owners[1].host->dma;
	size_t align = desc->align, offset;
	u64 from;

	if (aux->raw)
		return window_fit(sink, csperf_aux_overhang(aux->size), align, PAGE_SIZE);
	if (!dma)
		return false;

	if (dma->need_sync)
		align = max_t(size_t, align, dma_get_cache_alignment());
	offset = csperf_aux_offset(aux, ALIGN(aux->fill, align));
	/* Half a buffer is what wakes the reader, and what a sink that sticks may take. */
	if (window_fit(sink, min(csperf_dma_run(dma, offset), aux->size >> !aux->overwrite), align,
		       align))
		window->hw.addr = csperf_dma_addr(dma, offset);
	else if (desc->scatter && window_fit(sink, min(4 * window_margin(window), aux->size / 2),
					     CSPERF_SCATTER_UNIT, CSPERF_SCATTER_UNIT))
		window->hw.pages = dma->addr;
	else
		return false;

	from = max(dma->synced, window->pos);
	dma->synced = max(from, window->pos + window->hw.size);
	if (dma->need_sync)
		csperf_dma_sync(dma, from, dma->synced - from, false);

	return true;
}

/* The level from which a staged window is due; with @waiting, even if it does not fit. */
static size_t staged_due(const struct csperf_sink *sink, bool waiting)
{
	const struct csperf_sink_window *window = sink->window;
	const struct csperf_aux *aux;
	size_t due = MAX_COPY;

	if (window->split)
		return min_t(size_t, MAX_SPLIT, window->hw.size / 4);

	aux = window->owners[1].host->aux;
	if (csperf_sink_is_raw(sink) && !aux->raw)
		due = MAX_FRAME;
	else if (sink->need_sync || !waiting)
		due /= 2;
	if (!aux->overwrite)
		due = min(due, waiting ? aux->size / 8 * 7 : aux->size / 4);
	else if (aux->size > CSPERF_SNAPSHOT_SMALL)
		due = min(due, aux->size / 32);

	return min(due, window->hw.size / (waiting ? 2 : 4));
}

/* Whether the host has room for @level bytes, their frames and what comes until the stop. */
static bool staged_fits(const struct csperf_sink_window *window, size_t level)
{
	const struct csperf_aux *aux = window->owners[1].host->aux;

	return aux->overwrite || level + level / 8 + aux->size / 64 <= csperf_aux_room(aux);
}

/* Chooses the memory of a window whose owners are known. */
void csperf_window_place(struct csperf_sink *sink, bool may_be_direct)
{
	struct csperf_sink_window *window = sink->window;

	window->looked = window->opened;
	window->level = 0;
	window->reusable = NULL;
	csperf_window_pick_hosts(sink, true);
	window->direct = may_be_direct && !window->split && window->opened >= sink->staged_until &&
			 window_place_direct(sink);
	if (!window->direct)
		window->hw = window->staging;
	window->hw.due = window->direct ? window->hw.size / 2 : staged_due(sink, false);
	if (!window->direct && csperf_sink_is_raw(sink) && !staged_fits(window, window->hw.due))
		window->hw.due = staged_due(sink, true);
}

/*
 * Lets a source that had a direct window to itself go on in the rest of it, which is much
 * of a switch saved. The window's end stays, and so the time of the next look does.
 */
bool csperf_window_reuse(struct csperf_sink_window *window, const struct csperf_request *request)
{
	const struct csperf_aux *aux = request->aux;
	u64 used = ALIGN(aux->fill, window->align) - window->pos;

	if (window->reusable != aux || aux->window != window || window->sources != 1 ||
	    window->owners[1].host != request || window->owners[1].key != request->owner ||
	    !window->owner_of[request->id] || used > window->hw.size / 8 ||
	    window->hw.size < 5 * CSPERF_LOOK_MIN_NS || !aux->up_to_date)
		return false;

	window->pos += used;
	window->hw.data += used;
	window->hw.addr += used;
	window->hw.size -= used;

	return true;
}

/* Sets the time of the next look. */
void csperf_window_pace(struct csperf_sink *sink)
{
	struct csperf_sink_window *window = sink->window;
	size_t end = window->hw.size - min(window_margin(window), window->hw.size) / 2;
	u64 delay;

	/* A burst between two looks must not make a long copy, nor outgrow a small buffer. */
	if (window->split)
		end = min_t(size_t, end, SZ_256K);
	else if (!window->direct)
		end = min3(end, (size_t)SZ_512K, 4 * window->owners[1].host->aux->size);
	delay = (end - min(end, window->level)) / clamp(window->sources, 1, MAX_SOURCES);
	delay = window->looked + clamp_t(u64, delay, CSPERF_LOOK_MIN_NS, CSPERF_LOOK_MAX_NS);

	/* A TRBE interrupts when it is due, but not when the reader has made room. */
	if (csperf_sink_is_raw(sink) && (window->direct || staged_fits(window, window->hw.due)))
		delay = 0;
	WRITE_ONCE(sink->next_look, delay);
}

/* Reads the level, which a scattered window does not show. Returns whether to drain. */
bool csperf_window_is_due(struct csperf_sink *sink)
{
	struct csperf_sink_window *window = sink->window;
	size_t level;
	bool old;

	if (window->hw.pages)
		return true;
	level = min(sink->node->desc.sink->level(sink->node->hw), window->hw.size);
	window->level = level;
	window->looked = ktime_get_mono_fast_ns();
	if (!window->direct)
		csperf_window_pick_hosts(sink, false);
	old = level && window->looked - window->opened > MAX_AGE_NS;
	csperf_window_pace(sink);

	if (window->split)
		return old || level >= staged_due(sink, false);
	old = old && !window->owners[1].host->aux->overwrite;
	if (window->direct)
		return old || level + window_margin(window) > window->hw.size ||
		       (window->owners[1].host->dma->need_sync && level >= MAX_SYNC / 2);

	return level >= staged_due(sink, true) ||
	       ((old || level >= staged_due(sink, false)) && staged_fits(window, level));
}
