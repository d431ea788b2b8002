// SPDX-License-Identifier: GPL-2.0-only
/*
 * Rings: recordings that no process holds, for sysfs mode and the black box.
 *
 * A ring needs no timer and no interrupt. Its first CPU starts the sink and its
 * last stops it, so the sink has power then. Whatever concerns a CPU sets a flag,
 * and has feed_update() bring the tracer and the sink into line on that CPU.
 *
 * A ring's paths keep perf off its devices, and perf's paths keep rings off theirs.
 */
#include <linux/delay.h>
#include <linux/percpu.h>

#include "bus/bus.h"
#include "core/config.h"
#include "core/path.h"
#include "ring.h"

/* How long a freeze waits for CPUs that have interrupts off. */
#define FREEZE_WAIT_US	10000

/* One CPU's part in a ring. */
struct csperf_feed {
	/* Changed under the graph's lock, and only while @wanted is clear. */
	struct csperf_ring *ring;
	struct csperf_path *path;
	struct csperf_config config;
	u8 id;
	bool wanted;

	/* The CPU's own, with interrupts off. */
	unsigned long sleeps;	/* how often it has been powered down */
	bool offline;
	bool asleep;
	bool joined;		/* it is counted in the ring's feeds */
	bool tracing;
	bool busy;		/* a crash or an NMI has interrupted an update */
	call_single_data_t csd;
};

static DEFINE_PER_CPU(struct csperf_feed, feeds);

static void ring_stop(struct csperf_ring *ring)
{
	if (!ring->on)
		return;
	ring->status = ring->sink->desc.sink->stop(ring->sink->hw, &ring->window);
	/* Pairs with csperf_rings_freeze(). */
	smp_store_release(&ring->on, false);
}

static void ring_start(struct csperf_ring *ring)
{
	struct csperf_node *sink = ring->sink;

	if (ring->on && ring->opens != READ_ONCE(sink->opens)) {
		csperf_complain(sink->hw, "has lost its trace along with its power");
		ring->on = false;
	}
	if (ring->on || ring->held || csperf_node_is_resting(sink))
		return;
	ring->opens = READ_ONCE(sink->opens);
	ring->on = !sink->desc.sink->start(sink->hw, &ring->window);
	if (!ring->on)
		ring->status = -EIO;
}

/* Returns whether the sink is running. */
static bool feed_join(struct csperf_feed *feed)
{
	struct csperf_ring *ring = feed->ring;

	guard(raw_spinlock)(&ring->lock);
	ring->feeds += !feed->joined;
	WRITE_ONCE(feed->joined, true);
	ring_start(ring);

	return ring->on;
}

/* With @for_good clear, the CPU is only going to sleep. Links near it may lose power too. */
static void feed_leave(struct csperf_feed *feed, bool for_good)
{
	struct csperf_ring *ring = feed->ring;
	struct csperf_node *sink = ring->sink;

	guard(raw_spinlock)(&ring->lock);
	ring->feeds -= for_good;
	WRITE_ONCE(feed->joined, !for_good);
	if (ring->held && ring->halted)
		ring->halted(ring);

	if (ring->opens != READ_ONCE(sink->opens) && ring->on) {
		ring->on = false;
		ring->status = -EIO;
	} else if (!ring->feeds) {
		ring_stop(ring);
	} else if (ring->on && feed->path->buffered && !ring->held && sink->desc.sink->flush) {
		sink->desc.sink->flush(sink->hw);
	}
}

static void feed_follow(struct csperf_feed *feed, bool wanted)
{
	struct csperf_path *path = feed->path;
	struct csperf_node *tracer = path->tracer;
	bool stays = wanted && READ_ONCE(path->connected) && !READ_ONCE(feed->ring->held) &&
		     !feed->offline && !(feed->asleep && path->sink->desc.kind == CSPERF_TRBE);
	bool traces = stays && !feed->asleep;

	if (feed->tracing && !traces) {
		tracer->desc.source->disable(tracer->hw);
		feed->tracing = false;
	}
	if (!feed->asleep && (stays || feed->joined) && path->sleeps != feed->sleeps &&
	    csperf_path_wake(path, feed->sleeps))
		traces = false;

	if (feed->joined && !traces)
		feed_leave(feed, !stays);
	else if (traces && !feed->tracing && feed_join(feed) && !csperf_node_is_resting(tracer))
		feed->tracing = !tracer->desc.source->enable(tracer->hw, &feed->config, feed->id);
}

