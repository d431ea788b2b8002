// SPDX-License-Identifier: GPL-2.0-only
/*
 * A CPU's side of tracing: its tracer, its tap on a sink, and its timer.
 *
 * A feed has the run that is wanted, and the run whose trace has not all been
 * published yet. Launching makes the first the second; settling finishes the
 * second. Both are quick unless another CPU is tracing into the same sink.
 * Then they must wait for that CPU, which is not safe inside the scheduler, as
 * it may be spinning on our run queue's lock. So what cannot be done at once is
 * left to an interrupt that we send ourselves, and that arrives before this CPU
 * can return to user space.
 *
 * A run that is stopped lazily is settled only when the timer fires or somebody
 * needs it to be. If it starts again first, only the tracer has been touched.
 *
 * A feed is touched only by its own CPU, with interrupts off.
 */
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/smp.h>

#include "feed.h"
#include "trace.h"

/* How long a context switch waits for the other CPUs: a few IPI round trips. */
#define SWITCH_PATIENCE_NS	(50 * NSEC_PER_USEC)

/* How long an interrupt waits before it lets its own CPU get on for a while. */
#define IRQ_PATIENCE_NS		(10 * NSEC_PER_MSEC)

/* How often to try again when there is no room or a device has failed. */
#define RETRY_NS		NSEC_PER_MSEC

#define LAUNCH_ATTEMPTS		4

/* The interrupt is on its way; and it is to drain, whether or not that is due. */
#define KICK_SENT		0
#define KICK_HURRY		1

/**
 * struct csperf_feed - see above
 * @cpu: whose it is
 * @want: the run that is wanted, if it has a ring
 * @have: the run that is not settled, if it has a ring
 * @tap: @have's place on its sink
 * @tracing: the tracer is enabled
 * @paused: the tracer is to stay off, though the run goes on
 * @busy: the feed is being worked on; an NMI must keep out
 * @urgent: @have is to be settled, however long that takes
 * @missed: the wanted run went untraced when its ring could not be told so
 * @armed_ns: the delay that @timer was last started with; 0 once it has fired
 * @timer: makes us look at the sink; it is left to lapse rather than cancelled
 * @chore: our interrupt to ourselves
 * @kicked: the KICK_ bits, which other CPUs set
 * @csd: other CPUs' interrupt to us
 */
struct csperf_feed {
	int cpu;
	struct csperf_run want;
	struct csperf_run have;
	struct csperf_tap tap;
	bool tracing;
	bool paused;
	bool busy;
	bool urgent;
	bool missed;
	u64 armed_ns;
	struct hrtimer timer;
	struct irq_work chore;
	unsigned long kicked;
	call_single_data_t csd;
};

static DEFINE_PER_CPU(struct csperf_feed, feeds);

unsigned int csperf_drain_us = CSPERF_DRAIN_AUTO;

static struct csperf_sink *run_sink(const struct csperf_run *run)
{
	return run->route ? run->route->sink->sink : NULL;
}

static void tracer_switch(struct csperf_feed *feed, bool on)
{
	const struct csperf_route *route = feed->have.route;
	struct csperf_node *tracer = route->tracer;
	int ret;

	if (on) {
		trace_csperf_start(route->sink, feed->have.id);
		ret = tracer->desc.ops->enable(tracer->hw, feed->want.config, feed->have.id);
	} else {
		ret = tracer->desc.ops->disable(tracer->hw);
		trace_csperf_stop(route->sink, feed->have.id);
	}

	feed->tracing = on && !ret;
	if (unlikely(ret)) {
		feed->tap.gap = CSPERF_GAP_FAULT;
		if (on)
			irq_work_queue(&feed->chore);
	}
}

static void tracer_set(struct csperf_feed *feed, bool on)
{
	if (on != feed->tracing)
		tracer_switch(feed, on);
}

static bool should_trace(const struct csperf_feed *feed)
{
	return feed->tap.active && !feed->tap.gap && !READ_ONCE(feed->paused);
}

