// SPDX-License-Identifier: GPL-2.0-only
/*
 * AUX buffers, and the records that describe their contents.
 *
 * Trace may reach a buffer from another CPU, and after its event has stopped.
 * That is safe because csperf_buffer_free() waits for every CPU to let go.
 *
 * Unmapping waits for open handles by interrupting the event's CPU. A thread's
 * event has one only while it is scheduled in, so it publishes only then.
 */
#include <linux/sched.h>

#include "aux/pages.h"
#include "buffer.h"
#include "event.h"
#include "linger.h"
#include "pmu.h"
#include "sink/cpu.h"

/* Changed under the graph's lock. */
static struct csperf_aux_table buffers __read_mostly;

/* Below this, too much of a buffer would go to the page that a TRBE keeps spare. */
#define RAW_MIN_PAGES	16

static struct csperf_buffer *buffer_of(const struct csperf_request *request)
{
	return container_of(request->aux, struct csperf_buffer, aux);
}

static int first_cpu_on(const struct csperf_session *session, const struct csperf_node *sink)
{
	int i = 0;

	while (!session->cpus[i].path || session->cpus[i].path->severed ||
	       session->cpus[i].path->sink != sink)
		i++;

	return i;
}

static void buffer_register(struct csperf_buffer *buffer, struct perf_event *event)
{
	struct csperf_session *session = buffer->session;

	guard(mutex)(&session->graph->lock);

	for (int i = 0; i < session->nr_cpus; i++) {
		struct csperf_path *path = session->cpus[i].path;
		struct csperf_dma *dma;

		if (!path || path->severed)
			continue;
		dma = &buffer->maps[first_cpu_on(session, path->sink)];
		if (dma == &buffer->maps[i])
			csperf_sink_map(path->sink->sink, dma, &buffer->aux);
		if (dma->dev)
			buffer->map_of[i] = dma;
	}
	csperf_aux_add(&buffers, &buffer->output, event, buffer, buffer->aux.overwrite);
}

void *csperf_buffer_setup(struct perf_event *event, void **pages, int nr_pages, bool overwrite)
{
	struct csperf_session *session = to_csperf_event(event)->session;
	size_t size = (size_t)nr_pages << PAGE_SHIFT;
	struct csperf_buffer *buffer;
	struct csperf_why why;

	buffer = kvzalloc(struct_size(buffer, map_of, session->nr_cpus), GFP_KERNEL);
	if (!buffer)
		goto fail;

	/* A mapping made through another event can keep the buffer longer than ours. */
	__module_get(THIS_MODULE);
	buffer->session = csperf_session_get(session);
	buffer->cpu = session->cpu;
	buffer->late_wakeup = event->attr.aux_watermark > size / 4 * 3;
	raw_spin_lock_init(&buffer->aux.lock);
	buffer->aux.size = size;
	buffer->aux.overwrite = overwrite;
	/* perf takes unframed trace from one CPU only, and a snapshot is cut between frames. */
	buffer->aux.raw = session->cpu >= 0 && !overwrite && nr_pages >= RAW_MIN_PAGES &&
			  session->cpus[0].path->sink->desc.kind == CSPERF_TRBE;
	buffer->aux.base = csperf_aux_map(pages, nr_pages);
	buffer->maps = kvcalloc(session->nr_cpus, sizeof(*buffer->maps), GFP_KERNEL);
	if (buffer->aux.base && buffer->maps) {
		buffer_register(buffer, event);
		if (overwrite)
			csperf_linger_watch(event);
		return buffer;
	}

	csperf_buffer_free(buffer);
fail:
	csperf_explain(&why, -ENOMEM,
		       "no memory to map an AUX buffer of %zu KiB; use a smaller one",
		       size / SZ_1K);
	csperf_log_refusal(&why);
	return NULL;
}

void csperf_buffer_free(void *aux)
{
	struct csperf_buffer *buffer = aux;
	struct csperf_session *session = buffer->session;

	/* Pairs with buffer_take(). */
	smp_store_mb(buffer->dying, true);
	csperf_cpus_forget(&buffer->aux, READ_ONCE(buffer->cpu));

	/* The reader left before the end; there is nobody to show a flag to. */
	if (buffer->last_sink && csperf_aux_has_trace(&buffer->aux))
		atomic64_inc(&buffer->last_sink->stats.losses);

	scoped_guard(mutex, &session->graph->lock) {
		csperf_aux_remove(&buffer->output);
		for (int i = 0; buffer->maps && i < session->nr_cpus; i++)
			csperf_sink_unmap(&buffer->maps[i]);
	}

	kvfree(buffer->maps);
	csperf_aux_unmap(buffer->aux.base);
	kvfree_rcu(buffer, rcu);
	csperf_session_put(session);
	module_put(THIS_MODULE);
}

static bool buffer_admits(struct csperf_buffer *buffer, const struct perf_event *event)
{
	if (csperf_aux_has_one_writer(event))
		return true;
	if (!xchg(&buffer->told, true))
		csperf_log("an inherited event with no CPU is not traced; open one for each CPU");

	return false;
}

