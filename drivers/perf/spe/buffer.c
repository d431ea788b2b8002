// SPDX-License-Identifier: GPL-2.0-only
/*
 * AUX buffers, and the records that describe their contents.
 *
 * A handle is open only while we ask or tell perf something. One that stayed open
 * could outlive the mapping, as perf does not stop an inherited event when its
 * parent is redirected. Instead, spe_buffer_free() takes the buffer from every CPU.
 *
 * By way of a software event, an event can be redirected to the buffer of any
 * PMU. So we open a handle only on a buffer that we know to be ours.
 */
#include <linux/device.h>
#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/smp.h>

#include "aux/pages.h"
#include "spe.h"

/**
 * struct spe_buffer - an AUX buffer
 * @ring: its memory
 * @spe: the PMU that it was made for
 * @rb: perf's side of it; only ever compared
 * @link: in the table of our buffers
 * @rcu: for the sake of @link
 * @watermark: how much new data wakes the reader
 * @full: the reader has been told that there is no room
 */
struct spe_buffer {
	struct csperf_aux_ring ring;
	struct spe *spe;
	struct perf_buffer *rb;
	struct hlist_node link;
	struct rcu_head rcu;
	size_t watermark;
	bool full;
};

/* By perf's side. Read with interrupts off, which holds off the end of a grace period. */
static DEFINE_READ_MOSTLY_HASHTABLE(buffers, 8);
static DEFINE_MUTEX(buffers_lock);

void *spe_buffer_setup(struct perf_event *event, void **pages, int nr_pages, bool overwrite)
{
	struct spe_buffer *buffer __free(kfree) = kzalloc_obj(*buffer);

	if (!buffer || csperf_aux_map(&buffer->ring, pages, nr_pages, overwrite))
		return NULL;
	buffer->spe = to_spe(event->pmu);
	buffer->rb = event->rb;
	buffer->watermark = event->attr.aux_watermark ?: buffer->ring.size / 2;

	/* A mapping made through another event can keep the buffer longer than ours. */
	__module_get(THIS_MODULE);
	guard(mutex)(&buffers_lock);
	hash_add_rcu(buffers, &buffer->link, (unsigned long)buffer->rb);

	return_ptr(buffer);
}

static void buffer_let_go(void *data)
{
	struct spe_buffer *buffer = data;
	struct spe_cpu *cpu = this_cpu_ptr(buffer->spe->percpu);

	if (cpu->buffer == buffer)
		spe_cpu_halt(cpu);
}

void spe_buffer_free(void *aux)
{
	struct spe_buffer *buffer = aux;

	scoped_guard(mutex, &buffers_lock)
		hash_del_rcu(&buffer->link);
	on_each_cpu_mask(&buffer->spe->cpus, buffer_let_go, buffer, true);

	csperf_aux_unmap(&buffer->ring);
	kfree_rcu(buffer, rcu);
	module_put(THIS_MODULE);
}

/*
 * Opens a handle on the event's buffer, if it may write there. A buffer takes one
 * CPU's data at a time, which an event that is inherited and has no CPU cannot promise.
 */
static struct spe_buffer *buffer_begin(struct perf_output_handle *handle, struct perf_event *event)
{
	const struct perf_buffer *rb = READ_ONCE((event->parent ?: event)->rb);
	struct spe_buffer *buffer;
	void *aux;

	hash_for_each_possible_rcu(buffers, buffer, link, (unsigned long)rb,
				   rcu_read_lock_any_held())
		if (buffer->rb == rb)
			break;
	if (!buffer || &buffer->spe->pmu != event->pmu || (event->cpu < 0 && event->attr.inherit))
		return NULL;

	/* The event may have been redirected since we looked. */
	aux = perf_aux_output_begin(handle, event);
	if (aux && aux != buffer)
		perf_aux_output_end(handle, 0);

	return aux == buffer ? buffer : NULL;
}

/*
 * TRUNCATED disables the event until the reader thinks of enabling it, so use it
 * only if nothing that is in the buffer has woken the reader.
 */
static u64 full_flags(const struct spe_buffer *buffer, const struct perf_output_handle *handle)
{
	u64 tail = handle->head + handle->size + 1 - buffer->ring.size;

	if (handle->wakeup - buffer->watermark <= tail)
		return PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_TRUNCATED;

	return buffer->full ? 0 : PERF_AUX_FLAG_PARTIAL;
}

/**
 * spe_buffer_open() - give a CPU a window in its event's buffer
 * @cpu: this CPU, which has none
 *
 * Return: 0, -ENOSPC if the buffer is full, or -ENOENT if the event has no buffer.
 */
int spe_buffer_open(struct spe_cpu *cpu)
{
	struct perf_output_handle handle;
	struct spe_buffer *buffer = buffer_begin(&handle, cpu->event);
	struct csperf_aux_space space;

	if (!buffer)
		return -ENOENT;

	/* Never fill the last byte, which perf would answer by disabling the event. */
	space.head = handle.head;
	space.end = handle.head + (buffer->ring.overwrite ? buffer->ring.size : handle.size - 1);
	space.wakeup = buffer->ring.overwrite ? 0 : handle.wakeup;

	if (!csperf_aux_open(&buffer->ring, &cpu->spe->device, &space, &cpu->window)) {
		perf_aux_output_flag(&handle, full_flags(buffer, &handle));
		perf_aux_output_end(&handle, 0);
		buffer->full = true;
		return -ENOSPC;
	}
	perf_aux_output_end(&handle, 0);
	buffer->full = false;
	cpu->buffer = buffer;

	return 0;
}

static void buffer_end(struct spe_buffer *buffer, struct perf_output_handle *handle, u64 start,
		       size_t size)
{
	if (buffer->ring.overwrite) {
		handle->head = start + size;
	} else if (start + size - handle->head < handle->size) {
		perf_aux_output_skip(handle, start - handle->head);
	} else {
		/* The reader has moved its tail backwards, and so given up this data. */
		perf_aux_output_flag(handle, PERF_AUX_FLAG_PARTIAL);
		size = 0;
	}

	/* The reader must see the data before the new head; pairs with its read barrier. */
	smp_wmb();
	perf_aux_output_end(handle, size);
}

/**
 * spe_buffer_close() - publish what the hardware wrote, and take its window away
 * @cpu: this CPU
 * @size: how many bytes it wrote, or an error if the window cannot be trusted
 * @flags: for the AUX record
 */
void spe_buffer_close(struct spe_cpu *cpu, ssize_t size, u64 flags)
{
	struct csperf_aux_window *window = &cpu->window;
	struct spe_buffer *buffer = cpu->buffer;
	struct perf_output_handle handle;
	struct spe_buffer *current_buffer;

	cpu->buffer = NULL;
	if (size < 0) {
		/* A snapshot would show it all the same. */
		csperf_aux_pad(&buffer->ring, &cpu->spe->device, window->start,
			       window->start + window->size);
		flags |= PERF_AUX_FLAG_PARTIAL;
		size = 0;
	}
	if (!size && !flags)
		return;

	current_buffer = buffer_begin(&handle, cpu->event);
	if (current_buffer == buffer) {
		perf_aux_output_flag(&handle, flags);
		buffer_end(buffer, &handle, window->start, size);
	} else if (current_buffer) {
		perf_aux_output_end(&handle, 0);
	}
}
