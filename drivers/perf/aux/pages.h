/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel's mapping of an AUX buffer:
 *
 *   | scratch page | the buffer's pages | its first pages again |
 *
 * The scratch page is not part of the buffer, so no reader sees it. It takes what
 * a device writes after it has gone back from its limit to its base.
 */
#ifndef _CSPERF_AUX_PAGES_H
#define _CSPERF_AUX_PAGES_H

#include <linux/cleanup.h>
#include <linux/gfp.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "window.h"

static inline void *csperf_aux_scratch(void *base)
{
	return base - PAGE_SIZE;
}

/* Takes the pages that setup_aux() is given. Returns the buffer's first byte, or NULL. */
static inline void *csperf_aux_map(void **addrs, int nr_pages)
{
	size_t overhang = csperf_aux_overhang((size_t)nr_pages << PAGE_SHIFT) >> PAGE_SHIFT;
	unsigned int count = 1 + nr_pages + overhang;
	struct page **pages __free(kvfree) = kvcalloc(count, sizeof(*pages), GFP_KERNEL);
	void *scratch;

	if (!pages)
		return NULL;
	pages[0] = alloc_page(GFP_KERNEL);
	if (!pages[0])
		return NULL;
	for (unsigned int i = 1; i < count; i++)
		pages[i] = virt_to_page(addrs[(i - 1) % nr_pages]);

	scratch = vmap(pages, count, VM_MAP, PAGE_KERNEL);
	if (scratch)
		return scratch + PAGE_SIZE;

	__free_page(pages[0]);
	return NULL;
}

static inline void csperf_aux_unmap(void *base)
{
	struct page *scratch;

	if (!base)
		return;
	scratch = vmalloc_to_page(csperf_aux_scratch(base));
	vunmap(csperf_aux_scratch(base));
	__free_page(scratch);
}

#endif /* _CSPERF_AUX_PAGES_H */
