// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sharing and draining a sink.
 *
 * A sink can be read only while it is stopped, and a stopped sink throws its
 * input away. So it works in captures. The first tap to join starts one, and
 * the last to leave ends it: that CPU stops the device, gives each tap its
 * trace and detaches them all. Whoever wants to go on joins again. As every
 * tracer is off in between, nothing is lost and each piece begins with a sync.
 *
 * A drain is no more than asking the active taps to leave. A tap that expects
 * to be back soon may linger instead, and then the capture goes on without it.
 *
 * With a single tap the device writes into that tap's ring (a direct capture).
 * Otherwise it writes into the staging buffer, which is split by trace ID.
 */
#include <linux/jiffies.h>
#include <linux/timekeeping.h>

#include "sink.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

/* Ending another's direct capture is costly, so avoid the need for this long. */
#define WARY_JIFFIES	(HZ / 4)

/* Runs too short for the timer to see must count towards the fill rate too. */
#define DRAINS_PER_LOOK	16

/* Marks a gap in a ring that the caller has to itself. @sink may be NULL. */
void csperf_sink_lose(struct csperf_sink *sink, struct csperf_ring *ring, enum csperf_gap cause)
{
	if (!csperf_ring_gap(ring, cause))
		return;
	if (sink)
		atomic64_inc(&sink->stats.losses);
	trace_csperf_loss(sink ? csperf_node_name(sink->node) : "none", cause);
}

/* Starts the device: into @ring if there is a @dma for it, else into the staging buffer. */
static int capture_start(struct csperf_sink *sink, struct csperf_ring *ring,
			 struct csperf_dma *dma)
{
	struct csperf_node *node = sink->node;
	struct csperf_window *window = &sink->window;
	int ret;

	lockdep_assert_held(&sink->lock);

	if (dma) {
		ret = csperf_dma_ring_window(dma, ring, &sink->pos, window);
		if (ret)
			return ret;
	} else if (sink->staging.dev) {
		csperf_dma_window(&sink->staging, 0, sink->staging.size, sink->staging.scattered,
				  window);
	} else {
		*window = (struct csperf_window) { sink->staging.base, sink->staging.size };
	}

	if (csperf_node_is_resting(node) || node->desc.ops->start(node->hw, window))
		return -EIO;
	sink->capturing = true;
	sink->direct = dma;
	sink->capacity = window->size;

	return 0;
}

static size_t window_filled(const struct csperf_window *window)
{
	return window->wrapped ? window->size : window->next;
}

static void deliver_direct(struct csperf_sink *sink)
{
	struct csperf_tap *tap = list_first_entry(&sink->taps, struct csperf_tap, link);
	struct csperf_window *window = &sink->window;
	size_t size = window_filled(window);

	csperf_dma_ring_filled(sink->direct, window->offset, size);
	if (unlikely(window->wrapped)) {
		csperf_sink_lose(sink, tap->framer.ring, CSPERF_GAP_OVERRUN);
		csperf_frames_rotate(window->data, size, window->next);
		csperf_frame_announce(window->data, tap->framer.id);
		sink->stats.copied_bytes += size;
	}
	csperf_ring_commit(tap->framer.ring, sink->pos, size);
}

static void deliver_staged(struct csperf_sink *sink)
{
	struct csperf_splitter *splitter = &sink->splitter;
	struct csperf_window *window = &sink->window;
	size_t size = window_filled(window);
	bool alone = list_is_singular(&sink->taps);
	struct csperf_tap *tap;

	csperf_dma_to_cpu(&sink->staging, 0, size);

	splitter->id = 0;
	list_for_each_entry(tap, &sink->taps, link) {
		struct csperf_ring *ring = tap->framer.ring;

		if (tap->spoilt)
			continue;
		splitter->to[tap->framer.id] = &tap->framer;
		/* A snapshot that this capture fills by itself has lost nothing. */
		if (window->wrapped && !(ring->overwrite && alone && size > ring->size))
			csperf_sink_lose(sink, ring, CSPERF_GAP_OVERRUN);
		if (alone)
			splitter->id = tap->framer.id;
	}

	if (window->wrapped)
		csperf_split(splitter, window->data + window->next, size - window->next);
	csperf_split(splitter, window->data, window->next);

	list_for_each_entry(tap, &sink->taps, link) {
		splitter->to[tap->framer.id] = NULL;
		csperf_framer_finish(&tap->framer);
		if (tap->framer.full)
			csperf_sink_lose(sink, tap->framer.ring, CSPERF_GAP_FULL);
	}

	csperf_dma_to_device(&sink->staging, 0, size);
	sink->stats.copied_bytes += size;
}

