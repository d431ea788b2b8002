// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sharing and draining a sink.
 *
 * A sink can be read only while it is stopped, and then throws its input away.
 * So the CPU that drains takes the sink's lock, asks the others to turn their
 * tracers off, and stops the sink. They come for the lock to join again, and
 * the first starts the other window. Only then is the full one split.
 *
 * A drain waits for the others until one short deadline. A CPU that misses it
 * has interrupts off, so it is in the kernel: it loses nothing unless it traces
 * the kernel. Its tracer may send at any time, so it is given a share of each
 * window until it answers, and no drain waits for it again.
 *
 * Nobody waits for either lock with the tracer on, or with anything but bounded
 * work ahead of the holder.
 */
#include <linux/jiffies.h>
#include <linux/timekeeping.h>

#include "aux/window.h"
#include "sink.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

/* Ending another's direct window takes a drain, so avoid the need for this long. */
#define SHARED_JIFFIES	(HZ / 4)

/* Runs too short for the timer to see must count towards the fill rate too. */
#define DRAINS_PER_LOOK	16

/* A first drain may be beaten to the sink by another's direct window; a second cannot. */
#define JOIN_DRAINS	2

unsigned int csperf_deadline_us = 100;

static void sink_share(struct csperf_sink *sink)
{
	sink->shared_until = get_jiffies_64() + SHARED_JIFFIES;
}

static bool may_be_direct(const struct csperf_sink *sink, const struct csperf_member *member)
{
	if (member->aux->raw)
		return true;

	/* Pairs with sink_drain(): the buffer has no other writer. */
	return member->dma && list_empty(&sink->members) && !smp_load_acquire(&sink->splitting) &&
	       !csperf_aux_has_trace(member->aux) && !csperf_aux_is_fenced(member->aux) &&
	       time_after_eq64(get_jiffies_64(), sink->shared_until);
}

/* A small AUX buffer sets the pace only as long as it has the sink to itself. */
static void sink_pace(struct csperf_sink *sink, const struct csperf_aux *alone, unsigned int nr)
{
	struct csperf_sink_window *window = sink->next;
	size_t capacity = window->hw.size;

	if (alone && !alone->overwrite && !window->direct)
		capacity = min(capacity, alone->size);
	csperf_pace_window(&sink->pace, capacity, nr, !window->direct);

	WRITE_ONCE(window->spill, window->spill && alone);
	window->hw.due = sink->pace.threshold;
	if (window->spill)
		window->hw.due = min(csperf_aux_overhang(alone->size) / 8 * 7, window->hw.size / 2);
}

/* Starts the device for the late members, and for @first unless that is NULL. */
static int sink_start(struct csperf_sink *sink, struct csperf_member *first)
{
	struct csperf_sink_window *window = sink->next;
	struct csperf_node *node = sink->node;
	struct csperf_member *member;

	lockdep_assert_held(&sink->lock);

	if (!first || !may_be_direct(sink, first))
		csperf_window_staged(window);
	else if (csperf_window_alone(window, first->aux, first->dma, node->desc.align))
		return -ENOSPC;
	sink_pace(sink, first ? first->aux : NULL, 1);

	if (csperf_node_is_resting(node) || node->desc.sink->start(node->hw, &window->hw))
		return -EIO;
	sink->on = true;
	WRITE_ONCE(sink->stuck, false);
	list_for_each_entry(member, &sink->members, link)
		csperf_window_add(window, member->aux, member->id);

	return 0;
}

/* Gets the other tracers turned off, and leaves only the late in the list. */
static void sink_pause(struct csperf_sink *sink)
{
	struct csperf_member *member, *next;
	u64 deadline = 0;

	list_for_each_entry(member, &sink->members, link) {
		if (!READ_ONCE(member->running))
			continue;
		member->kick(member);
		sink_share(sink);
	}

	list_for_each_entry_safe(member, next, &sink->members, link) {
		/* Pairs with source_halt(): all its trace has left the tracer. */
		while (smp_load_acquire(&member->running) && !member->late) {
			u64 now = ktime_get_mono_fast_ns();

			deadline = deadline ?: now + READ_ONCE(csperf_deadline_us) * NSEC_PER_USEC;
			member->late = now > deadline && READ_ONCE(member->running);
			cpu_relax();
		}
		if (!member->late || !READ_ONCE(member->running))
			list_del_init(&member->link);
		if (member->late && member->kernel)
			csperf_window_share(sink->next, member->id)->gap = CSPERF_GAP_BUSY;
	}
}

