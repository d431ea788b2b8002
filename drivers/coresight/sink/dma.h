/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_DMA_H
#define _CSPERF_DMA_H

#include <linux/csperf.h>
#include <linux/list.h>

struct csperf_aux;

/**
 * struct csperf_dma - a buffer as one sink sees it
 * @dev: the sink's hardware; NULL when nothing is mapped
 * @link: for the sink's list of mappings
 * @base: the CPU's view of the buffer
 * @size: in bytes, whole pages
 * @addr: the bus address of each page, and of those of an AUX buffer's overhang
 * @run_end: for each page, the index of the first one past its contiguous run
 * @pages: each page, if the memory is the sink's own
 * @align: where a contiguous window may start
 * @shortest_run: in bytes
 * @may_scatter: the sink can take a window page by page
 * @scattered: the runs are so short that it always has to
 * @recent_fill: the most that the sink has lately written into one window
 * @need_sync: the sink does not see the CPU's caches
 * @handed: the position up to which the free space belongs to the sink
 */
struct csperf_dma {
	struct device *dev;
	struct list_head link;
	void *base;
	size_t size;
	dma_addr_t *addr;
	unsigned int *run_end;
	struct page **pages;
	size_t align;
	size_t shortest_run;
	bool may_scatter;
	bool scattered;
	size_t recent_fill;
	bool need_sync;
	u64 handed;
};

/* These may sleep. */
int csperf_dma_alloc(struct csperf_dma *dma, struct device *dev, const struct csperf_desc *desc,
		     size_t size);
void csperf_dma_map(struct csperf_dma *dma, struct device *dev, const struct csperf_desc *desc,
		    const struct csperf_aux *aux);
void csperf_dma_release(struct csperf_dma *dma, bool leak);

void csperf_dma_sync(const struct csperf_dma *dma, size_t offset, size_t size, bool for_cpu);
void csperf_dma_window(const struct csperf_dma *dma, size_t offset, size_t size, bool scattered,
		       struct csperf_window *window);
int csperf_dma_aux_window(struct csperf_dma *dma, const struct csperf_aux *aux, u64 *pos,
			  struct csperf_window *window);
void csperf_dma_aux_filled(struct csperf_dma *dma, size_t offset, size_t size);

#endif /* _CSPERF_DMA_H */
