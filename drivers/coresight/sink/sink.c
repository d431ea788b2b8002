// SPDX-License-Identifier: GPL-2.0-only
/*
 * A sink's state and its staging memory. All is set up before tracing begins.
 */
#include <linux/dma-mapping.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "sink.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

/* Gives a named node its sink, which the node frees. Returns 0 or -ENOMEM. */
int csperf_sink_create(struct csperf_node *node)
{
	struct csperf_sink *sink = kvzalloc(sizeof(*sink), GFP_KERNEL);

	if (!sink)
		return -ENOMEM;

	sink->node = node;
	sink->staging_size = node->desc.size;
	raw_spin_lock_init(&sink->drain_lock);
	raw_spin_lock_init(&sink->lock);
	INIT_LIST_HEAD(&sink->maps);
	node->sink = sink;

	return 0;
}

static bool staging_alloc(struct csperf_sink *sink, struct csperf_sink_window *window, size_t size)
{
	struct csperf_window *staging = &window->staging;
	struct device *dev = sink->node->hw->dev;
	gfp_t gfp = GFP_KERNEL | __GFP_NOWARN;

	staging->size = size;
	if (sink->node->desc.kind != CSPERF_ETR) {
		staging->scratch = __vmalloc(PAGE_SIZE + size, gfp | __GFP_ZERO);
		staging->data = staging->scratch + PAGE_SIZE;
		return staging->scratch;
	}

	window->page = dma_alloc_pages(dev, size, &staging->addr, DMA_FROM_DEVICE,
				       gfp | __GFP_RETRY_MAYFAIL);
	/* Where memory is in pieces, make do with less than the default. */
	if (!window->page)
		return size <= sink->node->desc.size && size >= SZ_256K &&
		       staging_alloc(sink, window, PAGE_ALIGN(size / 2));
	staging->data = page_address(window->page);
	sink->need_sync = dma_need_sync(dev, staging->addr);
	dma_sync_single_for_device(dev, staging->addr, size, DMA_FROM_DEVICE);

	return true;
}

void csperf_sink_close(struct csperf_sink *sink)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(sink->windows); i++) {
		struct csperf_sink_window *window = &sink->windows[i];

		vfree(window->staging.scratch);
		if (window->page && !sink->stuck)
			dma_free_pages(sink->node->hw->dev, window->staging.size, window->page,
				       window->staging.addr, DMA_FROM_DEVICE);
		window->staging = (struct csperf_window) {};
		window->page = NULL;
	}
}

/* Readies the sink for its first path. */
int csperf_sink_open(struct csperf_sink *sink, struct csperf_why *why)
{
	size_t size = READ_ONCE(sink->staging_size);

	/* The device has just been opened, so it has come to rest. */
	WRITE_ONCE(sink->stuck, false);
	sink->window = sink->windows;
	sink->recent_fill = SZ_1M;
	if (staging_alloc(sink, &sink->windows[0], size) &&
	    (csperf_sink_is_raw(sink) || staging_alloc(sink, &sink->windows[1], size)))
		return 0;

	csperf_sink_close(sink);
	return csperf_explain(why, -ENOMEM,
			      "no memory for the %zu KiB buffer of %s; free some, or lower its buffer_size",
			      size / SZ_1K, csperf_node_name(sink->node));
}

/* A mapping must not outlive its device's driver, though the buffer may. */
void csperf_sink_unmap_all(struct csperf_sink *sink)
{
	while (!list_empty(&sink->maps))
		csperf_dma_unmap(list_first_entry(&sink->maps, struct csperf_dma, link));
}
