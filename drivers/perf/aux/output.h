/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Telling perf what is in an AUX buffer, for cs_etm and for SPE.
 *
 * The head only grows, by the data and by the padding before it, in a snapshot as
 * in a stream. So a reader knows from two heads what is new and whether the buffer
 * has wrapped, and needs no knowledge of the PMU to find the data.
 *
 * A handle is open only while we ask or tell perf something, never while a device
 * runs. One that stayed open could outlive the mapping, as perf does not stop an
 * inherited event when its parent is redirected. It is for free_aux() to take the
 * buffer from the devices.
 *
 * By way of a software event, perf lets an event be redirected to the buffer of
 * any PMU. So a handle is opened only on a buffer that is in the PMU's own table.
 */
#ifndef _CSPERF_AUX_OUTPUT_H
#define _CSPERF_AUX_OUTPUT_H

#include <linux/hashtable.h>
#include <linux/perf_event.h>

/**
 * struct csperf_aux_output - perf's side of a buffer
 * @rb: only ever compared
 * @priv: what setup_aux() returned
 * @overwrite: it holds a snapshot
 * @link: in the table
 */
struct csperf_aux_output {
	const struct perf_buffer *rb;
	void *priv;
	bool overwrite;
	struct hlist_node link;
};

/* Its owner serialises changes. Readers have interrupts off, which holds off a grace period. */
struct csperf_aux_table {
	DECLARE_HASHTABLE(outputs, 8);
};

/* For setup_aux(). After csperf_aux_remove(), free @output only when a grace period is over. */
static inline void csperf_aux_add(struct csperf_aux_table *table, struct csperf_aux_output *output,
				  const struct perf_event *event, void *priv, bool overwrite)
{
	output->rb = event->rb;
	output->priv = priv;
	output->overwrite = overwrite;
	hash_add_rcu(table->outputs, &output->link, (unsigned long)output->rb);
}

static inline void csperf_aux_remove(struct csperf_aux_output *output)
{
	hash_del_rcu(&output->link);
}

/* Returns the @priv of the buffer to which the event's output goes, if that is in the table. */
static inline void *csperf_aux_find(struct csperf_aux_table *table, const struct perf_event *event)
{
	const struct perf_buffer *rb = READ_ONCE((event->parent ?: event)->rb);
	struct csperf_aux_output *output;

	hash_for_each_possible_rcu(table->outputs, output, link, (unsigned long)rb,
				   rcu_read_lock_any_held())
		if (output->rb == rb)
			return output->priv;

	return NULL;
}

/* Whether the output of an event that is not inherited still goes there. */
static inline bool csperf_aux_serves(const struct csperf_aux_output *output,
				     const struct perf_event *event)
{
	return READ_ONCE(event->rb) == output->rb;
}

/*
 * A buffer takes one CPU's data at a time, which an event that is inherited and has
 * no CPU cannot promise. perf does not let it be mapped, but lets it be redirected.
 */
static inline bool csperf_aux_has_one_writer(const struct perf_event *event)
{
	return likely(event->cpu >= 0 || !event->attr.inherit);
}

/* Opens a handle, unless perf refuses or the event has been redirected since we looked. */
static inline bool csperf_aux_begin(const struct csperf_aux_output *output,
				    struct perf_output_handle *handle, struct perf_event *event)
{
	void *priv = perf_aux_output_begin(handle, event);

	if (priv && priv != output->priv)
		perf_aux_output_end(handle, 0);

	return priv == output->priv;
}

/* Closes the handle, and moves the head over @skip bytes of padding and @size of data. */
static inline void csperf_aux_end(const struct csperf_aux_output *output,
				  struct perf_output_handle *handle, u64 skip, size_t size)
{
	if (output->overwrite)
		handle->head += skip + size;
	else if (skip)
		perf_aux_output_skip(handle, skip);

	/* The reader must see the data before the new head; pairs with its read barrier. */
	smp_wmb();
	perf_aux_output_end(handle, size);
}

#endif /* _CSPERF_AUX_OUTPUT_H */
