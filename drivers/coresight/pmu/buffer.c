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
#include "pmu.h"

/* By perf's side. Changed under the graph's lock, and read under RCU. */
static DEFINE_READ_MOSTLY_HASHTABLE(buffers, 8);

static struct csperf_buffer *run_buffer(const struct csperf_run *run)
{
	return container_of(run->ring, struct csperf_buffer, ring);
}

static void *map_pages(void **addrs, int nr_pages)
{
	size_t overhang = csperf_ring_overhang((size_t)nr_pages << PAGE_SHIFT) >> PAGE_SHIFT;
	unsigned int count = nr_pages + overhang;
	struct page **pages __free(kvfree) = kvcalloc(count, sizeof(*pages), GFP_KERNEL);

	if (!pages)
		return NULL;
	for (unsigned int i = 0; i < count; i++)
		pages[i] = virt_to_page(addrs[i % nr_pages]);

	return vmap(pages, count, VM_MAP, PAGE_KERNEL);
}

static int first_leg_to(const struct csperf_session *session, const struct csperf_node *sink)
{
	int i = 0;

	while (!session->legs[i].route || session->legs[i].route->severed ||
	       session->legs[i].route->sink != sink)
		i++;

	return i;
}

static int map_for_sinks(struct csperf_buffer *buffer)
{
	struct csperf_session *session = buffer->session;

	lockdep_assert_held(&session->graph->lock);

	for (int i = 0; i < session->nr_legs; i++) {
		struct csperf_route *route = session->legs[i].route;
		struct csperf_dma *dma;

		if (!route || route->severed)
			continue;
		dma = &buffer->maps[first_leg_to(session, route->sink)];
		if (dma == &buffer->maps[i] &&
		    csperf_sink_map(route->sink->sink, dma, &buffer->ring))
			return -ENOMEM;
		if (dma->dev)
			buffer->map_of[i] = dma;
	}

	return 0;
}

static int buffer_register(struct csperf_buffer *buffer)
{
	int ret;

	guard(mutex)(&buffer->session->graph->lock);

	ret = map_for_sinks(buffer);
	if (!ret)
		hash_add_rcu(buffers, &buffer->link, (unsigned long)buffer->rb);

	return ret;
}

