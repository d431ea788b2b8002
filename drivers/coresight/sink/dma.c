// SPDX-License-Identifier: GPL-2.0-only
/*
 * AUX buffers that an ETR writes straight into.
 *
 * Each physically contiguous run of pages is one streaming mapping, so that any
 * part of it can be synced. Syncing is explicit, as a thread's buffer is mapped
 * for several sinks at once.
 */
#include <linux/dma-mapping.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "dma.h"

static bool map_run(struct csperf_dma *dma, void *base, unsigned int first)
{
	struct page *page = vmalloc_to_page(base + first * PAGE_SIZE);
	unsigned int end = first + 1, pages = dma->size >> PAGE_SHIFT;
	dma_addr_t addr;

	while (end < pages &&
	       vmalloc_to_pfn(base + end * PAGE_SIZE) == page_to_pfn(page) + end - first)
		end++;

	addr = dma_map_page_attrs(dma->dev, page, 0, (end - first) * PAGE_SIZE, DMA_FROM_DEVICE,
				  DMA_ATTR_SKIP_CPU_SYNC | DMA_ATTR_NO_WARN);
	if (dma_mapping_error(dma->dev, addr))
		return false;
	dma->need_sync |= dma_need_sync(dma->dev, addr);
	for (unsigned int i = first; i < end; i++, addr += PAGE_SIZE) {
		dma->addr[i] = addr;
		dma->addr[pages + i] = addr;
		dma->run_end[i] = end;
	}

	return true;
}

/* Maps @aux and adds it to @list. If @dev cannot reach it, @dma->dev stays NULL. */
void csperf_dma_map(struct csperf_dma *dma, struct device *dev, const struct csperf_aux *aux,
		    struct list_head *list)
{
	unsigned int pages = aux->size >> PAGE_SHIFT;
	bool mapped;

	/* A bounce buffer is what limits the size of a mapping, and we copy with less. */
	if (dma_addressing_limited(dev) || dma_max_mapping_size(dev) != SIZE_MAX)
		return;

	*dma = (struct csperf_dma) {
		.dev = dev,
		.size = aux->size,
		.addr = kvcalloc(2 * pages, sizeof(*dma->addr), GFP_KERNEL),
		.run_end = kvcalloc(pages, sizeof(*dma->run_end), GFP_KERNEL),
	};
	list_add(&dma->link, list);
	mapped = dma->addr && dma->run_end;
	for (unsigned int i = 0; mapped && i < pages; i = dma->run_end[i])
		mapped = map_run(dma, aux->base, i);
	if (!mapped)
		csperf_dma_unmap(dma);
}

/* No CPU may be using the buffer on this sink. */
void csperf_dma_unmap(struct csperf_dma *dma)
{
	if (!dma->dev)
		return;

	for (size_t at = 0; dma->run_end && at < dma->size && dma->run_end[at >> PAGE_SHIFT];
	     at += csperf_dma_run(dma, at))
		dma_unmap_page_attrs(dma->dev, csperf_dma_addr(dma, at), csperf_dma_run(dma, at),
				     DMA_FROM_DEVICE, DMA_ATTR_SKIP_CPU_SYNC);
	list_del(&dma->link);
	kvfree(dma->addr);
	kvfree(dma->run_end);
	*dma = (struct csperf_dma) {};
}

void csperf_dma_sync(const struct csperf_dma *dma, u64 pos, size_t size, bool for_cpu)
{
	for (size_t part; size; pos += part, size -= part) {
		size_t offset = pos & (dma->size - 1);
		dma_addr_t addr = csperf_dma_addr(dma, offset);

		part = min(size, csperf_dma_run(dma, offset));
		if (for_cpu)
			dma_sync_single_for_cpu(dma->dev, addr, part, DMA_FROM_DEVICE);
		else
			dma_sync_single_for_device(dma->dev, addr, part, DMA_FROM_DEVICE);
	}
}