static void feed_update(void *unused)
{
	struct csperf_feed *feed = this_cpu_ptr(&feeds);
	/* Pairs with csperf_ring_attach(). */
	bool wanted = smp_load_acquire(&feed->wanted);

	if ((!wanted && !feed->joined) || READ_ONCE(feed->busy))
		return;
	WRITE_ONCE(feed->busy, true);
	barrier();
	feed_follow(feed, wanted);
	barrier();
	WRITE_ONCE(feed->busy, false);
}

/* Makes @cpu act on a change to its path. One that is offline has left its ring before. */
void csperf_ring_cpu_sync(int cpu)
{
	if (per_cpu(feeds, cpu).ring)
		smp_call_function_single(cpu, feed_update, NULL, true);
}

void csperf_ring_cpu_hotplug(bool online)
{
	struct csperf_feed *feed;

	guard(irqsave)();
	feed = this_cpu_ptr(&feeds);
	feed->offline = !online;
	feed->sleeps += online;
	feed_update(NULL);
}

void csperf_ring_cpu_idle(bool asleep)
{
	struct csperf_feed *feed = this_cpu_ptr(&feeds);

	feed->asleep = asleep;
	feed->sleeps += asleep;
	feed_update(NULL);
}

void csperf_ring_init(struct csperf_ring *ring, struct csperf_node *sink, const char *user)
{
	*ring = (struct csperf_ring) {
		.sink = sink,
		.user = user,
		.window.circular = true,
		.status = -ENODATA,
	};
	raw_spin_lock_init(&ring->lock);
}

CSPERF_EXPORT(csperf_ring_init);

static void feed_detach(struct csperf_feed *feed, int cpu)
{
	WRITE_ONCE(feed->wanted, false);
	csperf_ring_cpu_sync(cpu);
	csperf_id_put(feed->path->sink->pool, feed->id, NULL);
	csperf_path_put(&csperf_machine, feed->path);
	feed->ring = NULL;
}

/**
 * csperf_ring_attach() - trace a CPU into a ring, from now on
 * @ring: the ring
 * @cpu: the CPU. If it feeds @ring already, nothing changes.
 * @config: what to trace, all of which the tracer must be able to do; this is copied
 * @why: explains a failure
 *
 * Return: the CPU's trace ID; -ENODEV if it is offline or has no tracer; -ENOSPC if the
 * sink has no ID left; -EIO if a device has failed; or an error of csperf_path_get_for().
 */
int csperf_ring_attach(struct csperf_ring *ring, int cpu, const struct csperf_config *config,
		       struct csperf_why *why)
{
	struct csperf_feed *feed = &per_cpu(feeds, cpu);
	struct csperf_node *tracer;
	struct csperf_path *path;
	int id;

	guard(mutex)(&csperf_machine.lock);

	if (feed->ring == ring && feed->path->severed)
		feed_detach(feed, cpu);
	if (feed->ring == ring)
		return feed->id;
	if (feed->ring)
		return csperf_explain(why, -EBUSY, "CPU %d is in use by %s", cpu, feed->ring->user);
	tracer = csperf_graph_tracer(&csperf_machine, cpu);
	if (!tracer || !cpu_online(cpu))
		return csperf_explain(why, -ENODEV, "CPU %d is offline or has no tracer", cpu);

	path = csperf_path_get_for(ring->user, &csperf_machine, tracer, ring->sink, why);
	if (IS_ERR(path))
		return PTR_ERR(path);
	id = csperf_id_take(ring->sink->pool, cpu, NULL, NULL);
	if (id < 0) {
		csperf_path_put(&csperf_machine, path);
		return csperf_explain(why, -ENOSPC, "sink %s has no free trace ID for CPU %d",
				      csperf_node_name(ring->sink), cpu);
	}

