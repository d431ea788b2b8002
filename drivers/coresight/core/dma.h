/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_DMA_H
#define _CSPERF_DMA_H

#include <linux/csperf.h>
#include <linux/list.h>

struct csperf_ring;

/**
 * struct csperf_dma - a buffer as one sink sees it
 * @dev: the sink's hardware; NULL when nothing is mapped
 * @link: for the sink's list of mappings
 * @base: the CPU's view of the buffer
 * @size: in bytes, whole pages
 * @addr: the bus address of each page, and of those of a ring's overhang
 * @run_end: for each page, the index of the first one past its contiguous run
 * @shortest_run: in bytes
 * @may_scatter: the sink can take a window page by page
 * @scattered: the runs are so short that it always has to
 * @recent_fill: the most that the sink has lately written into one window
 * @need_sync: the sink does not see the CPU's caches
 * @handed: ring position up to which the free space belongs to the sink
 */
struct csperf_dma {
	struct device *dev;
	struct list_head link;
	void *base;
	size_t size;
	dma_addr_t *addr;
	unsigned int *run_end;
	size_t shortest_run;
	bool may_scatter;
	bool scattered;
	size_t recent_fill;
	bool need_sync;
	u64 handed;
};

int csperf_dma_map(struct csperf_dma *dma, struct device *dev, void *base, size_t size);
void csperf_dma_unmap(struct csperf_dma *dma);
void csperf_dma_to_device(const struct csperf_dma *dma, size_t offset, size_t size);
void csperf_dma_to_cpu(const struct csperf_dma *dma, size_t offset, size_t size);

bool csperf_dma_suits_ring(const struct csperf_dma *dma);
void csperf_dma_window(const struct csperf_dma *dma, size_t offset, size_t size, bool scattered,
		       struct csperf_window *window);
void csperf_dma_ring_filled(struct csperf_dma *dma, size_t offset, size_t size);
int csperf_dma_ring_window(struct csperf_dma *dma, const struct csperf_ring *ring, u64 *pos,
			   struct csperf_window *window);

#endif /* _CSPERF_DMA_H */
