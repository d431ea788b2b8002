// SPDX-License-Identifier: GPL-2.0-only
/* A sink's owner: captures, sharing and loss. One thread plays every CPU. */
#include "fake.h"
#include "stream.h"

#define RING_SIZE	SZ_64K

/* One CPU's recording. Each byte of its trace is twice its ID. */
struct source {
	struct csperf_tap tap;
	struct csperf_ring *ring;
	struct csperf_dma dma;
	struct fake *device;
	struct csperf_sink *sink;
	unsigned int kicks;
	u8 id;
};

static void count_kick(struct csperf_tap *tap)
{
	container_of(tap, struct source, tap)->kicks++;
}

static void source_exit(void *data)
{
	struct source *source = data;

	csperf_sink_unmap(&source->dma);
}

/* Makes an open sink, and returns its two sources. */
static struct source *make_sources(struct kunit *test, enum csperf_kind kind)
{
	struct source *sources = test_memory(test, 2 * sizeof(*sources));
	struct fake *device = fake_device(test, kind, "sink");
	struct fake *etm = fake_tracer(test, 0);

	fake_wire(test, etm, 0, device, 0);
	fake_add_all(test);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, fake_route(test, etm, NULL));
	for (struct source *s = sources; s < sources + 2; s++) {
		s->tap.kick = count_kick;
		s->ring = test_ring(test, RING_SIZE, false);
		s->device = device;
		s->sink = device->node->sink;
		s->id = 0x10 + (s - sources);
		KUNIT_ASSERT_EQ(test, csperf_sink_map(s->sink, &s->dma, s->ring), 0);
		KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, source_exit, s), 0);
	}
	return sources;
}

static int join(struct source *s)
{
	return csperf_sink_join(s->sink, &s->tap, s->ring, s->dma.dev ? &s->dma : NULL, s->id);
}

/* Two sources that have both joined a sink with its own memory. */
static struct source *make_sharers(struct kunit *test, enum csperf_kind kind)
{
	struct source *sources = make_sources(test, kind);

	KUNIT_ASSERT_EQ(test, join(&sources[0]) ?: join(&sources[1]), 0);
	return sources;
}

static bool leave(struct source *s)
{
	return csperf_sink_leave(s->sink, &s->tap, false);
}

static bool linger(struct source *s)
{
	return csperf_sink_leave(s->sink, &s->tap, true);
}

static void send(struct source *s, unsigned int frames)
{
	u8 frame[CSPERF_FRAME_SIZE];

	stream_frame(frame, s->id, 2 * s->id);
	while (frames--)
		fake_receive(s->device, frame, sizeof(frame));
}

/* The source's next record has so many frames, all of them its own. */
static void expect_trace(struct kunit *test, struct source *s, unsigned int frames)
{
	u8 *bytes = test_memory(test, RING_SIZE);
	struct csperf_record record;

	KUNIT_EXPECT_FALSE(test, csperf_ring_is_lent(s->ring));
	KUNIT_ASSERT_TRUE(test, csperf_ring_pop(s->ring, &record));
	KUNIT_ASSERT_EQ(test, record.size, frames * CSPERF_FRAME_SIZE);
	KUNIT_EXPECT_EQ(test, stream_extract(s->ring->base + s->ring->head - record.size,
					     record.size, s->id, bytes), frames * 14);
	KUNIT_EXPECT_NULL(test, memchr_inv(bytes, 2 * s->id, frames * 14));
}

static void one_source_on_an_etr_is_not_copied(struct kunit *test)
{
	struct source *a = make_sources(test, CSPERF_ETR);

	KUNIT_ASSERT_EQ(test, join(a), 0);
	KUNIT_EXPECT_TRUE(test, csperf_ring_is_lent(a->ring));
	send(a, 5);
	KUNIT_EXPECT_TRUE(test, leave(a));
	expect_trace(test, a, 5);
	KUNIT_EXPECT_EQ(test, a->sink->stats.bytes, 80);
	KUNIT_EXPECT_EQ(test, a->sink->stats.drains, 1);
	KUNIT_EXPECT_EQ(test, a->sink->stats.copied_bytes, 0);
}

static void each_source_gets_its_own_trace(struct kunit *test)
{
	struct source *a = make_sharers(test, CSPERF_ETF), *b = a + 1;
	struct source stranger = { .device = a->device, .id = 0x20 };

	send(a, 3);
	send(b, 4);
	send(&stranger, 2);
	send(a, 2);
	KUNIT_EXPECT_FALSE(test, leave(a));
	KUNIT_EXPECT_EQ(test, b->kicks, 1);
	send(b, 3);
	KUNIT_EXPECT_TRUE(test, leave(b));
	KUNIT_EXPECT_TRUE(test, csperf_sink_await(a->sink, &a->tap, 0));
	expect_trace(test, a, 5);
	expect_trace(test, b, 7);
	KUNIT_EXPECT_EQ(test, atomic64_read(&a->sink->stats.losses), 0);
}

