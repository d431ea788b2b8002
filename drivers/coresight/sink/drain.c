// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sharing and draining a sink.
 *
 * A sink can be read only while it is stopped, and then throws its input away. So
 * the CPU that drains takes the sink's lock, has the others pause their tracers,
 * and starts the next window. They come for the lock to resume.
 *
 * Only a traced CPU can publish into its buffer. So an owner's trace always goes to
 * the buffer of a source that is joined. A source leaves with no drain, unless the
 * window lies in its buffer or it is its owner's last.
 *
 * A CPU that does not pause in time has interrupts off, so it is in the kernel. It
 * loses nothing unless it traces the kernel, and no drain waits for it again until
 * it has answered. Nobody waits for a lock with the tracer on, or with anything but
 * bounded work ahead of the holder.
 */
#include <linux/timekeeping.h>

#include "sink.h"

/* A switch that made other CPUs pause is expected again for this long. */
#define REPEAT_NS	(8 * NSEC_PER_MSEC)

unsigned int csperf_deadline_us = 100;

/* The owner of the trace that the open window has under this ID, or NULL. */
static struct csperf_owner *window_owner(struct csperf_sink *sink, u8 id)
{
	unsigned int i = sink->on ? sink->window->owner_of[id] : 0;

	return i ? &sink->window->owners[i] : NULL;
}

/* Returns whether the window now has more sources or owners than ever. */
static bool window_add(struct csperf_sink_window *window, const struct csperf_request *request)
{
	unsigned int i, joined = 1, found = 0;
	bool grown;

	for (i = 1; i <= window->nr_owners; i++) {
		joined += window->owners[i].joined;
		if (window->owners[i].key == request->owner)
			found = i;
	}
	grown = !found || joined > window->sources;
	if (!found) {
		found = ++window->nr_owners;
		window->owners[found] = (struct csperf_owner) { .key = request->owner };
	}
	window->owners[found].joined++;
	window->owner_of[request->id] = found;
	window->sources = max(window->sources, joined);
	window->split |= window->nr_owners > 1;

	return grown;
}

static void sink_turn_on(struct csperf_sink *sink)
{
	struct csperf_node *node = sink->node;

	lockdep_assert_held(&sink->lock);

	sink->on = !csperf_node_is_resting(node) &&
		   !node->desc.sink->start(node->hw, &sink->window->hw);
	if (sink->on)
		WRITE_ONCE(sink->stuck, false);
}

/* Starts a new window for the sources that are joined, if the device allows. */
static noinline void sink_start(struct csperf_sink *sink, bool may_be_direct)
{
	struct csperf_sink_window *window = sink->window;
	struct csperf_source *source;

	memset(window->owner_of, 0, sizeof(window->owner_of));
	window->nr_owners = 0;
	window->sources = 0;
	window->opened = ktime_get_mono_fast_ns();
	window->split = sink->unflushed || window->opened < sink->split_until;
	hlist_for_each_entry(source, &sink->joined, link)
		window_add(window, &source->request);
	csperf_window_place(sink, may_be_direct);
	csperf_window_pace(sink);
	sink_turn_on(sink);
}

/*
 * A switch holds the run queue's lock, on which another CPU may be spinning. If that traces
 * only user space, it need not answer, so wait no longer than the interrupt takes to reach it.
 */
static noinline void sink_pause(struct csperf_sink *sink)
{
	u64 deadline = READ_ONCE(csperf_deadline_us) * NSEC_PER_USEC, start = 0;
	struct csperf_source *source;

	hlist_for_each_entry(source, &sink->joined, link)
		if (READ_ONCE(source->running))
			csperf_cpu_interrupt(source);

	hlist_for_each_entry(source, &sink->joined, link) {
		u64 patience = source->request.kernel || in_hardirq() ? deadline : deadline / 5;

		/* Pairs with source_halt(): all its trace has left the tracer. */
		while (smp_load_acquire(&source->running) && !source->late) {
			u64 now = ktime_get_mono_fast_ns();

			start = start ?: now;
			source->late = now - start > patience && READ_ONCE(source->running);
			cpu_relax();
		}
		if (source->late && source->request.kernel)
			window_owner(sink, source->request.id)->gap = CSPERF_GAP_BUSY;
	}
}