void *csperf_buffer_setup(struct perf_event *event, void **pages, int nr_pages, bool overwrite)
{
	struct csperf_session *session = to_csperf_event(event)->session;
	size_t size = (size_t)nr_pages << PAGE_SHIFT;
	struct csperf_buffer *buffer;
	struct csperf_why why;

	buffer = kvzalloc(struct_size(buffer, map_of, session->nr_legs), GFP_KERNEL);
	if (!buffer)
		goto fail;

	/* A mapping made through another event can keep the buffer longer than ours. */
	__module_get(THIS_MODULE);
	buffer->session = csperf_session_get(session);
	buffer->rb = event->rb;
	buffer->late_wakeup = event->attr.aux_watermark > size / 4 * 3;
	buffer->ring.size = size;
	buffer->ring.overwrite = overwrite;
	buffer->ring.base = map_pages(pages, nr_pages);
	buffer->maps = kvcalloc(session->nr_legs, sizeof(*buffer->maps), GFP_KERNEL);
	if (buffer->ring.base && buffer->maps && !buffer_register(buffer)) {
		if (overwrite)
			csperf_watch_add(&session->watch, event);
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

	csperf_feeds_forget(&buffer->ring, session->cpu);

	/* The reader left before the end; there is nobody to show a flag to. */
	if (buffer->last_sink && buffer->ring.end != buffer->ring.head)
		atomic64_inc(&buffer->last_sink->stats.losses);

	scoped_guard(mutex, &session->graph->lock) {
		hash_del_rcu(&buffer->link);
		for (int i = 0; buffer->maps && i < session->nr_legs; i++)
			csperf_sink_unmap(&buffer->maps[i]);
	}

	kvfree(buffer->maps);
	vunmap(buffer->ring.base);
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

/*
 * When perf's packet queue fills inside the last frame of a record, it drops
 * the rest of that frame. So let the last frame be an empty one. The next
 * window starts on a later cache line, so the device is not in the way.
 */
static void ring_seal(struct csperf_ring *ring)
{
	csperf_frame_announce(ring->base + csperf_ring_offset(ring, ring->end), 0);
	ring->end += CSPERF_FRAME_SIZE;
}

/* Writes the ring's next record, if it has one, and closes the handle. */
static void buffer_end(struct csperf_buffer *buffer, struct perf_output_handle *handle)
{
	struct csperf_ring *ring = &buffer->ring;
	struct csperf_record record;

	/* The next record's seal must fit too. */
	csperf_ring_set_space(ring, handle->head,
			      handle->size - min_t(size_t, handle->size, CSPERF_FRAME_SIZE));
	if (!ring->gap_before && ring->end != ring->head)
		ring_seal(ring);

	if (!csperf_ring_pop(ring, &record)) {
		/* Only the free space was wanted. */
	} else if (record.gap) {
		perf_aux_output_flag(handle, gap_flags(buffer, record.gap));
	} else if (ring->overwrite) {
		handle->head = ring->head;
	} else if (record.skip + record.size >= handle->size) {
		/* The reader has moved its tail backwards, and so given up this trace. */
		csperf_ring_restart(ring, handle->head);
		csperf_sink_lose(buffer->last_sink, ring, CSPERF_GAP_FULL);
		record.size = 0;
	} else if (record.skip) {
		perf_aux_output_skip(handle, record.skip);
	}

	/* The reader must see the trace before the new head; pairs with its read barrier. */
	smp_wmb();
	perf_aux_output_end(handle, record.size);
}

static void buffer_flush(struct csperf_buffer *buffer, struct perf_output_handle *handle,
			 struct perf_event *event)
{
	do {
		buffer_end(buffer, handle);
	} while (csperf_ring_has_news(&buffer->ring) && buffer_begin(buffer, handle, event));
}

/**
 * csperf_buffer_prepare() - fill in where and how this CPU's trace goes
 * @event: the event that is starting
 * @run: the result, but for its client and configuration
 *
 * Return: false if the event has no AUX buffer that it can use.
 */
bool csperf_buffer_prepare(struct perf_event *event, struct csperf_run *run)
{
	struct csperf_buffer *buffer = buffer_find(event);
	struct perf_output_handle handle;
	int cpu = smp_processor_id();
	struct csperf_leg *leg;

	if (!buffer || !buffer_admits(buffer, event) || !buffer_begin(buffer, &handle, event))
		return false;

	if (csperf_ring_is_lent(&buffer->ring)) {
		perf_aux_output_end(&handle, 0);
	} else {
		/* The event was disabled, so the reader has most likely taken a snapshot. */
		if (buffer->ring.overwrite && csperf_watch_test(&buffer->session->watch))
			buffer->ring.anchor = buffer->ring.head;
		buffer_flush(buffer, &handle, event);
	}

	leg = csperf_session_leg(buffer->session, cpu);
	run->gap = csperf_session_land(buffer->session, cpu);
	run->ring = &buffer->ring;
	run->route = leg->route;
	run->dma = buffer->map_of[leg - buffer->session->legs];
	run->id = leg->id;
	run->wakeups = READ_ONCE(buffer->wakeups);
	if (unlikely(run->gap))
		atomic64_inc(&csperf_untraced_runs);

	return true;
}

/* Whether the output of @event, which is not inherited, still goes where the run's does. */
bool csperf_buffer_serves(const struct perf_event *event, const struct csperf_run *run)
{
	return READ_ONCE(event->rb) == run_buffer(run)->rb;
}

void csperf_buffer_publish(struct perf_event *event, const struct csperf_run *run, bool more)
{
	struct csperf_buffer *buffer = run_buffer(run);
	struct csperf_ring *ring = run->ring;
	struct perf_output_handle handle;

	if (csperf_ring_is_lent(ring))
		return;

	/*
	 * perf finds a thread's trace by the TID in the record, which is that of
	 * the current task. The thread will publish when it next runs. Lest that
	 * be never, wake it; sleepers put up with waking for nothing.
	 */
	if (event->cpu < 0 && event->hw.target != current) {
		if (!csperf_ring_has_news(ring))
			return;
		/* First, as the thread may start elsewhere at once. */
		WRITE_ONCE(buffer->wakeups, min(run->wakeups + 1, U8_MAX));
		if (!wake_up_process(event->hw.target))
			WRITE_ONCE(buffer->wakeups, 0);
		return;
	}
	if (!more)
		WRITE_ONCE(buffer->wakeups, 0);

	/* A snapshot is read only after a stop, and perf complains of each record it lacks. */
	if (more ? ring->overwrite && !csperf_ring_has_gap(ring) : !csperf_ring_has_news(ring))
		return;

	if (csperf_buffer_serves(event, run) && buffer_begin(buffer, &handle, event))
		buffer_flush(buffer, &handle, event);
}

void csperf_buffer_announce(struct perf_event *event, const struct csperf_run *run)
{
	struct csperf_buffer *buffer = run_buffer(run);
	int cpu = smp_processor_id();
	u32 sink_id = csperf_session_leg(buffer->session, cpu)->sink_id;
	s64 lost;

	buffer->last_sink = run->route->sink->sink;
	if (!csperf_announce_due(&buffer->announcer, cpu, sink_id))
		return;

	/* The record is dropped if the data buffer is full. Then try again next time. */
	lost = atomic64_read(&event->lost_samples);
	perf_report_aux_output_id(event, csperf_hw_id(run->id, sink_id));
	if (atomic64_read(&event->lost_samples) == lost)
		csperf_announce_done(&buffer->announcer, cpu);
}