static void a_newcomer_never_writes_into_another_ring(struct kunit *test)
{
	struct source *a = make_sources(test, CSPERF_ETR), *b = a + 1;
	u64 before = get_jiffies_64();

	KUNIT_ASSERT_EQ(test, join(a), 0);
	send(a, 2);
	KUNIT_EXPECT_EQ(test, join(b), -EAGAIN);
	KUNIT_EXPECT_EQ(test, a->kicks, 1);
	KUNIT_EXPECT_TRUE(test, leave(a));
	expect_trace(test, a, 2);
	KUNIT_EXPECT_TRUE(test, time_after64(a->sink->shared_until, before));

	/* However slowly this test runs, the sink is still shared. */
	a->sink->shared_until = before + 3600 * HZ;
	KUNIT_ASSERT_EQ(test, join(a) ?: join(b), 0);
	send(b, 4);
	send(a, 3);
	leave(a);
	leave(b);
	expect_trace(test, a, 3);
	expect_trace(test, b, 4);
}

static void a_lingering_tap_asks_for_no_drain(struct kunit *test)
{
	struct source *a = make_sharers(test, CSPERF_ETF), *b = a + 1;

	send(a, 1);
	KUNIT_EXPECT_FALSE(test, linger(a));
	KUNIT_EXPECT_TRUE(test, csperf_sink_rejoin(a->sink, &a->tap));
	send(a, 1);
	KUNIT_EXPECT_FALSE(test, linger(a));
	KUNIT_EXPECT_EQ(test, a->kicks + b->kicks, 0);

	leave(b);
	KUNIT_EXPECT_EQ(test, a->kicks, 1);
	KUNIT_EXPECT_FALSE(test, csperf_sink_rejoin(a->sink, &a->tap));
	expect_trace(test, a, 2);
}

static void a_capture_outlasts_its_only_tap(struct kunit *test)
{
	struct source *a = make_sources(test, CSPERF_ETR);

	KUNIT_ASSERT_EQ(test, join(a), 0);
	for (int i = 0; i < 3; i++) {
		KUNIT_EXPECT_TRUE(test, !i || csperf_sink_rejoin(a->sink, &a->tap));
		send(a, 2);
		KUNIT_EXPECT_FALSE(test, linger(a));
	}
	KUNIT_EXPECT_TRUE(test, leave(a));
	expect_trace(test, a, 6);
	KUNIT_EXPECT_EQ(test, a->sink->stats.drains, 1);
	KUNIT_EXPECT_EQ(test, a->kicks, 0);
}

static void a_newcomer_ends_an_idle_capture(struct kunit *test)
{
	struct source *a = make_sources(test, CSPERF_ETR), *b = a + 1;
	u64 before = get_jiffies_64();

	KUNIT_ASSERT_EQ(test, join(a), 0);
	send(a, 2);
	KUNIT_EXPECT_FALSE(test, linger(a));
	KUNIT_ASSERT_EQ(test, join(b), 0);
	KUNIT_EXPECT_EQ(test, a->kicks, 1);
	expect_trace(test, a, 2);
	KUNIT_EXPECT_TRUE(test, time_after64(a->sink->eager_until, before));

	/* Taking turns is not sharing: nothing is copied, and nobody is in the way again. */
	a->sink->eager_until = before + 3600 * HZ;
	send(b, 3);
	KUNIT_EXPECT_TRUE(test, linger(b));
	expect_trace(test, b, 3);
	KUNIT_EXPECT_EQ(test, a->sink->stats.copied_bytes, 0);
}

static void short_runs_slow_the_timer_down(struct kunit *test)
{
	struct source *a = make_sources(test, CSPERF_ETF);

	for (int i = 0; i < 64; i++) {
		KUNIT_ASSERT_EQ(test, join(a), 0);
		a->sink->pace.when = 0;
		leave(a);
	}
	KUNIT_EXPECT_GT(test, a->sink->pace.interval, CSPERF_PACE_MIN_NS);
}

static void an_overrun_is_a_gap_for_every_source(struct kunit *test)
{
	struct source *a = make_sharers(test, CSPERF_ETF), *b = a + 1;

	send(a, FAKE_SINK_SIZE / CSPERF_FRAME_SIZE);
	send(b, 10);
	leave(a);
	leave(b);
	expect_gap(test, a->ring, CSPERF_GAP_OVERRUN);
	expect_trace(test, a, FAKE_SINK_SIZE / CSPERF_FRAME_SIZE - 10);
	expect_gap(test, b->ring, CSPERF_GAP_OVERRUN);
	expect_trace(test, b, 10);
	KUNIT_EXPECT_EQ(test, atomic64_read(&a->sink->stats.losses), 2);
}

static void an_overrun_window_ends_with_the_newest(struct kunit *test)
{
	struct source *a = make_sources(test, CSPERF_ETR);
	u8 newest[CSPERF_FRAME_SIZE];
	size_t size;

	KUNIT_ASSERT_EQ(test, join(a), 0);
	size = a->device->window.size;
	send(a, size / CSPERF_FRAME_SIZE + 3);
	stream_frame(newest, a->id, 0xee);
	fake_receive(a->device, newest, sizeof(newest));
	leave(a);
	expect_gap(test, a->ring, CSPERF_GAP_OVERRUN);
	expect_record(test, a->ring, 0, size);
	KUNIT_EXPECT_MEMEQ(test, a->ring->base + size - sizeof(newest), newest, sizeof(newest));
}