/* Other CPUs may run on before the window's records are written, so those say when it ended. */
static noinline void sink_date(struct csperf_sink *sink, const struct csperf_source *drainer)
{
	u64 now = sink->window->sources > 1 ? ktime_get_mono_fast_ns() : 0;
	struct csperf_source *source;

	hlist_for_each_entry(source, &sink->joined, link) {
		source->request.aux->paused = now;
		if (source != drainer && sink->window->split &&
		    !(source->request.owner & CSPERF_OWNER_SHARED))
			csperf_aux_defer(source->request.aux);
	}
}

/* Needs both locks, and drops the inner. A @source that @leaves is in no later window. */
static void sink_drain(struct csperf_sink *sink, struct csperf_source *source, bool leaves)
	__releases(&sink->lock)
{
	struct csperf_sink_window *window = sink->window;
	int status;

	lockdep_assert_held(&sink->drain_lock);

	WRITE_ONCE(sink->due, true);
	if (window->sources > 1 || !leaves)
		sink_pause(sink);
	status = sink->node->desc.sink->stop(sink->node->hw, &window->hw);
	sink->on = false;
	WRITE_ONCE(sink->stuck, status == -EBUSY);
	if (window->nr_owners > 1)
		sink->split_until = window->looked + REPEAT_NS;
	if (likely(status != -EBUSY && status != -ETIMEDOUT) || csperf_sink_is_raw(sink))
		sink->unflushed = 0;
	else if (window->nr_owners)
		sink->unflushed = window->nr_owners == 1 && sink->unflushed != U64_MAX ?
				  window->owners[1].key : U64_MAX;

	if (window->sources > 1 || !leaves)
		sink_date(sink, source);
	else
		source->request.aux->paused = 0;
	if (!window->direct)
		csperf_window_pick_hosts(sink, false);
	/* The others trace on during a split, into the other window. */
	if (window->split)
		sink->window = &sink->windows[window == sink->windows];
	else
		csperf_window_deliver(sink, window, status);
	if (leaves)
		hlist_del_init(&source->link);
	if (!hlist_empty(&sink->joined))
		sink_start(sink, window == sink->window);
	WRITE_ONCE(sink->due, false);
	raw_spin_unlock(&sink->lock);

	if (window != sink->window)
		csperf_window_deliver(sink, window, status);
	/* The next drain may fill another CPU's buffer, whose record must not come first. */
	if (sink->on)
		csperf_source_publish(source);
}

static bool source_may_run(struct csperf_sink *sink, struct csperf_source *source)
{
	source->late = false;
	WRITE_ONCE(source->running, sink->on);

	return sink->on;
}

/* Ends a window that may not take this owner's trace. Returns whether the next one may. */
static noinline bool sink_admit(struct csperf_sink *sink, struct csperf_source *source)
	__must_hold(&sink->lock)
{
	/* Trace that a flush left on the way may have this source's ID, so flush again. */
	if (!sink->on)
		sink_start(sink, false);
	if (sink->on) {
		sink->split_until = ktime_get_mono_fast_ns() + REPEAT_NS;
		sink_drain(sink, source, false);
		raw_spin_lock(&sink->lock);
	}

	return !sink->unflushed || sink->unflushed == source->request.owner ||
	       !csperf_fault(sink->node->hw, "cannot flush an earlier recording out");
}

