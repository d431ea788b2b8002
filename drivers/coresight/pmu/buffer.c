// SPDX-License-Identifier: GPL-2.0-only
/*
 * AUX buffers, and the records that describe their contents.
 *
 * Trace may reach a buffer from another CPU. That is safe because
 * csperf_buffer_free() waits for every source to let go of it.
 */
#include "announce.h"
#include "aux/output.h"
#include "aux/pages.h"
#include "core/config.h"
#include "pmu.h"
#include "sink/sink.h"

struct csperf_buffer {
	struct csperf_aux aux;			/* the sinks' view of it */
	struct csperf_aux_output output;	/* perf's */
	struct rcu_head rcu;			/* for the sake of @output */
	struct csperf_session *session;		/* that mapped it; redirected events use it too */
	u64 serial;				/* no other buffer or recording has had this */
	struct csperf_announcer announcer;
	int cpu;				/* the last that began to trace into it, or -1 */
	bool dying;
	bool late_wakeup;			/* the reader may sleep on while it is too full */
	bool told;				/* of an inherited event that is kept out */
	struct {
		struct csperf_dma own;		/* only the first CPU on each ETR has one */
		struct csperf_dma *dma;		/* that one, or NULL */
	} maps[];				/* for each of the session's CPUs */
};

/* Changed under the graph's lock. */
static struct csperf_aux_table buffers __read_mostly;

static struct csperf_buffer *buffer_of(const struct csperf_request *request)
{
	return container_of(request->aux, struct csperf_buffer, aux);
}

static void buffer_map(struct csperf_buffer *buffer, unsigned int i)
{
	struct csperf_path *path = buffer->session->cpus[i].path;
	unsigned int first = 0;

	if (!path || path->severed || path->sink->desc.kind != CSPERF_ETR)
		return;
	while (first < i && buffer->maps[first].own.dev != path->sink->hw->dev)
		first++;
	if (first == i)
		csperf_dma_map(&buffer->maps[i].own, path->sink->hw->dev, &buffer->aux,
			       &path->sink->sink->maps);
	if (buffer->maps[first].own.dev)
		buffer->maps[i].dma = &buffer->maps[first].own;
}

void *csperf_buffer_setup(struct perf_event *event, void **pages, int nr_pages, bool overwrite)
{
	struct csperf_session *session = to_csperf_event(event)->session;
	size_t size = (size_t)nr_pages << PAGE_SHIFT;
	void *base = csperf_aux_map(pages, nr_pages);
	struct csperf_buffer *buffer;
	struct csperf_why why;

	buffer = base ? kvzalloc(struct_size(buffer, maps, session->nr_cpus), GFP_KERNEL) : NULL;
	if (!buffer) {
		csperf_aux_unmap(base);
		csperf_explain(&why, -ENOMEM,
			       "no memory to map an AUX buffer of %zu KiB; use a smaller one",
			       size / SZ_1K);
		csperf_log_refusal(&why);
		return NULL;
	}

	/* A mapping made through another event can keep the buffer longer than ours. */
	__module_get(THIS_MODULE);
	buffer->session = csperf_session_get(session);
	buffer->serial = csperf_serial();
	buffer->cpu = session->cpu;
	buffer->late_wakeup = !overwrite && event->attr.aux_watermark > size / 4 * 3;
	buffer->aux = (struct csperf_aux) { .base = base, .size = size, .overwrite = overwrite };
	buffer->aux.up_to_date = overwrite;
	raw_spin_lock_init(&buffer->aux.lock);
	/* perf takes unframed trace from one CPU only. */
	buffer->aux.raw = session->cpu >= 0 && session->cpus->path->sink->desc.kind == CSPERF_TRBE;

	guard(mutex)(&session->graph->lock);
	for (unsigned int i = 0; i < session->nr_cpus; i++)
		buffer_map(buffer, i);
	csperf_aux_add(&buffers, &buffer->output, event, buffer, overwrite);

	return buffer;
}

void csperf_buffer_free(void *aux)
{
	struct csperf_buffer *buffer = aux;
	struct csperf_session *session = buffer->session;

	/* Pairs with csperf_buffer_prepare(). */
	smp_store_mb(buffer->dying, true);
	csperf_cpus_forget(&buffer->aux, READ_ONCE(buffer->cpu));

	scoped_guard(mutex, &session->graph->lock) {
		csperf_aux_remove(&buffer->output);
		for (unsigned int i = 0; i < session->nr_cpus; i++)
			csperf_dma_unmap(&buffer->maps[i].own);
	}

	csperf_aux_unmap(buffer->aux.base);
	kvfree_rcu(buffer, rcu);
	csperf_session_put(session);
	module_put(THIS_MODULE);
}

/* Writes a record, if there is one, and closes the handle. */
static void buffer_end(struct csperf_buffer *buffer, struct perf_output_handle *handle,
		       const struct csperf_record *record, u64 flags)
{
	const struct csperf_aux *aux = &buffer->aux;
	u64 skip = record->skip;

	if (unlikely(record->gap))
		flags |= PERF_AUX_FLAG_PARTIAL | FIELD_PREP(CSPERF_AUX_GAP_MASK, record->gap);
	/* This disables the event until the reader enables it, so use it only to wake that. */
	if (record->gap == CSPERF_GAP_FULL && buffer->late_wakeup)
		flags |= PERF_AUX_FLAG_TRUNCATED;
	if (record->deferred)
		flags |= CSPERF_AUX_DEFERRED;
	if (unlikely(record->ended))
		flags |= (ktime_get_mono_fast_ns() - record->ended) << CSPERF_AUX_LAG_SHIFT;
	if (aux->raw)
		flags |= PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW;
	if (aux->overwrite && (record->size || record->gap)) {
		flags |= CSPERF_AUX_COUNTED | record->count / 16 << CSPERF_AUX_COUNT_SHIFT;
		skip -= csperf_aux_offset(aux, handle->head);
	}

	if (flags)
		perf_aux_output_flag(handle, flags);
	csperf_aux_end(&buffer->output, handle, skip, record->size);
}