/* Returns NULL if we have interrupted work on the feed. */
static struct csperf_feed *feed_enter(void)
{
	struct csperf_feed *feed = this_cpu_ptr(&feeds);

	lockdep_assert_irqs_disabled();

	if (READ_ONCE(feed->busy))
		return NULL;
	WRITE_ONCE(feed->busy, true);
	barrier();

	return feed;
}

/* The tracer goes on last, to keep our own work out of the trace. */
static void feed_exit(struct csperf_feed *feed)
{
	do {
		tracer_set(feed, should_trace(feed));
		barrier();
		WRITE_ONCE(feed->busy, false);
		/* An NMI that found us busy has left its pause or resume to us. */
	} while (unlikely(should_trace(feed) != feed->tracing) && feed_enter());
}

static bool feed_may_go_on(const struct csperf_feed *feed)
{
	return feed->want.ring == feed->have.ring && feed->want.client == feed->have.client &&
	       READ_ONCE(feed->have.route->connected) && !feed->tap.gap &&
	       !READ_ONCE(feed->tap.spoilt);
}

static bool feed_leave(struct csperf_feed *feed, bool linger)
{
	tracer_set(feed, false);
	return csperf_sink_leave(run_sink(&feed->have), &feed->tap, linger);
}

/* Takes the unsettled run up again, perhaps with another configuration. */
static bool feed_rejoin(struct csperf_feed *feed)
{
	if (!csperf_sink_rejoin(run_sink(&feed->have), &feed->tap))
		return false;
	feed->have = feed->want;
	feed->urgent = false;

	return true;
}

static void feed_publish(struct csperf_feed *feed)
{
	feed->have.client->publish(&feed->have, feed->want.ring == feed->have.ring);
	feed->urgent = false;
	feed->have.ring = NULL;
	feed->have.client = NULL;
}

/* Gets all of @have's trace published. Returns false if patience ran out. */
static bool feed_settle(struct csperf_feed *feed, u64 patience)
{
	if (!feed_leave(feed, false) &&
	    !csperf_sink_await(run_sink(&feed->have), &feed->tap, patience))
		return false;
	feed_publish(feed);

	return true;
}

static enum csperf_gap run_obstacle(const struct csperf_run *run)
{
	if (run->gap)
		return run->gap;
	if (!READ_ONCE(run->route->connected))
		return CSPERF_GAP_REMOVED;
	if (csperf_node_is_resting(run->route->tracer))
		return CSPERF_GAP_FAULT;

	return CSPERF_GAP_NONE;
}

static void feed_report(struct csperf_feed *feed, enum csperf_gap cause)
{
	struct csperf_run *run = &feed->want;

	csperf_sink_lose(run_sink(run), run->ring, cause);
	if (csperf_ring_has_gap(run->ring))
		run->client->publish(run, true);
}

/*
 * Gets the wanted run going, or marks in its ring why not. The ring must not
 * be lent. Returns false if the sink has to be waited for.
 */
static bool feed_launch(struct csperf_feed *feed)
{
	struct csperf_run *run = &feed->want;
	enum csperf_gap gap = run_obstacle(run);

	if (unlikely(feed->missed)) {
		feed->missed = false;
		feed_report(feed, CSPERF_GAP_BUSY);
	}

	if (!gap) {
		int ret = csperf_sink_join(run_sink(run), &feed->tap, run->ring, run->dma, run->id);

		if (ret == -EAGAIN)
			return false;
		if (ret)
			gap = ret == -ENOSPC ? CSPERF_GAP_FULL : CSPERF_GAP_FAULT;
	}

	if (unlikely(gap)) {
		feed_report(feed, gap);
	} else {
		feed->have = *run;
		run->client->announce(run);
	}

	return true;
}

/* A thread that has just moved here may have trace waiting in another CPU's sink. */
static bool ring_await(const struct csperf_ring *ring)
{
	u64 deadline;

	if (!csperf_ring_is_lent(ring))
		return true;

	deadline = ktime_get_ns() + CSPERF_FORCE_NS + IRQ_PATIENCE_NS;
	while (csperf_ring_is_lent(ring)) {
		if (ktime_get_ns() > deadline)
			return false;
		cpu_relax();
	}

	return true;
}