/* Every running CPU has a timer, and one look serves them all. */
static bool look_is_due(const struct csperf_sink *sink, u64 now)
{
	return now >= sink->pace.when + csperf_pace_interval(&sink->pace) / 2;
}

static void count_drain(struct csperf_sink *sink, struct csperf_sink_window *window)
{
	u64 now;

	trace_csperf_drain(sink->node, csperf_window_filled(window), window->direct,
			   window->hw.pages);
	sink->stats.bytes += csperf_window_filled(window);
	if (++sink->stats.drains % DRAINS_PER_LOOK)
		return;

	now = ktime_get_mono_fast_ns();
	if (look_is_due(sink, now))
		csperf_pace_observe(&sink->pace, now, sink->stats.bytes);
}

/* Stops the device and swaps the windows. Returns whether the full one has trace. */
static bool sink_stop(struct csperf_sink *sink)
{
	struct csperf_sink_window *window = sink->next;
	struct csperf_node *node = sink->node;
	int ret = node->desc.sink->stop(node->hw, &window->hw);

	sink->on = false;
	/* A sink of one CPU is never started during a delivery, so one window does. */
	if (node->desc.kind != CSPERF_TRBE)
		sink->next = &sink->windows[window == sink->windows];

	if (unlikely(ret)) {
		WRITE_ONCE(sink->stuck, ret == -EBUSY);
		for (unsigned int i = 0; i < window->nr_shares; i++)
			window->shares[i].gap = CSPERF_GAP_FAULT;
		/* What the flush left on the way must not reach the next user's buffer. */
		sink_share(sink);
		if (ret != -ETIMEDOUT)
			return false;
	}
	count_drain(sink, window);

	return true;
}

/* Called with both locks held, and drops the inner. */
static void sink_drain(struct csperf_sink *sink)
	__releases(&sink->lock)
{
	struct csperf_sink_window *window = sink->next;
	struct csperf_member *member;
	bool has_trace, stuck;

	lockdep_assert_held(&sink->drain_lock);

	WRITE_ONCE(sink->due, false);
	sink_pause(sink);
	has_trace = sink_stop(sink);
	stuck = sink->stuck;
	if (unlikely(!list_empty(&sink->members)) && !sink_start(sink, NULL))
		list_for_each_entry(member, &sink->members, link)
			csperf_window_share(window, member->id)->goes_on = true;
	sink->splitting = true;
	raw_spin_unlock(&sink->lock);

	if (likely(has_trace))
		csperf_window_deliver(window, sink->node->desc.kind == CSPERF_TRBE);
	else
		csperf_window_discard(window, stuck ? &sink->stuck : NULL);
	/* Pairs with may_be_direct(). */
	smp_store_release(&sink->splitting, false);
}

static bool sink_holds(const struct csperf_sink *sink, const struct csperf_member *member)
{
	return sink->on && !list_empty(&member->link);
}

static void member_run(struct csperf_member *member)
{
	member->late = false;
	WRITE_ONCE(member->running, true);
}

static int sink_admit(struct csperf_sink *sink, struct csperf_member *member)
{
	struct csperf_sink_window *window = sink->next;
	int ret;

	if (!sink_holds(sink, member)) {
		if (sink->on && window->direct)
			return -EAGAIN;
		ret = sink->on ? 0 : sink_start(sink, member);
		if (ret)
			return ret;
		csperf_window_add(window, member->aux, member->id);
		list_move_tail(&member->link, &sink->members);
		if (window->nr_shares > 1)
			sink_pace(sink, NULL, window->nr_shares);
	}
	member_run(member);

	return 0;
}

/**
 * csperf_sink_join() - give a source a share of the window, so that its tracer may start
 * @sink: the sink
 * @member: the source, which may have a share already
 *
 * Return: 0; -ENOSPC if its buffer is too full; -EIO if the device has failed.
 */
