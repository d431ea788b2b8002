// SPDX-License-Identifier: GPL-2.0-only
/*
 * AUX buffers, and the records that describe their contents.
 *
 * A handle is open only while we tell perf something, never while tracing:
 * trace may reach a buffer from another CPU, and after its event has stopped.
 * That is safe because csperf_buffer_free() waits for every CPU to let go.
 *
 * Unmapping waits for open handles by interrupting the event's CPU. A thread's
 * event has one only while it is scheduled in, so it publishes only then.
 *
 * By way of a software event, perf lets an event be redirected to the buffer of
 * any PMU. So we open a handle only on a buffer that we know to be ours.
 */
#include <linux/hashtable.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/vmalloc.h>

#include "buffer.h"
#include "event.h"
#include "linger.h"
#include "pmu.h"
#include "sink/cpu.h"

/* By perf's side. Changed under the graph's lock, and read under RCU. */
static DEFINE_READ_MOSTLY_HASHTABLE(buffers, 8);

/* Below this, too much of a buffer would go to the page that a TRBE keeps spare. */
#define RAW_MIN_PAGES	16

static struct csperf_buffer *buffer_of(const struct csperf_request *request)
{
	return container_of(request->aux, struct csperf_buffer, aux);
}

/* The layout is that of &csperf_aux.base. */
static void *map_pages(struct page *scratch, void **addrs, int nr_pages)
{
	size_t overhang = csperf_aux_overhang((size_t)nr_pages << PAGE_SHIFT) >> PAGE_SHIFT;
	unsigned int count = 1 + nr_pages + overhang;
	struct page **pages __free(kvfree) = kvcalloc(count, sizeof(*pages), GFP_KERNEL);
	void *base;

	if (!pages || !scratch)
		return NULL;
	pages[0] = scratch;
	for (unsigned int i = 1; i < count; i++)
		pages[i] = virt_to_page(addrs[(i - 1) % nr_pages]);
	base = vmap(pages, count, VM_MAP, PAGE_KERNEL);

	return base ? base + PAGE_SIZE : NULL;
}

static int first_cpu_on(const struct csperf_session *session, const struct csperf_node *sink)
{
	int i = 0;

	while (!session->cpus[i].path || session->cpus[i].path->severed ||
	       session->cpus[i].path->sink != sink)
		i++;

	return i;
}

static void buffer_register(struct csperf_buffer *buffer)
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
	hash_add_rcu(buffers, &buffer->link, (unsigned long)buffer->rb);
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
	buffer->rb = event->rb;
	buffer->late_wakeup = event->attr.aux_watermark > size / 4 * 3;
	raw_spin_lock_init(&buffer->aux.lock);
	buffer->aux.size = size;
	buffer->aux.overwrite = overwrite;
	/* perf takes unframed trace from one CPU only, and a snapshot is cut between frames. */
	buffer->aux.raw = session->cpu >= 0 && !overwrite && nr_pages >= RAW_MIN_PAGES &&
			  session->cpus[0].path->sink->desc.kind == CSPERF_TRBE;
	buffer->scratch = alloc_page(GFP_KERNEL);
	buffer->aux.base = map_pages(buffer->scratch, pages, nr_pages);
	buffer->maps = kvcalloc(session->nr_cpus, sizeof(*buffer->maps), GFP_KERNEL);
	if (buffer->aux.base && buffer->maps) {
		buffer_register(buffer);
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

	csperf_cpus_forget(&buffer->aux, session->cpu);

	/* The reader left before the end; there is nobody to show a flag to. */
	if (buffer->last_sink && csperf_aux_has_trace(&buffer->aux))
		atomic64_inc(&buffer->last_sink->stats.losses);

	scoped_guard(mutex, &session->graph->lock) {
		hash_del_rcu(&buffer->link);
		for (int i = 0; buffer->maps && i < session->nr_cpus; i++)
			csperf_sink_unmap(&buffer->maps[i]);
	}

	kvfree(buffer->maps);
	if (buffer->aux.base)
		vunmap(buffer->aux.base - PAGE_SIZE);
	if (buffer->scratch)
		__free_page(buffer->scratch);
	kvfree_rcu(buffer, rcu);
	csperf_session_put(session);
	module_put(THIS_MODULE);
}

/* Where the event's output goes. Interrupts are off, which holds off its freeing. */
static struct csperf_buffer *buffer_find(const struct perf_event *event)
{
	const struct perf_buffer *rb = READ_ONCE((event->parent ?: event)->rb);
	struct csperf_buffer *buffer;

	hash_for_each_possible_rcu(buffers, buffer, link, (unsigned long)rb,
				   rcu_read_lock_any_held())
		if (buffer->rb == rb)
			return buffer;

	return NULL;
}

/*
 * A buffer takes one CPU's trace at a time, which an event that is inherited and
 * has no CPU cannot promise. perf does not let it be mapped, but lets it be redirected.
 */
static bool buffer_admits(struct csperf_buffer *buffer, const struct perf_event *event)
{
	if (likely(event->cpu >= 0 || !event->attr.inherit))
		return true;
	if (!xchg(&buffer->told, true))
		csperf_log("an inherited event with no CPU is not traced; open one for each CPU");

	return false;
}

static bool buffer_begin(struct csperf_buffer *buffer, struct perf_output_handle *handle,
			 struct perf_event *event)
{
	void *aux = perf_aux_output_begin(handle, event);

	/* The event may have been redirected since we looked. */
	if (aux && aux != buffer)
		perf_aux_output_end(handle, 0);

	return aux == buffer;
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

	if (buffer->aux.overwrite)
		handle->head += record.skip + record.size;
	else if (popped && record.skip)
		perf_aux_output_skip(handle, record.skip);
	if (unlikely(record.gap))
		perf_aux_output_flag(handle, gap_flags(buffer, record.gap));
	if (buffer->aux.raw)
		perf_aux_output_flag(handle, PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW);

	/* The reader must see the trace before the new head; pairs with its read barrier. */
	smp_wmb();
	perf_aux_output_end(handle, record.size);

	return popped;
}

/* Publishes all that is committed, and learns the free space. Returns false if perf refuses. */
static bool buffer_flush(struct csperf_buffer *buffer, struct perf_event *event)
{
	struct perf_output_handle handle;

	/* A gap, trace and a gap at most: more is a drain's that has come since. */
	for (unsigned int records = 0; records < 3; records++) {
		if (!buffer_begin(buffer, &handle, event))
			return false;
		if (!buffer_end(buffer, &handle) || !csperf_aux_has_news(&buffer->aux))
			break;
	}

	return true;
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
	struct csperf_buffer *buffer = buffer_find(event);
	struct perf_event *parent = event->parent ?: event;
	struct csperf_event *ours = to_csperf_event(parent);
	int cpu = smp_processor_id();
	struct csperf_session_cpu *on;

	if (!buffer || !buffer_admits(buffer, event) || !buffer_flush(buffer, event))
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
	return READ_ONCE(request->event->rb) == buffer_of(request)->rb;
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
