// SPDX-License-Identifier: GPL-2.0-only
/*
 * Memory as an ETR sees it: its own, and AUX buffers that it writes straight into.
 *
 * Each physically contiguous run of pages is one streaming mapping, so that
 * any part of it can be synced. Memory goes to the device once, when the reader
 * has freed it, and only what was written comes back: the work follows the
 * amount of trace, not the number of drains or the size of the buffer.
 */
#include <linux/dma-mapping.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "aux/window.h"
#include "aux.h"
#include "dma.h"

/* Longer windows gain nothing, and cost time where their cache lines must be cleaned. */
#define FLAT_MAX	SZ_4M
#define FLAT_MAX_SYNCED	SZ_512K

/* A fast source can fill a shorter one while the timer is late. */
#define SAFE_WINDOW	SZ_256K

/* Long windows come in steps, so that the sink's size register seldom changes. */
#define WINDOW_STEP	SZ_16K

static size_t bytes_of(unsigned int pages)
{
	return (size_t)pages << PAGE_SHIFT;
}

/* The end of a run is skipped when it is shorter than this, as it could fill unseen. */
static size_t shortest_tail(const struct csperf_dma *dma)
{
	return min_t(size_t, dma->size / 8, SAFE_WINDOW);
}

static bool dma_init(struct csperf_dma *dma, struct device *dev, const struct csperf_desc *desc,
		     size_t size)
{
	unsigned int overhang = csperf_aux_overhang(size) >> PAGE_SHIFT;
	unsigned int pages = size >> PAGE_SHIFT;

	*dma = (struct csperf_dma) {
		.dev = dev,
		.size = size,
		.align = desc->align,
		.shortest_run = size,
		.may_scatter = desc->scatter,
		.addr = kvcalloc(pages + overhang, sizeof(*dma->addr), GFP_KERNEL),
		.run_end = kvcalloc(pages, sizeof(*dma->run_end), GFP_KERNEL),
	};

	return dma->addr && dma->run_end;
}

static void add_run(struct csperf_dma *dma, unsigned int first, unsigned int count, dma_addr_t addr)
{
	for (unsigned int i = 0; i < count; i++) {
		dma->addr[first + i] = addr + bytes_of(i);
		dma->run_end[first + i] = first + count;
	}
	dma->shortest_run = min(dma->shortest_run, bytes_of(count));
	dma->need_sync |= dma_need_sync(dma->dev, addr);
}

/* Allocates memory that @dev can reach, in pieces if it can scatter. Returns 0 or -ENOMEM. */
int csperf_dma_alloc(struct csperf_dma *dma, struct device *dev, const struct csperf_desc *desc,
		     size_t size)
{
	unsigned int pages = size >> PAGE_SHIFT, count = pages;

	if (!dma_init(dma, dev, desc, size))
		goto fail;
	dma->pages = kvcalloc(pages, sizeof(*dma->pages), GFP_KERNEL);
	if (!dma->pages)
		goto fail;

	for (unsigned int i = 0; i < pages; count = min(count, pages - i)) {
		dma_addr_t addr;
		struct page *page = dma_alloc_pages(dev, bytes_of(count), &addr, DMA_FROM_DEVICE,
						    GFP_KERNEL | __GFP_NOWARN |
						    __GFP_RETRY_MAYFAIL);

		if (page) {
			add_run(dma, i, count, addr);
			for (unsigned int n = 0; n < count; n++)
				dma->pages[i++] = pfn_to_page(page_to_pfn(page) + n);
		} else if (desc->scatter && size <= CSPERF_SCATTER_MAX && count > 1) {
			count /= 2;
		} else {
			goto fail;
		}
	}

	dma->scattered = dma->shortest_run < size;
	dma->base = vmap(dma->pages, pages, VM_MAP, PAGE_KERNEL);
	if (dma->base) {
		csperf_dma_sync(dma, 0, size, false);
		return 0;
	}
fail:
	csperf_dma_release(dma, false);
	return -ENOMEM;
}

static bool map_run(struct csperf_dma *dma, unsigned int first)
{
	struct page *page = vmalloc_to_page(dma->base + bytes_of(first));
	unsigned int count = 1;
	dma_addr_t addr;

	while (bytes_of(first + count) < dma->size &&
	       vmalloc_to_pfn(dma->base + bytes_of(first + count)) == page_to_pfn(page) + count)
		count++;

	/* Syncing is explicit, as a thread's buffer is mapped for several sinks at once. */
	addr = dma_map_page_attrs(dma->dev, page, 0, bytes_of(count), DMA_FROM_DEVICE,
				  DMA_ATTR_SKIP_CPU_SYNC | DMA_ATTR_NO_WARN);
	if (dma_mapping_error(dma->dev, addr))
		return false;
	add_run(dma, first, count, addr);

	return true;
}

/*
 * Maps an AUX buffer for @dev. If @dev cannot reach it, or only in pieces that
 * are too short, @dma->dev stays NULL and the trace has to be copied.
 */
void csperf_dma_map(struct csperf_dma *dma, struct device *dev, const struct csperf_desc *desc,
		    const struct csperf_aux *aux)
{
	unsigned int pages = aux->size >> PAGE_SHIFT;
	bool mapped;

	/* A bounce buffer is what limits the size of a mapping, and we copy with less. */
	if (dma_addressing_limited(dev) || dma_max_mapping_size(dev) != SIZE_MAX)
		return;

	mapped = dma_init(dma, dev, desc, aux->size);
	dma->base = aux->base;
	for (unsigned int i = 0; mapped && i < pages; i = dma->run_end[i])
		mapped = map_run(dma, i);

	dma->scattered = dma->shortest_run < 2 * shortest_tail(dma);
	if (!mapped || (dma->scattered && !dma->may_scatter)) {
		csperf_dma_release(dma, false);
		return;
	}

	memcpy(dma->addr + pages, dma->addr,
	       (csperf_aux_overhang(aux->size) >> PAGE_SHIFT) * sizeof(*dma->addr));
	if (dma->need_sync)
		dma->align = max_t(size_t, dma->align, dma_get_cache_alignment());
}

