/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The mapping through which a per-CPU device writes to an AUX buffer:
 *
 *   | spill page | the ring's pages | its first pages again |
 *
 * The spill page is not part of the buffer, so no reader sees it. It takes what
 * a device writes after it has gone back from its limit to its base.
 */
#ifndef _CSPERF_AUX_PAGES_H
#define _CSPERF_AUX_PAGES_H

#include <linux/cleanup.h>
#include <linux/gfp.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "window.h"

static inline void *csperf_aux_spill(const struct csperf_aux_ring *ring)
{
	return ring->base - PAGE_SIZE;
}

/* Takes the arguments of a PMU's setup_aux(). Returns 0 or -ENOMEM. */
static inline int csperf_aux_map(struct csperf_aux_ring *ring, void **addrs, int nr_pages,
				 bool overwrite)
{
	size_t size = (size_t)nr_pages << PAGE_SHIFT;
	unsigned int count = 1 + nr_pages + (csperf_aux_overhang(size) >> PAGE_SHIFT);
	struct page **pages __free(kvfree) = kvcalloc(count, sizeof(*pages), GFP_KERNEL);
	void *spill;

	if (!pages)
		return -ENOMEM;
	pages[0] = alloc_page(GFP_KERNEL);
	if (!pages[0])
		return -ENOMEM;
	for (unsigned int i = 1; i < count; i++)
		pages[i] = virt_to_page(addrs[(i - 1) % nr_pages]);

	spill = vmap(pages, count, VM_MAP, PAGE_KERNEL);
	if (!spill) {
		__free_page(pages[0]);
		return -ENOMEM;
	}
	*ring = (struct csperf_aux_ring) {
		.base = spill + PAGE_SIZE,
		.size = size,
		.overwrite = overwrite,
	};

	return 0;
}

/* Does nothing to a ring that is all zero. */
static inline void csperf_aux_unmap(struct csperf_aux_ring *ring)
{
	struct page *spill;

	if (!ring->base)
		return;
	spill = vmalloc_to_page(csperf_aux_spill(ring));
	vunmap(csperf_aux_spill(ring));
	__free_page(spill);
}

#endif /* _CSPERF_AUX_PAGES_H */