	feed->csd.func = feed_update;
	feed->ring = ring;
	feed->path = path;
	feed->id = id;
	feed->config = *config;
	feed->config.started = true;
	csperf_config_set_serial(&feed->config);
	/* The CPU may look at any time, as it goes idle. */
	smp_store_release(&feed->wanted, true);
	csperf_ring_cpu_sync(cpu);
	if (!csperf_node_is_resting(tracer) && !csperf_node_is_resting(ring->sink))
		return id;

	feed_detach(feed, cpu);
	return csperf_explain(why, -EIO, "the tracer of CPU %d or %s does not start", cpu,
			      csperf_node_name(ring->sink));
}

CSPERF_EXPORT(csperf_ring_attach);

/* Takes @cpu off @ring, if it is on it; all of its CPUs if @cpu is negative. */
void csperf_ring_detach(struct csperf_ring *ring, int cpu)
{
	int each;

	guard(mutex)(&csperf_machine.lock);

	for_each_possible_cpu(each)
		if (per_cpu(feeds, each).ring == ring && (cpu < 0 || cpu == each))
			feed_detach(&per_cpu(feeds, each), each);
}

CSPERF_EXPORT(csperf_ring_detach);

/* Stops a ring and its tracers, which keep their paths; or lets them go on. */
void csperf_ring_hold(struct csperf_ring *ring, bool held)
{
	int cpu;

	guard(mutex)(&csperf_machine.lock);

	scoped_guard(raw_spinlock_irqsave, &ring->lock)
		WRITE_ONCE(ring->held, held);
	for_each_possible_cpu(cpu)
		if (per_cpu(feeds, cpu).ring == ring)
			csperf_ring_cpu_sync(cpu);
}

CSPERF_EXPORT(csperf_ring_hold);

static void feed_read_level(void *level)
{
	struct csperf_ring *ring = this_cpu_ptr(&feeds)->ring;

	guard(raw_spinlock)(&ring->lock);
	if (ring->on && this_cpu_ptr(&feeds)->tracing)
		*(ssize_t *)level = ring->sink->desc.sink->level(ring->sink->hw);
}

/* How many bytes a TMC has taken in, up to the window's size; -ENODATA if it is off. */
ssize_t csperf_ring_level(struct csperf_ring *ring)
{
	ssize_t level = -ENODATA;
	int cpu;

	guard(mutex)(&csperf_machine.lock);

	for_each_possible_cpu(cpu)
		if (level < 0 && per_cpu(feeds, cpu).ring == ring)
			smp_call_function_single(cpu, feed_read_level, &level, true);

	return level;
}

CSPERF_EXPORT(csperf_ring_level);

/**
 * csperf_rings_freeze() - hold rings at once, however broken the kernel is
 * @rings: an array
 * @count: its length
 *
 * A shared sink is stopped even if some of its CPUs do not answer. A TRBE is within
 * reach of its own CPU only, so such a ring may still be on afterwards.
 *
 * Context: any. It waits for no lock that the caller could hold, and for at most 10 ms.
 */
void csperf_rings_freeze(struct csperf_ring *rings, unsigned int count)
{
	struct csperf_ring *ring, *end = rings + count;
	unsigned int waited = 0;
	int cpu;

	guard(irqsave)();

	for (ring = rings; ring < end; ring++)
		WRITE_ONCE(ring->held, true);
	for_each_online_cpu(cpu)
		if (cpu != smp_processor_id() && READ_ONCE(per_cpu(feeds, cpu).wanted))
			smp_call_function_single_async(cpu, &per_cpu(feeds, cpu).csd);
	feed_update(NULL);

	for (ring = rings; ring < end; ring++) {
		/* Pairs with ring_stop(): the window is complete. */
		for (; smp_load_acquire(&ring->on) && waited < FREEZE_WAIT_US; waited++)
			udelay(1);
		if (ring->on && ring->sink->desc.kind != CSPERF_TRBE &&
		    raw_spin_trylock(&ring->lock)) {
			ring_stop(ring);
			raw_spin_unlock(&ring->lock);
		}
	}
}

CSPERF_EXPORT(csperf_rings_freeze);