/* Undoes either of the above. With @leak, the device may still write to its own memory. */
void csperf_dma_release(struct csperf_dma *dma, bool leak)
{
	unsigned int pages = dma->run_end ? dma->size >> PAGE_SHIFT : 0;

	if (dma->pages)
		vunmap(dma->base);
	for (unsigned int i = 0; i < pages && dma->run_end[i]; i = dma->run_end[i]) {
		size_t size = bytes_of(dma->run_end[i] - i);

		if (!dma->pages)
			dma_unmap_page_attrs(dma->dev, dma->addr[i], size, DMA_FROM_DEVICE,
					     DMA_ATTR_SKIP_CPU_SYNC);
		else if (!leak)
			dma_free_pages(dma->dev, size, dma->pages[i], dma->addr[i],
				       DMA_FROM_DEVICE);
	}
	kvfree(dma->pages);
	kvfree(dma->addr);
	kvfree(dma->run_end);
	*dma = (struct csperf_dma) {};
}

static dma_addr_t addr_at(const struct csperf_dma *dma, size_t offset)
{
	return dma->addr[offset >> PAGE_SHIFT] + offset_in_page(offset);
}

static size_t run_left(const struct csperf_dma *dma, size_t offset)
{
	return bytes_of(dma->run_end[offset >> PAGE_SHIFT]) - offset;
}

void csperf_dma_sync(const struct csperf_dma *dma, size_t offset, size_t size, bool for_cpu)
{
	while (size && dma->need_sync) {
		size_t part = min(size, run_left(dma, offset));

		if (for_cpu)
			dma_sync_single_for_cpu(dma->dev, addr_at(dma, offset), part,
						DMA_FROM_DEVICE);
		else
			dma_sync_single_for_device(dma->dev, addr_at(dma, offset), part,
						   DMA_FROM_DEVICE);
		offset = (offset + part) % dma->size;
		size -= part;
	}
}

void csperf_dma_window(const struct csperf_dma *dma, size_t offset, size_t size, bool scattered,
		       struct csperf_window *window)
{
	*window = (struct csperf_window) {
		.data = dma->base + offset,
		.size = size,
		.addr = addr_at(dma, offset),
		.pages = scattered ? dma->addr : NULL,
		.offset = offset,
	};
}

/*
 * A scattered window can span runs and the buffer's end. But it costs a table and
 * the rest of a 4 KiB piece, which only a busy source makes worth while.
 */
static bool should_scatter(const struct csperf_dma *dma, const struct csperf_aux *aux)
{
	size_t left = run_left(dma, csperf_aux_offset(aux, aux->fill));

	if (dma->scattered)
		return true;

	return dma->may_scatter && dma->recent_fill >= 2 * CSPERF_SCATTER_UNIT &&
	       left <= SAFE_WINDOW && left < csperf_aux_room(aux, aux->fill);
}

/* The most that a contiguous window can have from @start on, which is moved past a short tail. */
static size_t flat_span(const struct csperf_dma *dma, const struct csperf_aux *aux, u64 *start)
{
	size_t size = run_left(dma, csperf_aux_offset(aux, *start));

	if (size < shortest_tail(dma)) {
		*start += size;
		size = run_left(dma, csperf_aux_offset(aux, *start));
	}

	return min_t(size_t, size, dma->need_sync ? FLAT_MAX_SYNCED : FLAT_MAX);
}

/* Takes back what the sink has written. One short window does not make a busy source quiet. */
void csperf_dma_aux_filled(struct csperf_dma *dma, size_t offset, size_t size)
{
	dma->recent_fill = max(size, dma->recent_fill - dma->recent_fill / 8);
	csperf_dma_sync(dma, offset, size, true);
}

/**
 * csperf_dma_aux_window() - hand the sink the next free part of an AUX buffer
 * @dma: the buffer's mapping
 * @aux: the buffer, with nothing unpublished
 * @pos: set to the window's position in the buffer
 * @window: the result
 *
 * A window holds only free space, so an overrun spoils nothing but the window,
 * and it shares no cache line with earlier trace.
 *
 * Return: 0, or -ENOSPC if the reader has left too little room.
 */
int csperf_dma_aux_window(struct csperf_dma *dma, const struct csperf_aux *aux, u64 *pos,
			  struct csperf_window *window)
{
	bool scattered = should_scatter(dma, aux);
	size_t align = scattered ? CSPERF_SCATTER_UNIT : dma->align;
	u64 start = ALIGN(aux->fill, align);
	size_t size = scattered ? csperf_aux_overhang(aux->size) : flat_span(dma, aux, &start);

	size = min(size, csperf_aux_room(aux, start));
	size = ALIGN_DOWN(size, size >= 8 * WINDOW_STEP ? WINDOW_STEP : align);
	if (size < csperf_aux_min_room(aux))
		return -ENOSPC;

	if (dma->handed < start + size) {
		u64 from = max(dma->handed, start);

		dma->handed = start + size;
		csperf_dma_sync(dma, csperf_aux_offset(aux, from), dma->handed - from, false);
	}
	csperf_dma_window(dma, csperf_aux_offset(aux, start), size, scattered, window);
	*pos = start;

	return 0;
}