static void a_full_ring_harms_no_other(struct kunit *test)
{
	struct source *a = make_sources(test, CSPERF_ETF), *b = a + 1;

	csperf_ring_set_space(a->ring, 0, SZ_8K + 1);
	KUNIT_ASSERT_EQ(test, join(a) ?: join(b), 0);
	send(a, 600);
	send(b, 10);
	leave(a);
	leave(b);
	expect_trace(test, a, 512);
	expect_gap(test, a->ring, CSPERF_GAP_FULL);
	expect_trace(test, b, 10);
	expect_no_record(test, b->ring);
	KUNIT_EXPECT_EQ(test, join(a), -ENOSPC);
}

static void a_cpu_that_does_not_pause_is_left_behind(struct kunit *test)
{
	struct source *a = make_sharers(test, CSPERF_ETF), *b = a + 1;

	send(a, 3);
	send(b, 2);
	KUNIT_EXPECT_FALSE(test, leave(a));
	a->sink->pause_since = ktime_get_ns() + 1000 * NSEC_PER_SEC;
	KUNIT_EXPECT_FALSE(test, csperf_sink_await(a->sink, &a->tap, NSEC_PER_USEC));
	a->sink->pause_since = ktime_get_ns() - CSPERF_FORCE_NS;
	KUNIT_EXPECT_TRUE(test, csperf_sink_await(a->sink, &a->tap, CSPERF_WAIT_FULLY));
	expect_trace(test, a, 3);

	/* Its tracer is still on, and what it sends now reaches nobody. */
	KUNIT_EXPECT_EQ(test, join(a), 0);
	send(b, 5);
	send(a, 1);
	leave(b);
	leave(a);
	expect_trace(test, a, 1);
	expect_trace(test, b, 2);
	expect_gap(test, b->ring, CSPERF_GAP_BUSY);
}

static void a_failed_stop_is_a_gap_for_every_source(struct kunit *test)
{
	struct source *a = make_sharers(test, CSPERF_ETF);

	send(a, 3);
	a->device->stop_error = -EIO;
	leave(a);
	leave(a + 1);
	for (struct source *s = a; s < a + 2; s++) {
		expect_gap(test, s->ring, CSPERF_GAP_FAULT);
		expect_no_record(test, s->ring);
	}
}

static void a_failed_start_attaches_nothing(struct kunit *test)
{
	struct source *a = make_sources(test, CSPERF_ETR);

	a->device->start_error = -EIO;
	KUNIT_EXPECT_EQ(test, join(a), -EIO);
	KUNIT_EXPECT_FALSE(test, csperf_tap_is_attached(&a->tap) || csperf_ring_is_lent(a->ring));
	a->device->start_error = 0;
	KUNIT_EXPECT_EQ(test, join(a), 0);
	KUNIT_EXPECT_TRUE(test, leave(a));
}

static void a_drain_is_due_from_the_threshold(struct kunit *test)
{
	struct source *a = make_sources(test, CSPERF_ETF);

	KUNIT_ASSERT_EQ(test, join(a), 0);
	send(a, csperf_pace_threshold(FAKE_SINK_SIZE) / CSPERF_FRAME_SIZE - 1);
	a->sink->pace.when = 0;
	KUNIT_EXPECT_FALSE(test, csperf_sink_is_due(a->sink));
	send(a, 1);
	a->sink->pace.when = 0;
	KUNIT_EXPECT_TRUE(test, csperf_sink_is_due(a->sink));
	leave(a);
}

static struct kunit_case sink_cases[] = {
	KUNIT_CASE(one_source_on_an_etr_is_not_copied),
	KUNIT_CASE(each_source_gets_its_own_trace),
	KUNIT_CASE(a_newcomer_never_writes_into_another_ring),
	KUNIT_CASE(a_lingering_tap_asks_for_no_drain),
	KUNIT_CASE(a_capture_outlasts_its_only_tap),
	KUNIT_CASE(a_newcomer_ends_an_idle_capture),
	KUNIT_CASE(short_runs_slow_the_timer_down),
	KUNIT_CASE(an_overrun_is_a_gap_for_every_source),
	KUNIT_CASE(an_overrun_window_ends_with_the_newest),
	KUNIT_CASE(a_full_ring_harms_no_other),
	KUNIT_CASE(a_cpu_that_does_not_pause_is_left_behind),
	KUNIT_CASE(a_failed_stop_is_a_gap_for_every_source),
	KUNIT_CASE(a_failed_start_attaches_nothing),
	KUNIT_CASE(a_drain_is_due_from_the_threshold),
	{ }
};

static struct kunit_suite sink_suite = {
	.name = "csperf-sink",
	.init = fake_machine_init,
	.test_cases = sink_cases,
};

kunit_test_suite(sink_suite);
