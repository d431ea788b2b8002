// SPDX-License-Identifier: GPL-2.0-only
/*
 * Letting a sink write straight into a buffer.
 *
 * Each physically contiguous run of pages is one streaming mapping, so that
 * any part of it can be synced. Memory goes to the device once, when the reader
 * has freed it, and only what was written comes back: the work follows the
 * amount of trace, not the number of captures or the size of the buffer.
 */
#include <linux/dma-mapping.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "dma.h"
#include "ring.h"

/* The widest memory interface of a sink has 32 bytes; leave a margin. */
#define FLAT_ALIGN	64

/* Longer windows gain nothing. */
#define FLAT_MAX	SZ_4M

/* A fast source can fill a shorter one while the timer is late. */
#define SAFE_WINDOW	SZ_256K

/* Long windows come in steps, so that the sink's size register seldom changes. */
#define WINDOW_STEP	SZ_16K

static struct page *page_at(const struct csperf_dma *dma, unsigned int index)
{
	void *addr = dma->base + ((size_t)index << PAGE_SHIFT);

	return is_vmalloc_addr(addr) ? vmalloc_to_page(addr) : virt_to_page(addr);
}

static size_t run_size(const struct csperf_dma *dma, unsigned int first)
{
	return (size_t)(dma->run_end[first] - first) << PAGE_SHIFT;
}

static int map_run(struct csperf_dma *dma, unsigned int first)
{
	size_t longest = min(dma->size - ((size_t)first << PAGE_SHIFT),
			     dma_max_mapping_size(dma->dev));
	struct page *page = page_at(dma, first);
	unsigned int count = 1;
	dma_addr_t addr;

	while (count < longest >> PAGE_SHIFT &&
	       page_to_pfn(page_at(dma, first + count)) == page_to_pfn(page) + count)
		count++;

	/* Syncing is explicit, as a thread's buffer is mapped for several sinks at once. */
	addr = dma_map_page_attrs(dma->dev, page, 0, (size_t)count << PAGE_SHIFT,
				  DMA_FROM_DEVICE, DMA_ATTR_SKIP_CPU_SYNC | DMA_ATTR_NO_WARN);
	if (dma_mapping_error(dma->dev, addr))
		return -ENOMEM;

	for (unsigned int i = 0; i < count; i++) {
		dma->addr[first + i] = addr + ((dma_addr_t)i << PAGE_SHIFT);
		dma->run_end[first + i] = first + count;
	}
	dma->shortest_run = min(dma->shortest_run, run_size(dma, first));
	dma->need_sync |= dma_need_sync(dma->dev, addr);

	return 0;
}

/* Maps the @size bytes at @base for @dev. They stay the CPU's until they are synced. */
int csperf_dma_map(struct csperf_dma *dma, struct device *dev, void *base, size_t size)
{
	unsigned int overhang = csperf_ring_overhang(size) >> PAGE_SHIFT;
	unsigned int pages = size >> PAGE_SHIFT;

	*dma = (struct csperf_dma) {
		.dev = dev,
		.base = base,
		.size = size,
		.shortest_run = size,
		.addr = kvcalloc(pages + overhang, sizeof(*dma->addr), GFP_KERNEL),
		.run_end = kvcalloc(pages, sizeof(*dma->run_end), GFP_KERNEL),
	};
	if (!dma->addr || !dma->run_end)
		goto fail;

	for (unsigned int i = 0; i < pages; i = dma->run_end[i])
		if (map_run(dma, i))
			goto fail;
	memcpy(dma->addr + pages, dma->addr, overhang * sizeof(*dma->addr));

	return 0;

fail:
	csperf_dma_unmap(dma);
	return -ENOMEM;
}

void csperf_dma_unmap(struct csperf_dma *dma)
{
	unsigned int pages = dma->run_end ? dma->size >> PAGE_SHIFT : 0;

	if (!dma->dev)
		return;

	for (unsigned int i = 0; i < pages && dma->run_end[i]; i = dma->run_end[i])
		dma_unmap_page_attrs(dma->dev, dma->addr[i], run_size(dma, i), DMA_FROM_DEVICE,
				     DMA_ATTR_SKIP_CPU_SYNC);
	kvfree(dma->addr);
	kvfree(dma->run_end);
	dma->dev = NULL;
}

static dma_addr_t addr_at(const struct csperf_dma *dma, size_t offset)
{
	return dma->addr[offset >> PAGE_SHIFT] + offset_in_page(offset);
}