static void tap_detach(struct csperf_sink *sink, struct csperf_tap *tap)
{
	bool kick = tap->lingering;

	if (tap->gap)
		csperf_sink_lose(sink, tap->framer.ring, tap->gap);
	list_del(&tap->link);
	csperf_ring_give_back(tap->framer.ring);
	/* Pairs with csperf_tap_is_attached(). */
	smp_store_release(&tap->attached, false);
	if (kick)
		tap->kick(tap);
}

/* Every active CPU has a timer, and one look serves them all. */
static bool look_is_due(const struct csperf_sink *sink, u64 now)
{
	return now >= sink->pace.when + csperf_pace_interval(&sink->pace, sink->capacity) / 2;
}

static void count_drain(struct csperf_sink *sink)
{
	u64 now;

	sink->stats.bytes += window_filled(&sink->window);
	if (++sink->stats.drains % DRAINS_PER_LOOK)
		return;

	now = ktime_get_ns();
	if (look_is_due(sink, now))
		csperf_pace_observe(&sink->pace, now, sink->stats.bytes, sink->capacity);
}

/*
 * Ends the capture. Taps that are still active, which happens only when this
 * is forced, stay attached: their tracers go on sending, and that must reach
 * no one else.
 */
static void capture_end(struct csperf_sink *sink)
{
	struct csperf_node *node = sink->node;
	struct csperf_window *window = &sink->window;
	struct csperf_tap *tap, *next;

	lockdep_assert_held(&sink->lock);

	if (unlikely(!sink->capturing || node->desc.ops->stop(node->hw, window))) {
		list_for_each_entry(tap, &sink->taps, link)
			csperf_sink_lose(sink, tap->framer.ring, CSPERF_GAP_FAULT);
	} else {
		trace_csperf_drain(node, window_filled(window), sink->direct, window->pages);
		if (sink->direct)
			deliver_direct(sink);
		else
			deliver_staged(sink);
		count_drain(sink);
	}

	if (sink->contended)
		sink->shared_until = get_jiffies_64() + WARY_JIFFIES;
	sink->contended = sink->nr_active;
	sink->capturing = false;
	sink->direct = NULL;

	list_for_each_entry_safe(tap, next, &sink->taps, link) {
		if (!tap->active) {
			tap_detach(sink, tap);
		} else if (!tap->spoilt) {
			WRITE_ONCE(tap->spoilt, true);
			csperf_sink_lose(sink, tap->framer.ring, CSPERF_GAP_BUSY);
		}
	}
	if (sink->nr_active)
		capture_start(sink, NULL, NULL);

	WRITE_ONCE(sink->pausing, false);
}

static void request_pause(struct csperf_sink *sink)
{
	struct csperf_tap *tap;

	if (sink->pausing)
		return;

	WRITE_ONCE(sink->pause_since, ktime_get_ns());
	WRITE_ONCE(sink->pausing, true);
	list_for_each_entry(tap, &sink->taps, link)
		if (tap->active)
			tap->kick(tap);
}

static void tap_activate(struct csperf_sink *sink, struct csperf_tap *tap)
{
	tap->active = true;
	tap->lingering = false;
	WRITE_ONCE(sink->nr_active, sink->nr_active + 1);
}

static void tap_attach(struct csperf_sink *sink, struct csperf_tap *tap, struct csperf_ring *ring,
		       u8 id)
{
	if (!ring->overwrite)
		sink->capacity = min(sink->capacity, csperf_ring_room(ring, ring->end));

	csperf_framer_init(&tap->framer, ring, id);
	WRITE_ONCE(ring->lent, true);
	tap->attached = true;
	tap->spoilt = false;
	tap->gap = CSPERF_GAP_NONE;
	list_add_tail(&tap->link, &sink->taps);
	tap_activate(sink, tap);
}

/* Sees to it that there is a capture that @ring can take part in. */
static int capture_admit(struct csperf_sink *sink, struct csperf_ring *ring, struct csperf_dma *dma)
{
	if (sink->direct && !sink->nr_active) {
		sink->eager_until = get_jiffies_64() + WARY_JIFFIES;
		capture_end(sink);
	}

	if (list_empty(&sink->taps)) {
		if (time_before64(get_jiffies_64(), sink->shared_until))
			dma = NULL;
		return capture_start(sink, ring, dma);
	}

	sink->contended |= !!sink->nr_active;
	if (sink->direct) {
		request_pause(sink);
		return -EAGAIN;
	}

	return sink->capturing ? 0 : -EIO;
}

/**
 * csperf_sink_join() - attach a tap, after which its tracer may be enabled
 * @sink: the sink
 * @tap: a tap that is not attached
 * @ring: where its trace goes; not lent, and with nothing that needs publishing
 * @dma: the ring's mapping for this sink, or NULL
 * @id: its trace ID
 *
 * Return: 0; -ENOSPC if the ring is too full; -EIO if the device has failed;
 * -EAGAIN if another ring has the device: try again after csperf_sink_await().
 */