static noinline void publish_snapshot(const struct csperf_request *request, u64 flags)
{
	struct csperf_buffer *buffer = buffer_of(request);
	struct csperf_record records[4], *record = records;
	unsigned int left = csperf_snapshot_records(request->aux, request->id, records);
	struct perf_output_handle handle;

	while (left-- && csperf_aux_begin(&buffer->output, &handle, request->event))
		buffer_end(buffer, &handle, record++, flags | (left ? 0 : CSPERF_AUX_LAST));
}

static __flatten void buffer_publish(const struct csperf_request *request, bool last)
{
	struct csperf_buffer *buffer = buffer_of(request);
	struct perf_output_handle handle __uninitialized;
	struct perf_event *event = request->event;
	struct csperf_aux *aux = request->aux;
	/* Before a drain, ask for the room even if there is nothing to tell. */
	bool more = !READ_ONCE(aux->up_to_date) || (!last && !aux->overwrite);
	struct csperf_record record;
	u64 flags = 0;

	if (!csperf_aux_serves(&buffer->output, event))
		return;
	if (request->by_thread || (event->hw.target && !event->attr.inherit &&
				   !(request->owner & CSPERF_OWNER_SHARED)))
		flags = CSPERF_AUX_ONE_THREAD;

	/* Two gaps, trace around each, and a deferral: more is a drain's that has come since. */
	for (unsigned int count = 0; more && count < 6; count++) {
		if (!csperf_aux_begin(&buffer->output, &handle, event))
			return;
		more = csperf_aux_pop(aux, handle.head, handle.size, &record);
		buffer_end(buffer, &handle, &record, record.size ? flags : 0);
	}
	if (aux->overwrite && last && csperf_aux_has_trace(aux))
		publish_snapshot(request, flags);
}

/* For smp_call_on_cpu(), on the event's CPU: marks that the recording lacks some other CPU. */
int csperf_buffer_lacks_cpu(void *event)
{
	struct csperf_record record = { .gap = CSPERF_GAP_NO_PATH };
	struct perf_output_handle handle;
	struct csperf_buffer *buffer;

	guard(irqsave)();
	buffer = csperf_aux_find(&buffers, event);
	if (!buffer || !csperf_aux_begin(&buffer->output, &handle, event))
		return -ENOENT;
	record.count = buffer->aux.published;
	buffer_end(buffer, &handle, &record, 0);

	return 0;
}

/*
 * The CPUs of a recording share a sink's trace unsplit, as decoders sort it by trace ID.
 * That needs one set of options, and context IDs, since a record then names no thread.
 */
static u64 buffer_owner(const struct csperf_buffer *buffer, u32 features)
{
	if (buffer->session->cpu < 0 || buffer->aux.raw || !(features & CSPERF_CONTEXTIDS))
		return buffer->serial << 24;

	return buffer->session->recording->serial << 24 | features << 2 |
	       buffer->aux.overwrite << 1 | CSPERF_OWNER_SHARED;
}

/* Says where and how this CPU's trace goes. Returns false if the event has no buffer to use. */
bool csperf_buffer_prepare(struct perf_event *event, struct csperf_request *request)
{
	struct csperf_buffer *buffer = csperf_aux_find(&buffers, event);
	u32 features = to_csperf_event(event)->config.features;
	struct perf_event *parent = event->parent ?: event;
	int cpu = smp_processor_id();
	struct csperf_session_cpu *on;

	if (!buffer)
		return false;

	/* Either csperf_buffer_free() waits for this CPU, or we see that it has begun. */
	smp_store_mb(buffer->cpu, cpu);
	if (!csperf_aux_has_one_writer(event) && !xchg(&buffer->told, true))
		csperf_log("an inherited event with no CPU is not traced; open one for each CPU");
	if (READ_ONCE(buffer->dying) || !csperf_aux_has_one_writer(event))
		return false;

	on = csperf_session_cpu(buffer->session, cpu);
	request->gap = on->id ? CSPERF_GAP_NONE : csperf_session_ready(buffer->session, cpu);
	request->announced = request->gap ||
			     !csperf_announce_due(&buffer->announcer, cpu, on->sink_id);
	request->event = parent;
	request->aux = &buffer->aux;
	request->dma = buffer->maps[on - buffer->session->cpus].dma;
	request->path = on->path;
	request->owner = buffer_owner(buffer, features);
	request->id = on->id;
	request->kernel = features & CSPERF_KERNEL;
	request->paused = csperf_aux_paused(event);
	request->by_thread = to_csperf_event(parent)->by_thread;
	if (unlikely(request->gap))
		atomic64_inc(&csperf_untraced_runs);

	return true;
}

/* The record is dropped if the data buffer is full. */
static bool buffer_announce(const struct csperf_request *request)
{
	struct csperf_buffer *buffer = buffer_of(request);
	struct perf_event *event = request->event;
	int cpu = smp_processor_id();
	u32 sink_id = csperf_session_cpu(buffer->session, cpu)->sink_id;
	s64 lost = atomic64_read(&event->lost_samples);

	perf_report_aux_output_id(event, csperf_hw_id(request->id, sink_id));
	if (atomic64_read(&event->lost_samples) != lost)
		return false;
	csperf_announce_done(&buffer->announcer, cpu);

	return true;
}

const struct csperf_source_client csperf_buffer_client = {
	.publish = buffer_publish,
	.announce = buffer_announce,
};
