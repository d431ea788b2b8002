/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_DMA_H
#define _CSPERF_DMA_H

#include <linux/list.h>

#include "aux.h"

/* An AUX buffer as one ETR sees it. */
struct csperf_dma {
	struct device *dev;	/* the ETR's hardware; NULL when nothing is mapped */
	struct list_head link;	/* in the sink's list of mappings */
	size_t size;
	dma_addr_t *addr;	/* of each page, twice over, so that a window can wrap */
	unsigned int *run_end;	/* for each page, the first one past its contiguous run */
	bool need_sync;		/* the ETR does not see the CPU's caches */
	u64 synced;		/* the position up to which free space is synced for the ETR */
};

/* The bytes from @offset to the end of its contiguous run. */
static inline size_t csperf_dma_run(const struct csperf_dma *dma, size_t offset)
{
	return ((size_t)dma->run_end[offset >> PAGE_SHIFT] << PAGE_SHIFT) - offset;
}

static inline dma_addr_t csperf_dma_addr(const struct csperf_dma *dma, size_t offset)
{
	return dma->addr[offset >> PAGE_SHIFT] + offset % PAGE_SIZE;
}

/* The first two may sleep, and need the graph's lock. */
void csperf_dma_map(struct csperf_dma *dma, struct device *dev, const struct csperf_aux *aux,
		    struct list_head *list);
void csperf_dma_unmap(struct csperf_dma *dma);
void csperf_dma_sync(const struct csperf_dma *dma, u64 pos, size_t size, bool for_cpu);

#endif /* _CSPERF_DMA_H */