static void feed_launch_patiently(struct csperf_feed *feed)
{
	struct csperf_run *run = &feed->want;

	if (!ring_await(run->ring)) {
		feed->missed = true;
		return;
	}

	for (unsigned int i = 0; i < LAUNCH_ATTEMPTS; i++) {
		run->client->publish(run, true);
		if (feed_launch(feed))
			return;
		csperf_sink_await(run_sink(run), NULL, CSPERF_WAIT_FULLY);
	}
	feed_report(feed, CSPERF_GAP_BUSY);
}

/* Nanoseconds until the feed needs attention, or 0 for never. */
static u64 feed_delay(const struct csperf_feed *feed)
{
	unsigned int drain_us = READ_ONCE(csperf_drain_us);
	const struct csperf_sink *sink;

	if (!feed->have.ring) {
		const struct csperf_run *run = &feed->want;

		return run->ring && !run->gap && READ_ONCE(run->route->connected) ? RETRY_NS : 0;
	}

	sink = run_sink(&feed->have);
	if (!feed->tap.active)
		return CSPERF_PACE_MAX_NS;
	if (unlikely(READ_ONCE(sink->pausing)))
		return CSPERF_PACE_MIN_NS;
	if (drain_us == CSPERF_DRAIN_AUTO)
		return csperf_pace_interval(&sink->pace, READ_ONCE(sink->capacity));

	return drain_us == CSPERF_DRAIN_OFF ? 0 : (u64)drain_us * NSEC_PER_USEC;
}

/* A timer that is still running from an earlier run will do, unless it is far too slow. */
static void feed_arm(struct csperf_feed *feed)
{
	u64 delay = feed_delay(feed);

	if (!delay || (feed->armed_ns && feed->armed_ns < 2 * delay))
		return;
	feed->armed_ns = delay;
	hrtimer_start(&feed->timer, ns_to_ktime(delay), HRTIMER_MODE_REL_PINNED_HARD);
}

static bool feed_must_settle(struct csperf_feed *feed, bool tick)
{
	unsigned int drain_us = READ_ONCE(csperf_drain_us);
	struct csperf_sink *sink = run_sink(&feed->have);

	if (feed->urgent || !feed->tap.active || !feed_may_go_on(feed) || READ_ONCE(sink->pausing))
		return true;
	if (!tick || drain_us == CSPERF_DRAIN_OFF)
		return false;

	return drain_us != CSPERF_DRAIN_AUTO || csperf_sink_is_due(sink);
}

/* Does whatever is outstanding. Runs in an interrupt, so it holds no run queue's lock. */
static void feed_service(struct csperf_feed *feed, bool tick)
{
	if (feed->have.ring && feed_must_settle(feed, tick)) {
		bool go_on = feed_may_go_on(feed);
		bool may_give_up = !feed->urgent && (go_on || !feed->want.ring);

		if (!feed_settle(feed, may_give_up ? IRQ_PATIENCE_NS : CSPERF_WAIT_FULLY) &&
		    go_on && !feed_rejoin(feed))
			feed_publish(feed);
	}
	if (feed->want.ring && !feed->have.ring)
		feed_launch_patiently(feed);

	feed_arm(feed);
	feed_exit(feed);
}

/* Joining a sink that is pausing holds up the others, so leave again at once. */
static bool feed_start_quickly(struct csperf_feed *feed)
{
	const struct csperf_ring *ring = feed->want.ring;

	if (feed->have.ring) {
		if (feed_may_go_on(feed) && feed_rejoin(feed))
			return !READ_ONCE(run_sink(&feed->have)->pausing);
		/* Publishing any other run may mean waking its task. */
		if (!feed->tap.lingering || !feed_leave(feed, false))
			return false;
		feed_publish(feed);
	}
	if (csperf_ring_is_lent(ring) || csperf_ring_has_news(ring) || !feed_launch(feed))
		return false;

	return !feed->have.ring || !READ_ONCE(run_sink(&feed->have)->pausing);
}

