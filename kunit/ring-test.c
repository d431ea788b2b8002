// SPDX-License-Identifier: GPL-2.0-only
/* The arithmetic of a consumer's buffer. */
#include <linux/prandom.h>

#include "stream.h"

#define SIZE	SZ_1K
#define FRAMES	(SIZE / CSPERF_FRAME_SIZE)

/* Appends frames that hold their own numbers. Returns how many fitted. */
static unsigned int push(struct csperf_ring *ring, unsigned int first, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		u32 *frame = csperf_ring_push(ring);

		if (!frame)
			return i;
		*frame = first + i;
	}
	return count;
}

static u32 frame_at(const struct csperf_ring *ring, u64 pos)
{
	return *(u32 *)(ring->base + pos % SIZE);
}

static void a_ring_is_never_quite_full(struct kunit *test)
{
	struct csperf_ring *ring = test_ring(test, SIZE, false);

	KUNIT_EXPECT_EQ(test, push(ring, 0, 2 * FRAMES), FRAMES - 1);
	expect_record(test, ring, 0, SIZE - 16);
	csperf_ring_set_space(ring, ring->head, 0);
	KUNIT_EXPECT_EQ(test, push(ring, 0, 1), 0);
	KUNIT_EXPECT_EQ(test, csperf_ring_room(ring, ring->end + 64), 0);
	csperf_ring_set_space(ring, ring->head, 33);
	KUNIT_EXPECT_EQ(test, push(ring, 0, 3), 2);
}

static void positions_grow_while_offsets_wrap(struct kunit *test)
{
	struct csperf_ring *ring = test_ring(test, SIZE, false);
	const u64 head = SZ_4G - 16;

	csperf_ring_restart(ring, head);
	csperf_ring_set_space(ring, head, SIZE);
	KUNIT_EXPECT_EQ(test, push(ring, 7, 2), 2);
	KUNIT_EXPECT_EQ(test, frame_at(ring, SIZE - 16), 7);
	KUNIT_EXPECT_EQ(test, frame_at(ring, 0), 8);
	expect_record(test, ring, 0, 32);
	KUNIT_EXPECT_EQ(test, ring->head, SZ_4G + 16);
}

static void a_device_may_skip_ahead(struct kunit *test)
{
	struct csperf_ring *ring = test_ring(test, SIZE, false);

	csperf_ring_commit(ring, 64, 0);
	KUNIT_EXPECT_FALSE(test, csperf_ring_has_news(ring));
	csperf_ring_commit(ring, 64, 48);
	expect_record(test, ring, 64, 48);
	expect_no_record(test, ring);
}

static void gaps_keep_their_place(struct kunit *test)
{
	struct csperf_ring *ring = test_ring(test, SIZE, false);

	csperf_ring_gap(ring, CSPERF_GAP_OVERRUN);
	push(ring, 0, 3);
	csperf_ring_gap(ring, CSPERF_GAP_FULL);
	expect_gap(test, ring, CSPERF_GAP_OVERRUN);
	expect_record(test, ring, 0, 48);
	expect_gap(test, ring, CSPERF_GAP_FULL);
	expect_no_record(test, ring);
}

static void one_gap_is_told_once(struct kunit *test)
{
	struct csperf_ring *ring = test_ring(test, SIZE, false);

	KUNIT_EXPECT_TRUE(test, csperf_ring_gap(ring, CSPERF_GAP_FULL));
	expect_gap(test, ring, CSPERF_GAP_FULL);
	KUNIT_EXPECT_FALSE(test, csperf_ring_gap(ring, CSPERF_GAP_FULL));
	expect_no_record(test, ring);
	push(ring, 0, 1);
	KUNIT_EXPECT_TRUE(test, csperf_ring_gap(ring, CSPERF_GAP_FULL));
}

static void a_gap_in_a_snapshot_leaves_a_barrier(struct kunit *test)
{
	struct csperf_ring *ring = test_ring(test, SIZE, true);

	push(ring, 0, 1);
	csperf_ring_gap(ring, CSPERF_GAP_NO_PATH);
	expect_record(test, ring, 0, 32);
	expect_gap(test, ring, CSPERF_GAP_NO_PATH);
	KUNIT_EXPECT_MEMEQ(test, ring->base + 16,
			   "\xff\xff\xff\x7f\xff\xff\xff\x7f\xff\xff\xff\x7f\xff\xff\xff\x7f", 16);
}

/* perf takes the (head - previous head) mod size bytes before the head, or all for 0. */
static void expect_snapshot(struct kunit *test, struct csperf_ring *ring, u64 previous,
			    unsigned int written, unsigned int total)
{
	u64 distance = ring->head - previous;
	unsigned int got = (distance % SIZE ?: SIZE) / CSPERF_FRAME_SIZE;

	KUNIT_ASSERT_GT(test, ring->head, previous);
	if (written < FRAMES)
		KUNIT_ASSERT_EQ(test, got, written);
	else
		KUNIT_ASSERT_GE(test, got, FRAMES * 3 / 4);
	for (unsigned int i = 1; i <= got; i++)
		KUNIT_ASSERT_EQ(test, frame_at(ring, ring->head - i * CSPERF_FRAME_SIZE),
				total - i);
}

static void a_snapshot_is_nearly_full_and_ends_with_the_newest(struct kunit *test)
{
	struct csperf_ring *ring = test_ring(test, SIZE, true);
	struct csperf_record record;
	struct rnd_state random;
	unsigned int total = 0;

	prandom_seed_state(&random, 1);
	for (int snapshot = 0; snapshot < 1000; snapshot++) {
		unsigned int before = total;
		u64 previous = ring->head;

		ring->anchor = previous;
		do {
			u32 most = prandom_u32_state(&random) % 4 ? FRAMES / 4 : 3 * FRAMES;

			total += push(ring, total, 1 + prandom_u32_state(&random) % most);
			KUNIT_ASSERT_TRUE(test, csperf_ring_pop(ring, &record));
		} while (prandom_u32_state(&random) % 4);
		expect_snapshot(test, ring, previous, total - before, total);
	}
}

static struct kunit_case ring_cases[] = {
	KUNIT_CASE(a_ring_is_never_quite_full),
	KUNIT_CASE(positions_grow_while_offsets_wrap),
	KUNIT_CASE(a_device_may_skip_ahead),
	KUNIT_CASE(gaps_keep_their_place),
	KUNIT_CASE(one_gap_is_told_once),
	KUNIT_CASE(a_gap_in_a_snapshot_leaves_a_barrier),
	KUNIT_CASE(a_snapshot_is_nearly_full_and_ends_with_the_newest),
	{ }
};

static struct kunit_suite ring_suite = {
	.name = "csperf-ring",
	.test_cases = ring_cases,
};

kunit_test_suite(ring_suite);