static size_t run_left(const struct csperf_dma *dma, size_t offset)
{
	return ((size_t)dma->run_end[offset >> PAGE_SHIFT] << PAGE_SHIFT) - offset;
}

static void dma_sync(const struct csperf_dma *dma, size_t offset, size_t size, bool for_cpu)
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

void csperf_dma_to_device(const struct csperf_dma *dma, size_t offset, size_t size)
{
	dma_sync(dma, offset, size, false);
}

void csperf_dma_to_cpu(const struct csperf_dma *dma, size_t offset, size_t size)
{
	dma_sync(dma, offset, size, true);
}

/* The end of a run is skipped when it is shorter than this, as it could fill unseen. */
static size_t shortest_tail(const struct csperf_dma *dma)
{
	return min_t(size_t, dma->size / 8, SAFE_WINDOW);
}

/* Whether the runs are long enough for contiguous windows to waste little. */
bool csperf_dma_suits_ring(const struct csperf_dma *dma)
{
	return dma->shortest_run >= 2 * shortest_tail(dma);
}

void csperf_dma_window(const struct csperf_dma *dma, size_t offset, size_t size, bool scattered,
		       struct csperf_window *window)
{
	window->data = dma->base + offset;
	window->size = size;
	window->addr = addr_at(dma, offset);
	window->pages = scattered ? dma->addr : NULL;
	window->offset = offset;
}

/*
 * A scattered window can span runs and the ring's end. But it costs a table and
 * the rest of a 4 KiB piece, which only a busy source makes worth while.
 */
static bool should_scatter(const struct csperf_dma *dma, const struct csperf_ring *ring)
{
	size_t left = run_left(dma, csperf_ring_offset(ring, ring->end));

	if (dma->scattered)
		return true;

	return dma->may_scatter && dma->recent_fill >= 2 * CSPERF_SCATTER_UNIT &&
	       left <= SAFE_WINDOW && left < csperf_ring_room(ring, ring->end);
}

/* The most that a contiguous window can have from @start on, which is moved past a short tail. */
static size_t flat_span(const struct csperf_dma *dma, const struct csperf_ring *ring, u64 *start)
{
	size_t size = run_left(dma, csperf_ring_offset(ring, *start));

	if (size < shortest_tail(dma)) {
		*start += size;
		size = run_left(dma, csperf_ring_offset(ring, *start));
	}

	return min_t(size_t, size, FLAT_MAX);
}

/* Takes back what the sink has written. One short capture does not make a busy source quiet. */
void csperf_dma_ring_filled(struct csperf_dma *dma, size_t offset, size_t size)
{
	dma->recent_fill = max(size, dma->recent_fill - dma->recent_fill / 8);
	dma_sync(dma, offset, size, true);
}

/**
 * csperf_dma_ring_window() - hand the sink the next free part of a ring
 * @dma: the ring's mapping
 * @ring: the ring, with nothing unpublished
 * @pos: set to the window's position in the ring
 * @window: the result
 *
 * A window holds only free space, so an overrun spoils nothing but the window,
 * and it shares no cache line with earlier trace.
 *
 * Return: 0, or -ENOSPC if the reader has left too little room.
 */
int csperf_dma_ring_window(struct csperf_dma *dma, const struct csperf_ring *ring, u64 *pos,
			   struct csperf_window *window)
{
	bool scattered = should_scatter(dma, ring);
	size_t align = scattered ? CSPERF_SCATTER_UNIT :
		       max(FLAT_ALIGN, dma->need_sync ? dma_get_cache_alignment() : 0);
	u64 start = ALIGN(ring->end, align);
	size_t size = scattered ? csperf_ring_overhang(ring->size) : flat_span(dma, ring, &start);

	size = min(size, csperf_ring_room(ring, start));
	size = ALIGN_DOWN(size, size >= 8 * WINDOW_STEP ? WINDOW_STEP : align);
	if (size < csperf_ring_min_room(ring))
		return -ENOSPC;

	if (dma->handed < start + size) {
		u64 from = max(dma->handed, start);

		dma->handed = start + size;
		csperf_dma_to_device(dma, csperf_ring_offset(ring, from), dma->handed - from);
	}
	csperf_dma_window(dma, csperf_ring_offset(ring, start), size, scattered, window);
	*pos = start;

	return 0;
}