/* Begins a run. The previous one must have been stopped. */
void csperf_feed_start(const struct csperf_run *run, bool paused)
{
	struct csperf_feed *feed = feed_enter();

	if (!feed)
		return;

	feed->want = *run;
	WRITE_ONCE(feed->paused, paused);
	if (!feed_start_quickly(feed))
		irq_work_queue(&feed->chore);
	feed_arm(feed);
	feed_exit(feed);
}

/* A task that was woken to publish must get to sleep in the end, however slow the others are. */
static u64 switch_patience(const struct csperf_run *run)
{
	return min_t(u64, SWITCH_PATIENCE_NS << 2 * min(run->wakeups, 4), IRQ_PATIENCE_NS);
}

/* Without the timer, switches are the only drains. */
static bool feed_may_linger(const struct csperf_feed *feed)
{
	return cpu_active(feed->cpu) && READ_ONCE(csperf_drain_us) != CSPERF_DRAIN_OFF;
}

/* Ends the run. Returns false, having done nothing, from an NMI or a tracepoint of ours. */
bool csperf_feed_stop(enum csperf_stop how)
{
	struct csperf_feed *feed = in_nmi() ? NULL : feed_enter();
	bool ours;

	if (!feed)
		return false;

	ours = feed->have.ring && feed->have.ring == feed->want.ring;
	feed->want.ring = NULL;
	feed->want.client = NULL;
	feed->missed = false;

	if (!ours) {
		/* Never launched. If an earlier run is unsettled, the chore is on its way. */
	} else if (how == CSPERF_STOP_NOW || how == CSPERF_STOP_CUT) {
		if (how == CSPERF_STOP_CUT && feed->tap.active)
			feed->tap.gap = CSPERF_GAP_REMOVED;
		feed_settle(feed, CSPERF_WAIT_FULLY);
	} else if (how == CSPERF_STOP_LAZILY && feed_may_linger(feed)) {
		if (feed_leave(feed, true))
			feed_publish(feed);
		else
			feed_arm(feed);
	} else if (!feed_settle(feed, switch_patience(&feed->have))) {
		feed->urgent = true;
		irq_work_queue(&feed->chore);
	}
	feed_exit(feed);

	return true;
}

/* Turns the tracer off or on within a run. Safe in NMI. */
void csperf_feed_pause(bool paused)
{
	struct csperf_feed *feed;

	WRITE_ONCE(this_cpu_ptr(&feeds)->paused, paused);
	feed = feed_enter();
	if (feed)
		feed_exit(feed);
}

/* The run that was stopped lazily and is not settled yet, or NULL. */
const struct csperf_run *csperf_feed_lingering(void)
{
	struct csperf_feed *feed = this_cpu_ptr(&feeds);

	return feed->have.ring && feed->tap.lingering ? &feed->have : NULL;
}

/* Whether a drain may have to wait for this CPU. */
bool csperf_feed_is_active(void)
{
	return __this_cpu_read(feeds.tap.active);
}

static void feed_chore(struct irq_work *work)
{
	feed_service(feed_enter(), false);
}

static void feed_kicked(void *info)
{
	struct csperf_feed *feed = feed_enter();
	bool hurry;

	/* Fully ordered: a kick that found the bit set is seen by what follows. */
	test_and_clear_bit(KICK_SENT, &feed->kicked);
	hurry = test_bit(KICK_HURRY, &feed->kicked);
	if (hurry && feed->have.ring)
		feed->urgent = true;
	feed_service(feed, false);
	if (hurry)
		clear_bit_unlock(KICK_HURRY, &feed->kicked);
}

static void feed_kick(struct csperf_tap *tap)
{
	struct csperf_feed *feed = container_of(tap, struct csperf_feed, tap);

	if (feed->cpu == smp_processor_id())
		irq_work_queue(&feed->chore);
	else if (!test_and_set_bit(KICK_SENT, &feed->kicked) &&
		 smp_call_function_single_async(feed->cpu, &feed->csd))
		clear_bit(KICK_SENT, &feed->kicked);
}

