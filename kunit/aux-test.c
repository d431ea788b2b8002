// SPDX-License-Identifier: GPL-2.0-only
/* The arithmetic of an AUX buffer. */
#include <linux/prandom.h>

#include "stream.h"

#define SIZE	SZ_64K
#define FRAME	CSPERF_FRAME_SIZE
#define FRAMES	(SIZE / FRAME)

/* A frame of source 1 that holds a number. */
struct numbered {
	u8 id;
	u32 number;
};

/* Appends and commits frames with their numbers. Returns how many fitted. */
static unsigned int push(struct test_buffer *buffer, unsigned int first, unsigned int count)
{
	unsigned int done;

	for (done = 0; done < count; done++) {
		struct numbered *frame = csperf_aux_push(&buffer->aux);

		if (!frame)
			break;
		*frame = (struct numbered) { 3, first + done };
	}
	csperf_aux_commit(&buffer->aux);

	return done;
}

static const struct numbered *frame_at(const struct test_buffer *buffer, u64 pos)
{
	return csperf_aux_at(&buffer->aux, pos);
}

static void a_buffer_is_never_quite_full(struct kunit *test)
{
	struct test_buffer *buffer = test_buffer(test, SIZE, false);

	KUNIT_EXPECT_EQ(test, push(buffer, 0, 2 * FRAMES), FRAMES - 2);
	expect_record(test, buffer, 0, SIZE - FRAME);
	expect_no_record(test, buffer);
	KUNIT_EXPECT_EQ(test, push(buffer, 0, 1), 0);
	buffer->tail = 3 * FRAME;
	expect_no_record(test, buffer);
	KUNIT_EXPECT_EQ(test, push(buffer, 7, 3), 2);
	KUNIT_EXPECT_EQ(test, frame_at(buffer, SIZE - FRAME)->number, 7);
	KUNIT_EXPECT_EQ(test, frame_at(buffer, 0)->number, 8);
}

static void a_record_ends_with_padding(struct kunit *test)
{
	struct test_buffer *framed = test_buffer(test, SIZE, false);
	struct test_buffer *raw = test_buffer(test, SIZE, false);

	memset(framed->aux.base, 0xaa, SIZE);
	push(framed, 0, 1);
	expect_record(test, framed, 0, 2 * FRAME);
	KUNIT_EXPECT_MEMEQ(test, frame_at(framed, FRAME), (u8[FRAME]) { 1 }, FRAME);

	raw->aux.raw = true;
	csperf_aux_take(&raw->aux, 0, 13);
	csperf_aux_commit(&raw->aux);
	expect_record(test, raw, 0, FRAME);
	KUNIT_EXPECT_MEMEQ(test, raw->aux.base + 12, "\0\x70\x70\x70\0", 5);
}

static void a_sink_may_skip_ahead(struct kunit *test)
{
	struct test_buffer *buffer = test_buffer(test, SIZE, false);

	csperf_aux_take(&buffer->aux, 64, 0);
	csperf_aux_commit(&buffer->aux);
	KUNIT_EXPECT_FALSE(test, csperf_aux_has_news(&buffer->aux));
	csperf_aux_take(&buffer->aux, 64, 48);
	KUNIT_EXPECT_FALSE(test, csperf_aux_has_news(&buffer->aux));
	csperf_aux_commit(&buffer->aux);
	expect_record(test, buffer, 64, 48 + FRAME);
	expect_no_record(test, buffer);
}

static void gaps_keep_their_place(struct kunit *test)
{
	struct test_buffer *buffer = test_buffer(test, SIZE, false);

	csperf_aux_gap(&buffer->aux, CSPERF_GAP_OVERRUN);
	push(buffer, 0, 3);
	csperf_aux_gap(&buffer->aux, CSPERF_GAP_FULL);
	KUNIT_EXPECT_EQ(test, push(buffer, 0, 1), 0);
	expect_gap(test, buffer, CSPERF_GAP_OVERRUN);
	expect_record(test, buffer, 0, 4 * FRAME);
	expect_gap(test, buffer, CSPERF_GAP_FULL);
	expect_no_record(test, buffer);
}

static void one_gap_is_told_once(struct kunit *test)
{
	struct test_buffer *buffer = test_buffer(test, SIZE, false);

	KUNIT_EXPECT_TRUE(test, csperf_aux_gap(&buffer->aux, CSPERF_GAP_FULL));
	expect_gap(test, buffer, CSPERF_GAP_FULL);
	KUNIT_EXPECT_FALSE(test, csperf_aux_gap(&buffer->aux, CSPERF_GAP_FULL));
	expect_no_record(test, buffer);
	push(buffer, 0, 1);
	KUNIT_EXPECT_TRUE(test, csperf_aux_gap(&buffer->aux, CSPERF_GAP_FULL));
}

static void a_tail_that_goes_back_gets_no_record(struct kunit *test)
{
	struct test_buffer *buffer = test_buffer(test, SIZE, false);

	push(buffer, 0, 3);
	buffer->tail -= SIZE - FRAME;
	expect_no_record(test, buffer);
	KUNIT_EXPECT_EQ(test, csperf_aux_room(&buffer->aux, buffer->aux.fill), 0);
}

