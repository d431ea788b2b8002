// SPDX-License-Identifier: GPL-2.0-only
/*
 * A sink's memory: the owner object itself, the staging buffer, and the
 * mappings of consumers' rings. All is set up before tracing begins.
 */
#include <linux/gfp.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "sink.h"

struct csperf_sink *csperf_sink_alloc(struct csperf_node *node, struct csperf_ids *ids)
{
	struct csperf_sink *sink = kzalloc_obj(*sink);

	if (!sink)
		return NULL;

	sink->node = node;
	sink->staging_size = node->desc.size;
	raw_spin_lock_init(&sink->lock);
	INIT_LIST_HEAD(&sink->taps);
	INIT_LIST_HEAD(&sink->maps);
	csperf_id_pool_init(&sink->pool, ids);

	return sink;
}

void csperf_sink_free(struct csperf_sink *sink)
{
	if (!sink)
		return;
	csperf_id_pool_exit(&sink->pool);
	kfree(sink);
}

static bool writes_to_memory(const struct csperf_sink *sink)
{
	return sink->node->desc.kind == CSPERF_ETR;
}

static void staging_free(void *base, size_t size)
{
	if (is_vmalloc_addr(base))
		vfree(base);
	else
		free_pages_exact(base, size);
}

static int staging_alloc(struct csperf_sink *sink, size_t size)
{
	bool may_scatter = sink->node->desc.scatter && size <= CSPERF_SCATTER_MAX;
	struct csperf_dma *staging = &sink->staging;
	void *base = NULL;

	if (writes_to_memory(sink))
		base = alloc_pages_exact(size, GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN |
					       __GFP_RETRY_MAYFAIL);
	if (!base && (may_scatter || !writes_to_memory(sink)))
		base = __vmalloc(size, GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);
	if (!base)
		return -ENOMEM;

	if (!writes_to_memory(sink)) {
		*staging = (struct csperf_dma) { .base = base, .size = size };
		return 0;
	}

	if (!csperf_dma_map(staging, sink->node->hw->dev, base, size)) {
		staging->scattered = staging->shortest_run < size;
		if (may_scatter || !staging->scattered) {
			csperf_dma_to_device(staging, 0, size);
			return 0;
		}
		csperf_dma_unmap(staging);
	}
	staging_free(base, size);

	return -ENOMEM;
}

/* Readies the sink for its first route. */
int csperf_sink_open(struct csperf_sink *sink, struct csperf_why *why)
{
	size_t size = READ_ONCE(sink->staging_size);

	if (staging_alloc(sink, size))
		return csperf_explain(why, -ENOMEM,
				      "no memory for the %zu KiB buffer of %s; free some, or lower its buffer_size",
				      size / SZ_1K, csperf_node_name(sink->node));

	sink->shared_until = get_jiffies_64();
	sink->eager_until = sink->shared_until;
	csperf_pace_init(&sink->pace, ktime_get_ns(), sink->stats.bytes);

	return 0;
}

void csperf_sink_close(struct csperf_sink *sink)
{
	/* The CPU that gave back the last tap may not have dropped the lock yet. */
	raw_spin_lock_irq(&sink->lock);
	raw_spin_unlock_irq(&sink->lock);

	csperf_dma_unmap(&sink->staging);
	staging_free(sink->staging.base, sink->staging.size);
}

/**
 * csperf_sink_map() - let a sink write straight into a ring, if it can
 * @sink: the sink, with the graph locked
 * @dma: the mapping; its dev stays NULL if the trace has to be copied
 * @ring: the ring
 *
 * A snapshot is always copied: its records may span many captures, which
 * leaves no way to skip the space between windows.
 *
 * Return: 0 or -ENOMEM.
 */
int csperf_sink_map(struct csperf_sink *sink, struct csperf_dma *dma, struct csperf_ring *ring)
{
	int ret;

	if (!writes_to_memory(sink) || ring->overwrite)
		return 0;

	ret = csperf_dma_map(dma, sink->node->hw->dev, ring->base, ring->size);
	if (ret)
		return ret;

	dma->may_scatter = sink->node->desc.scatter;
	dma->scattered = !csperf_dma_suits_ring(dma);
	if (dma->scattered && !dma->may_scatter)
		csperf_dma_unmap(dma);
	else
		list_add(&dma->link, &sink->maps);

	return 0;
}

/* The graph must be locked, and no CPU may be using the ring on this sink. */
void csperf_sink_unmap(struct csperf_dma *dma)
{
	if (!dma->dev)
		return;
	list_del(&dma->link);
	csperf_dma_unmap(dma);
}

/* A mapping must not outlive its device's driver, though the ring may. */
void csperf_sink_unmap_all(struct csperf_sink *sink)
{
	struct csperf_dma *dma, *next;

	list_for_each_entry_safe(dma, next, &sink->maps, link)
		csperf_sink_unmap(dma);
}