int csperf_sink_join(struct csperf_sink *sink, struct csperf_tap *tap, struct csperf_ring *ring,
		     struct csperf_dma *dma, u8 id)
{
	int ret;

	if (csperf_ring_room(ring, ring->end) < csperf_ring_min_room(ring))
		return -ENOSPC;

	raw_spin_lock(&sink->lock);
	ret = capture_admit(sink, ring, dma);
	if (!ret)
		tap_attach(sink, tap, ring, id);
	raw_spin_unlock(&sink->lock);

	return ret;
}

/* Undoes csperf_sink_leave(). Returns false if the capture has ended since. */
bool csperf_sink_rejoin(struct csperf_sink *sink, struct csperf_tap *tap)
{
	bool attached;

	raw_spin_lock(&sink->lock);
	attached = tap->attached;
	if (attached)
		tap_activate(sink, tap);
	raw_spin_unlock(&sink->lock);

	return attached;
}

static bool capture_may_idle(const struct csperf_sink *sink)
{
	return !sink->pausing && sink->capturing &&
	       !(sink->direct && time_before64(get_jiffies_64(), sink->eager_until));
}

/**
 * csperf_sink_leave() - say that a tap's tracer is off
 * @sink: the sink
 * @tap: the tap, which may have left before
 * @linger: the trace can wait for the next drain, so do not ask for one
 *
 * Return: true if the tap is detached, and all its trace is in its ring.
 */
bool csperf_sink_leave(struct csperf_sink *sink, struct csperf_tap *tap, bool linger)
{
	bool attached;

	raw_spin_lock(&sink->lock);
	tap->lingering = false;
	if (tap->active) {
		tap->active = false;
		WRITE_ONCE(sink->nr_active, sink->nr_active - 1);
	}
	if (tap->attached && !sink->nr_active && !(linger && capture_may_idle(sink)))
		capture_end(sink);
	attached = tap->attached;
	if (attached && linger)
		tap->lingering = true;
	else if (attached)
		request_pause(sink);
	raw_spin_unlock(&sink->lock);

	return !attached;
}

static bool pause_is_overdue(struct csperf_sink *sink, u64 now)
{
	return (s64)(now - READ_ONCE(sink->pause_since)) > CSPERF_FORCE_NS;
}

static void force_drain(struct csperf_sink *sink, u64 now)
{
	raw_spin_lock(&sink->lock);
	if (sink->pausing && pause_is_overdue(sink, now)) {
		csperf_log("%u CPUs on %s kept interrupts off for too long, and lose trace",
			   sink->nr_active, csperf_node_name(sink->node));
		capture_end(sink);
	}
	raw_spin_unlock(&sink->lock);
}

/**
 * csperf_sink_await() - wait for the drain that has been asked for
 * @sink: the sink
 * @tap: wait until this tap is detached; if NULL, until no capture is direct
 * @patience: give up after this many nanoseconds
 *
 * The caller's own tap is never active, so no two CPUs wait for each other
 * here. The others may be waiting for a lock that the caller holds, though.
 *
 * Return: false if patience ran out.
 */
bool csperf_sink_await(struct csperf_sink *sink, struct csperf_tap *tap, u64 patience)
{
	u64 start = ktime_get_ns();

	while (tap ? csperf_tap_is_attached(tap) :
		     READ_ONCE(sink->pausing) && READ_ONCE(sink->direct)) {
		u64 now = ktime_get_ns();

		/* With no tap active, the drain is under way and depends on no lock of ours. */
		if (now - start > patience && READ_ONCE(sink->nr_active))
			return false;
		if (pause_is_overdue(sink, now))
			force_drain(sink, now);
		cpu_relax();
	}

	return true;
}

static bool capture_is_due(struct csperf_sink *sink)
{
	struct csperf_node *node = sink->node;
	u64 now = ktime_get_ns();
	size_t level;

	if (!sink->capturing)
		return true;
	if (!look_is_due(sink, now))
		return false;

	/* A scattered window has no gauge: drain it, and go by the earlier captures. */
	level = sink->window.pages ? 0 : min(node->desc.ops->level(node->hw), sink->window.size);
	csperf_pace_observe(&sink->pace, now, sink->stats.bytes + level, sink->capacity);

	return sink->window.pages || level >= csperf_pace_threshold(sink->capacity);
}

/* Looks at the fill level, on behalf of an active tap. Returns whether to drain. */
bool csperf_sink_is_due(struct csperf_sink *sink)
{
	bool due;

	raw_spin_lock(&sink->lock);
	due = capture_is_due(sink);
	raw_spin_unlock(&sink->lock);

	return due;
}
