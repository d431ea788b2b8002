// SPDX-License-Identifier: GPL-2.0-only
/*
 * A sink's memory: the owner object itself, its windows, and the mappings of
 * AUX buffers. All is set up before tracing begins.
 */
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "sink.h"

/* Gives a named node its owner object, which the node frees. Returns 0 or -ENOMEM. */
int csperf_sink_create(struct csperf_node *node)
{
	struct csperf_sink *sink = kvzalloc(sizeof(*sink), GFP_KERNEL);

	if (!sink)
		return -ENOMEM;

	sink->node = node;
	sink->staging_size = node->desc.size;
	raw_spin_lock_init(&sink->drain_lock);
	raw_spin_lock_init(&sink->lock);
	INIT_LIST_HEAD(&sink->members);
	INIT_LIST_HEAD(&sink->maps);
	for (unsigned int i = 0; i < ARRAY_SIZE(sink->windows); i++) {
		sink->windows[i].name = csperf_node_name(node);
		sink->windows[i].stats = &sink->stats;
	}
	node->sink = sink;

	return 0;
}

static int staging_alloc(struct csperf_node *node, struct csperf_dma *staging, size_t size)
{
	if (node->desc.kind == CSPERF_ETR)
		return csperf_dma_alloc(staging, node->hw->dev, &node->desc, size);

	/* The first page is the scratch page. */
	staging->base = __vmalloc(PAGE_SIZE + size, GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);
	staging->size = size;

	return staging->base ? 0 : -ENOMEM;
}

void csperf_sink_close(struct csperf_sink *sink)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(sink->windows); i++) {
		struct csperf_sink_window *window = &sink->windows[i];

		if (!window->staging.dev)
			vfree(window->staging.base);
		csperf_dma_release(&window->staging,
				   sink->stuck && window != sink->next && !window->direct);
	}
}

/* Readies the sink for its first path. */
int csperf_sink_open(struct csperf_sink *sink, struct csperf_why *why)
{
	size_t size = READ_ONCE(sink->staging_size);
	struct csperf_node *node = sink->node;

	/* It has just been opened, so it has come to rest. */
	WRITE_ONCE(sink->stuck, false);
	if (staging_alloc(node, &sink->windows[0].staging, size) ||
	    (node->desc.kind != CSPERF_TRBE &&
	     staging_alloc(node, &sink->windows[1].staging, size))) {
		csperf_sink_close(sink);
		return csperf_explain(why, -ENOMEM,
				      "no memory for the %zu KiB buffer of %s; free some, or lower its buffer_size",
				      size / SZ_1K, csperf_node_name(node));
	}

	sink->next = sink->windows;
	sink->shared_until = get_jiffies_64();
	csperf_pace_init(&sink->pace, ktime_get_mono_fast_ns(), sink->stats.bytes);

	return 0;
}

/*
 * Lets a sink write straight into an AUX buffer; @dma->dev stays NULL if it
 * cannot. A snapshot is always copied, as it must have no space between windows.
 * The graph must be locked.
 */
void csperf_sink_map(struct csperf_sink *sink, struct csperf_dma *dma, struct csperf_aux *aux)
{
	struct csperf_node *node = sink->node;

	if (node->desc.kind == CSPERF_ETR && !aux->overwrite)
		csperf_dma_map(dma, node->hw->dev, &node->desc, aux);
	if (dma->dev)
		list_add(&dma->link, &sink->maps);
}

/* The graph must be locked, and no CPU may be using the buffer on this sink. */
void csperf_sink_unmap(struct csperf_dma *dma)
{
	if (!dma->dev)
		return;
	list_del(&dma->link);
	csperf_dma_release(dma, false);
}

/* A mapping must not outlive its device's driver, though the buffer may. */
void csperf_sink_unmap_all(struct csperf_sink *sink)
{
	struct csperf_dma *dma, *next;

	list_for_each_entry_safe(dma, next, &sink->maps, link)
		csperf_sink_unmap(dma);
}