/* Makes @cpu publish what it has traced: before returning if it is ours, else soon. */
void csperf_feed_hurry(int cpu)
{
	struct csperf_feed *feed = per_cpu_ptr(&feeds, cpu);

	if (cpu != smp_processor_id()) {
		set_bit(KICK_HURRY, &feed->kicked);
		feed_kick(&feed->tap);
	} else if (feed->have.ring && feed_enter()) {
		feed->urgent = true;
		feed_service(feed, false);
	}
}

/* Whether another CPU has yet to do so. */
bool csperf_feed_is_hurried(int cpu)
{
	return test_bit_acquire(KICK_HURRY, &per_cpu(feeds, cpu).kicked);
}

static enum hrtimer_restart feed_tick(struct hrtimer *timer)
{
	struct csperf_feed *feed = container_of(timer, struct csperf_feed, timer);

	/* The timer of a CPU that has gone offline fires elsewhere. */
	if (feed->cpu == smp_processor_id()) {
		feed->armed_ns = 0;
		feed_service(feed_enter(), true);
	}

	return HRTIMER_NORESTART;
}

static bool run_uses(const struct csperf_run *run, const void *what)
{
	return READ_ONCE(run->client) == what || READ_ONCE(run->ring) == what;
}

static void feed_sync_here(void *forget)
{
	struct csperf_feed *feed = feed_enter();

	if (forget && run_uses(&feed->want, forget)) {
		feed->want.ring = NULL;
		feed->want.client = NULL;
	}
	feed->urgent = feed->have.ring && (!feed->tap.active || !feed_may_go_on(feed));
	feed_service(feed, false);
}

/* Makes @cpu settle whatever it may not go on with, and launch what it now can. */
void csperf_feed_sync(int cpu)
{
	smp_call_function_single(cpu, feed_sync_here, NULL, true);
}

static bool feed_may_use(int cpu, void *what)
{
	struct csperf_feed *feed = per_cpu_ptr(&feeds, cpu);

	/* A busy feed may be between the two, or still finishing. */
	return run_uses(&feed->want, what) || run_uses(&feed->have, what) || READ_ONCE(feed->busy);
}

/*
 * Returns once no CPU refers to this client or ring. @cpu is the only one that
 * can, or -1. No new run may use it, except to take up one that lingers on @cpu:
 * so that CPU is asked, not just looked at.
 */
void csperf_feeds_forget(const void *client_or_ring, int cpu)
{
	if (cpu >= 0)
		smp_call_function_single(cpu, feed_sync_here, (void *)client_or_ring, true);
	else
		on_each_cpu_cond(feed_may_use, feed_sync_here, (void *)client_or_ring, true);
}

/* Called on a CPU that is coming online, whose timer may have moved away. */
void csperf_feed_online(int cpu)
{
	struct csperf_feed *feed = per_cpu_ptr(&feeds, cpu);

	hrtimer_cancel(&feed->timer);
	WRITE_ONCE(feed->armed_ns, 0);
	csperf_feed_sync(cpu);
}

void csperf_feeds_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct csperf_feed *feed = per_cpu_ptr(&feeds, cpu);

		feed->cpu = cpu;
		feed->tap.kick = feed_kick;
		feed->chore = IRQ_WORK_INIT_HARD(feed_chore);
		INIT_CSD(&feed->csd, feed_kicked, NULL);
		hrtimer_setup(&feed->timer, feed_tick, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
	}
}

/* No run is left, but an interrupt that was meant for one may be. */
void csperf_feeds_exit(void)
{
	int cpu;

	kick_all_cpus_sync();
	for_each_possible_cpu(cpu) {
		struct csperf_feed *feed = per_cpu_ptr(&feeds, cpu);

		hrtimer_cancel(&feed->timer);
		irq_work_sync(&feed->chore);
	}
}
