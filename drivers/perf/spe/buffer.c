// SPDX-License-Identifier: GPL-2.0-only
/*
 * SPE's AUX buffers. The hardware interrupts only at a window's limit, so a window
 * ends just after the point at which the reader wants to be woken.
 */
#include <linux/mutex.h>
#include <linux/smp.h>

#include "aux/output.h"
#include "aux/pages.h"
#include "spe.h"

/**
 * struct spe_buffer - an AUX buffer
 * @ring: its memory
 * @output: perf's side of it
 * @rcu: for the sake of @output
 * @spe: the PMU that it was made for
 * @watermark: how much new data wakes the reader
 * @full: the reader has been told that there is no room
 */
struct spe_buffer {
	struct csperf_aux_ring ring;
	struct csperf_aux_output output;
	struct rcu_head rcu;
	struct spe *spe;
	size_t watermark;
	bool full;
};

static struct csperf_aux_table buffers __read_mostly;
static DEFINE_MUTEX(buffers_lock);

void *spe_buffer_setup(struct perf_event *event, void **pages, int nr_pages, bool overwrite)
{
	struct spe_buffer *buffer __free(kfree) = kzalloc_obj(*buffer);

	if (!buffer)
		return NULL;
	buffer->ring.base = csperf_aux_map(pages, nr_pages);
	if (!buffer->ring.base)
		return NULL;
	buffer->ring.size = (size_t)nr_pages << PAGE_SHIFT;
	buffer->ring.overwrite = overwrite;
	buffer->spe = to_spe(event->pmu);
	buffer->watermark = event->attr.aux_watermark ?: buffer->ring.size / 2;

	/* A mapping made through another event can keep the buffer longer than ours. */
	__module_get(THIS_MODULE);
	guard(mutex)(&buffers_lock);
	csperf_aux_add(&buffers, &buffer->output, event, buffer, overwrite);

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
		csperf_aux_remove(&buffer->output);
	on_each_cpu_mask(&buffer->spe->cpus, buffer_let_go, buffer, true);

	csperf_aux_unmap(buffer->ring.base);
	kfree_rcu(buffer, rcu);
	module_put(THIS_MODULE);
}

static size_t buffer_room(const struct spe_buffer *buffer, const struct perf_output_handle *handle)
{
	const struct csperf_aux_device *device = &buffer->spe->device;
	u64 due;

	if (buffer->ring.overwrite)
		return buffer->ring.size;

	/* The hardware stops up to a record short of its limit. */
	due = ALIGN(max(handle->wakeup, handle->head + device->align) + device->least,
		    device->granule);
	/* Never fill the last byte, which perf would answer by disabling the event. */
	return min_t(u64, handle->size - 1, due - handle->head);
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
 * Return: 0, -ENOSPC if the buffer is full, or -ENOENT if the event has none to use.
 */
int spe_buffer_open(struct spe_cpu *cpu)
{
	struct spe_buffer *buffer = csperf_aux_find(&buffers, cpu->event);
	struct perf_output_handle handle;
	bool opened;

	if (!buffer || buffer->spe != cpu->spe || !csperf_aux_has_one_writer(cpu->event) ||
	    !csperf_aux_begin(&buffer->output, &handle, cpu->event))
		return -ENOENT;

	opened = csperf_aux_open(&buffer->ring, &cpu->spe->device, handle.head,
				 buffer_room(buffer, &handle), &cpu->window);
	if (opened)
		cpu->buffer = buffer;
	else
		perf_aux_output_flag(&handle, full_flags(buffer, &handle));
	buffer->full = !opened;
	csperf_aux_end(&buffer->output, &handle, 0, 0);

	return opened ? 0 : -ENOSPC;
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
	struct perf_event *event = cpu->event;
	struct perf_output_handle handle;
	u64 skip;

	cpu->buffer = NULL;
	/* A snapshot would show it all the same. */
	if (size < 0)
		csperf_aux_pad(&buffer->ring, &cpu->spe->device, window->start,
			       window->start + window->size);

	if ((!size && !flags) || !csperf_aux_serves(&buffer->output, event->parent ?: event) ||
	    !csperf_aux_begin(&buffer->output, &handle, event))
		return;

	/* A reader that moves its tail backwards has given up what was there. */
	skip = window->start - handle.head;
	if (size < 0 || (!buffer->ring.overwrite && skip + size >= handle.size)) {
		flags |= PERF_AUX_FLAG_PARTIAL;
		skip = 0;
		size = 0;
	}
	perf_aux_output_flag(&handle, flags);
	csperf_aux_end(&buffer->output, &handle, skip, size);
}