/* Lets a source's tracer start. Returns false if the device has failed. */
bool csperf_sink_join(struct csperf_sink *sink, struct csperf_source *source)
{
	const struct csperf_request *request = &source->request;
	struct csperf_owner *owner;

	guard(raw_spinlock)(&sink->drain_lock);
	guard(raw_spinlock)(&sink->lock);

	owner = window_owner(sink, request->id);
	if (sink->on && !sink->window->split)
		owner = &sink->window->owners[1];
	if (((owner && owner->key != request->owner) ||
	     (unlikely(sink->unflushed) && sink->unflushed != request->owner)) &&
	    !sink_admit(sink, source))
		return false;

	hlist_add_head(&source->link, &sink->joined);
	if (!sink->on && (source->armed || !sink->next_look) &&
	    csperf_window_reuse(sink->window, request)) {
		sink_turn_on(sink);
	} else if (!sink->on) {
		sink_start(sink, true);
	} else if (window_add(sink->window, request)) {
		if (!sink->window->direct)
			csperf_window_pick_hosts(sink, false);
		csperf_window_pace(sink);
	}
	if (!source_may_run(sink, source))
		hlist_del_init(&source->link);

	return source->running;
}

/* Waits for the drain that made a joined source pause. Returns whether it may go on. */
bool csperf_sink_resume(struct csperf_sink *sink, struct csperf_source *source)
{
	guard(raw_spinlock)(&sink->lock);

	return source_may_run(sink, source);
}

/*
 * Takes a source off the sink, unless it has left before. With @flush, any trace of it
 * is drained, and followed by @gap. Returns whether the sink still holds some.
 */
bool csperf_sink_leave(struct csperf_sink *sink, struct csperf_source *source, bool flush,
		       enum csperf_gap gap)
{
	const struct csperf_aux *aux = source->request.aux;
	bool joined = !hlist_unhashed(&source->link);
	struct csperf_owner *owner;

	guard(raw_spinlock)(&sink->drain_lock);
	raw_spin_lock(&sink->lock);

	owner = window_owner(sink, source->request.id);
	if (owner && owner->key != source->request.owner)
		owner = NULL;
	/* A snapshot's record is written now, so it must have all trace up to now. */
	if (owner && joined && !flush && owner->joined > 1 && owner->host == &source->request &&
	    (sink->window->direct || (aux->overwrite && csperf_aux_has_trace(aux)))) {
		u64 now = ktime_get_mono_fast_ns();

		/* The others must pause for this switch. If that happens often, stage windows. */
		if (now - sink->window->opened < REPEAT_NS / 4)
			sink->staged_until = now + REPEAT_NS;
		flush = true;
	}
	if (owner && (flush || (joined && owner->joined == 1))) {
		owner->gap = owner->gap ?: gap;
		sink_drain(sink, source, true);
		return false;
	}

	if (owner)
		owner->joined -= joined;
	hlist_del_init(&source->link);
	raw_spin_unlock(&sink->lock);

	return owner;
}

/* Returns once a window that is due has been stopped, by this CPU or another. */
void csperf_sink_drain(struct csperf_sink *sink, struct csperf_source *source)
{
	while (!raw_spin_trylock(&sink->drain_lock)) {
		if (!READ_ONCE(sink->due))
			return;
		cpu_relax();
	}

	raw_spin_lock(&sink->lock);
	if (sink->due)
		sink_drain(sink, source, false);
	else
		raw_spin_unlock(&sink->lock);
	raw_spin_unlock(&sink->drain_lock);
}

/* Looks at the level if it is time to, or with @due takes its word. Returns whether to drain. */
bool csperf_sink_look(struct csperf_sink *sink, bool due)
{
	while (!raw_spin_trylock(&sink->lock)) {
		if (READ_ONCE(sink->due))
			return true;
		cpu_relax();
	}

	/* Each joined CPU has a timer, and one look serves them all. */
	due = sink->on && (due || sink->due ||
			   (sink->next_look && ktime_get_mono_fast_ns() >= sink->next_look &&
			    csperf_window_is_due(sink)));
	WRITE_ONCE(sink->due, due);
	raw_spin_unlock(&sink->lock);

	return due;
}