static void a_stuck_sinks_window_is_not_used_again(struct kunit *test)
{
	struct test_buffer *buffer = test_buffer(test, SIZE, false);
	struct csperf_record record;
	bool stuck = true;

	csperf_aux_fence(&buffer->aux, SZ_1K, SZ_8K, &stuck);
	csperf_aux_gap(&buffer->aux, CSPERF_GAP_FAULT);
	KUNIT_ASSERT_TRUE(test, test_pop(buffer, &record));
	KUNIT_EXPECT_EQ(test, buffer->head, SZ_1K + SZ_8K);
	buffer->tail = buffer->head;
	expect_no_record(test, buffer);

	push(buffer, 0, FRAMES);
	KUNIT_EXPECT_EQ(test, buffer->aux.fill, SIZE + SZ_1K);
	stuck = false;
	KUNIT_EXPECT_EQ(test, push(buffer, 0, 1), 1);
}

static void a_gap_in_a_snapshot_leaves_a_barrier(struct kunit *test)
{
	struct test_buffer *buffer = test_buffer(test, SIZE, true);

	push(buffer, 0, 1);
	csperf_aux_gap(&buffer->aux, CSPERF_GAP_NO_PATH);
	csperf_aux_gap(&buffer->aux, CSPERF_GAP_NO_PATH);
	expect_record(test, buffer, 0, 4 * FRAME);
	expect_gap(test, buffer, CSPERF_GAP_NO_PATH);
	KUNIT_EXPECT_MEMEQ(test, frame_at(buffer, 2 * FRAME),
			   "\xff\xff\xff\x7f\xff\xff\xff\x7f\xff\xff\xff\x7f\xff\xff\xff\x7f", 16);
}

/*
 * perf takes the (head - previous head) mod size bytes before the head, or all for 0.
 * Returns how many frames of trace that is, which must be the newest, in order.
 */
static unsigned int snapshot(struct kunit *test, struct test_buffer *buffer, u64 previous,
			     unsigned int total)
{
	size_t size = (buffer->head - previous) % buffer->aux.size ?: buffer->aux.size;
	unsigned int got = 0;

	KUNIT_ASSERT_GT(test, buffer->head, previous);
	for (u64 pos = buffer->head - FRAME; size; size -= FRAME, pos -= FRAME) {
		const struct numbered *frame = frame_at(buffer, pos);

		if (frame->id == 3)
			KUNIT_ASSERT_EQ(test, frame->number, total - ++got);
		else if (!frame->id)	/* it must not count as data of the frame before */
			KUNIT_ASSERT_LE(test, frame_at(buffer, pos - FRAME)->id, CSPERF_FRAME_PAD);
	}

	return got;
}

static void check_snapshots(struct kunit *test, size_t size, int count)
{
	struct test_buffer *buffer = test_buffer(test, size, true);
	unsigned int total = 0, frames = size / FRAME;
	struct csperf_record record;
	struct rnd_state random;

	prandom_seed_state(&random, size);
	while (count--) {
		unsigned int before = total, got;
		u64 previous = buffer->head;

		csperf_aux_rebase(&buffer->aux);
		do {
			u32 most = prandom_u32_state(&random) % 4 ? frames / 4 : 3 * frames;

			total += push(buffer, total, 32 + prandom_u32_state(&random) % most);
			KUNIT_ASSERT_TRUE(test, test_pop(buffer, &record));
			KUNIT_ASSERT_LE(test, record.size, size);
		} while (prandom_u32_state(&random) % 4);

		got = snapshot(test, buffer, previous, total);
		if (got != total - before)
			KUNIT_ASSERT_GE(test, got, frames * 4 / 5);
		KUNIT_ASSERT_LE(test, got, total - before);
	}
}

static void a_snapshot_is_nearly_full_and_ends_with_the_newest(struct kunit *test)
{
	check_snapshots(test, PAGE_SIZE, 500);
	check_snapshots(test, SZ_256K, 20);
}

/* One frame makes a sweep pass no more than this, whatever the buffer's size. */
static void a_sweep_takes_small_steps(struct kunit *test)
{
	struct csperf_aux *aux = &test_buffer(test, SZ_2M, true)->aux;
	size_t most = 0;

	for (size_t at = 0; at < 2 * SZ_2M; at += FRAME) {
		size_t swept = aux->swept, length = aux->fill - aux->anchor;

		csperf_aux_push(aux);
		most = max(most, (aux->swept < swept ? length : aux->swept) - swept);
	}
	KUNIT_EXPECT_EQ(test, most, SZ_16K);
}

static struct kunit_case aux_cases[] = {
	KUNIT_CASE(a_buffer_is_never_quite_full),
	KUNIT_CASE(a_record_ends_with_padding),
	KUNIT_CASE(a_sink_may_skip_ahead),
	KUNIT_CASE(gaps_keep_their_place),
	KUNIT_CASE(one_gap_is_told_once),
	KUNIT_CASE(a_tail_that_goes_back_gets_no_record),
	KUNIT_CASE(a_stuck_sinks_window_is_not_used_again),
	KUNIT_CASE(a_gap_in_a_snapshot_leaves_a_barrier),
	KUNIT_CASE(a_snapshot_is_nearly_full_and_ends_with_the_newest),
	KUNIT_CASE(a_sweep_takes_small_steps),
	{ }
};

static struct kunit_suite aux_suite = {
	.name = "csperf-aux",
	.test_cases = aux_cases,
};

kunit_test_suite(aux_suite);