static u64 gap_flags(const struct csperf_buffer *buffer, enum csperf_gap cause)
{
	u64 flags = PERF_AUX_FLAG_PARTIAL | FIELD_PREP(CSPERF_AUX_GAP_MASK, cause);

	/*
	 * TRUNCATED disables the event until the reader thinks of enabling it,
	 * so use it only where nothing else would wake the reader.
	 */
	if (cause == CSPERF_GAP_FULL && buffer->late_wakeup)
		flags |= PERF_AUX_FLAG_TRUNCATED;

	return flags;
}

/* Writes the buffer's next record and closes the handle. Returns whether it had one. */
static bool buffer_end(struct csperf_buffer *buffer, struct perf_output_handle *handle)
{
	struct csperf_record record;
	bool popped = csperf_aux_pop(&buffer->aux, handle->head, handle->size, &record);

	if (unlikely(record.gap))
		perf_aux_output_flag(handle, gap_flags(buffer, record.gap));
	if (buffer->aux.raw)
		perf_aux_output_flag(handle, PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW);
	csperf_aux_end(&buffer->output, handle, popped ? record.skip : 0, record.size);

	return popped;
}

/* Publishes all that is committed, and learns the free space. Returns false if perf refuses. */
static bool buffer_flush(struct csperf_buffer *buffer, struct perf_event *event)
{
	struct perf_output_handle handle;

	/* A gap, trace and a gap at most: more is a drain's that has come since. */
	for (unsigned int records = 0; records < 3; records++) {
		if (!csperf_aux_begin(&buffer->output, &handle, event))
			return false;
		if (!buffer_end(buffer, &handle) || !csperf_aux_has_news(&buffer->aux))
			break;
	}

	return true;
}

/* Returns whether this CPU may trace into the buffer. */
static bool buffer_take(struct csperf_buffer *buffer, struct perf_event *event)
{
	struct csperf_aux *aux = &buffer->aux;

	/* Either csperf_buffer_free() waits for this CPU, or we see that it has begun. */
	smp_store_mb(buffer->cpu, smp_processor_id());
	if (READ_ONCE(buffer->dying) || !buffer_admits(buffer, event))
		return false;

	/* Asking perf for room would be a tenth of a thread's switch. */
	if (!csperf_aux_has_news(aux) && !csperf_aux_is_tight(aux))
		return true;

	return buffer_flush(buffer, event);
}

/**
 * csperf_buffer_prepare() - fill in where and how this CPU's trace goes
 * @event: the event that is starting
 * @request: the result
 *
 * Return: false if the event has no AUX buffer that it can use.
 */
bool csperf_buffer_prepare(struct perf_event *event, struct csperf_request *request)
{
	struct csperf_buffer *buffer = csperf_aux_find(&buffers, event);
	struct perf_event *parent = event->parent ?: event;
	struct csperf_event *ours = to_csperf_event(parent);
	int cpu = smp_processor_id();
	struct csperf_session_cpu *on;

	if (!buffer || !buffer_take(buffer, event))
		return false;

	/* The reader has most likely taken a snapshot. */
	if (READ_ONCE(ours->disabled) && xchg(&ours->disabled, false))
		csperf_aux_rebase(&buffer->aux);

	on = csperf_session_cpu(buffer->session, cpu);
	request->event = parent;
	request->gap = csperf_session_ready(buffer->session, cpu);
	request->aux = &buffer->aux;
	request->path = on->path;
	request->dma = buffer->map_of[on - buffer->session->cpus];
	request->id = on->id;
	if (unlikely(request->gap))
		atomic64_inc(&csperf_untraced_runs);

	return true;
}

/* Whether the output of the request's event still goes to the request's buffer. */
bool csperf_buffer_serves(const struct csperf_request *request)
{
	return csperf_aux_serves(&buffer_of(request)->output, request->event);
}

void csperf_buffer_publish(const struct csperf_request *request, bool last)
{
	const struct csperf_aux *aux = request->aux;

	/* A snapshot is read only after a stop, and perf complains of each record it lacks. */
	if (last ? !csperf_aux_has_news(aux) : aux->overwrite && !csperf_aux_has_gap(aux))
		return;

	if (csperf_buffer_serves(request))
		buffer_flush(buffer_of(request), request->event);
}

void csperf_buffer_announce(const struct csperf_request *request)
{
	struct csperf_buffer *buffer = buffer_of(request);
	struct perf_event *event = request->event;
	int cpu = smp_processor_id();
	u32 sink_id = csperf_session_cpu(buffer->session, cpu)->sink_id;
	s64 lost;

	buffer->last_sink = request->path->sink->sink;
	if (!csperf_announce_due(&buffer->announcer, cpu, sink_id))
		return;

	/* The record is dropped if the data buffer is full. Then try again next time. */
	lost = atomic64_read(&event->lost_samples);
	perf_report_aux_output_id(event, csperf_hw_id(request->id, sink_id));
	if (atomic64_read(&event->lost_samples) == lost)
		csperf_announce_done(&buffer->announcer, cpu);
}