int csperf_sink_join(struct csperf_sink *sink, struct csperf_member *member)
{
	struct csperf_aux *aux = member->aux;

	/* Until it has lost trace, a full buffer may yet get room before the drain. */
	if (unlikely(csperf_aux_in_gap(aux)) &&
	    csperf_aux_room(aux, READ_ONCE(aux->fill)) < csperf_aux_min_room(aux)) {
		if (!csperf_aux_is_fenced(aux))
			return -ENOSPC;
		/* The room comes back when the sink that is stuck starts again. */
		if (aux->stuck != &sink->stuck)
			return -EIO;
	}

	for (unsigned int drains = 1;; drains++) {
		int ret;

		raw_spin_lock(&sink->lock);
		ret = sink_admit(sink, member);
		raw_spin_unlock(&sink->lock);
		if (ret != -EAGAIN || drains > JOIN_DRAINS)
			return ret;

		raw_spin_lock(&sink->drain_lock);
		raw_spin_lock(&sink->lock);
		if (drains == JOIN_DRAINS)
			sink_share(sink);
		if (sink->on && sink->next->direct)
			sink_drain(sink);
		else
			raw_spin_unlock(&sink->lock);
		raw_spin_unlock(&sink->drain_lock);
	}
}

/* The quick way back for a source that still has its share. Returns whether it has. */
bool csperf_sink_rejoin(struct csperf_sink *sink, struct csperf_member *member)
{
	bool holds;

	raw_spin_lock(&sink->lock);
	holds = sink_holds(sink, member);
	if (holds)
		member_run(member);
	raw_spin_unlock(&sink->lock);

	return holds;
}

/* Called with the outer lock held, and drops it. */
static void member_drain(struct csperf_sink *sink, struct csperf_member *member)
	__releases(&sink->drain_lock)
{
	raw_spin_lock(&sink->lock);
	if (sink_holds(sink, member)) {
		sink_drain(sink);
	} else {
		list_del_init(&member->link);
		raw_spin_unlock(&sink->lock);
	}
	raw_spin_unlock(&sink->drain_lock);
}

/*
 * Sees to it that a window that is due gets drained. If the last one is still
 * being split, this CPU makes no more trace meanwhile.
 */
void csperf_sink_drain(struct csperf_sink *sink, struct csperf_member *member)
{
	while (!raw_spin_trylock(&sink->drain_lock)) {
		if (list_empty(&member->link))
			return;
		cpu_relax();
	}
	member_drain(sink, member);
}

/* Returns once all the source's trace is committed, and the sink is done with its buffer. */
void csperf_sink_leave(struct csperf_sink *sink, struct csperf_member *member)
{
	raw_spin_lock(&sink->drain_lock);
	member_drain(sink, member);
}

static bool window_is_due(struct csperf_sink *sink)
{
	struct csperf_window *hw = &sink->next->hw;
	struct csperf_node *node = sink->node;
	u64 now = ktime_get_mono_fast_ns();
	size_t level;

	if (!sink->on || !look_is_due(sink, now))
		return false;

	/* A scattered window has no gauge: drain it, and go by the earlier ones. */
	level = hw->pages ? 0 : min(node->desc.sink->level(node->hw), hw->size);
	csperf_pace_observe(&sink->pace, now, sink->stats.bytes + level);

	if (sink->next->spill) {
		struct csperf_aux *aux = sink->next->shares[0].framer.aux;

		if (level + csperf_aux_min_room(aux) <= csperf_aux_room(aux, READ_ONCE(aux->fill)))
			return true;
	}

	return hw->pages || level >= hw->due;
}

/* Looks at the fill level, unless another CPU is at the sink. Returns whether to drain. */
bool csperf_sink_is_due(struct csperf_sink *sink)
{
	if (!READ_ONCE(sink->due) && raw_spin_trylock(&sink->lock)) {
		WRITE_ONCE(sink->due, window_is_due(sink));
		raw_spin_unlock(&sink->lock);
	}

	return READ_ONCE(sink->due);
}
