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

/* Commits frames with their numbers, the last of them if too many. Returns how many fitted. */
static unsigned int push(struct test_buffer *buffer, unsigned int first, unsigned int count)
{
	struct csperf_aux *aux = &buffer->aux;
	unsigned int fit = csperf_aux_reserve(aux, count * FRAME) / FRAME;

	if (aux->overwrite)
		first += count - fit;
	for (unsigned int i = 0; i < fit; i++)
		*(struct numbered *)csperf_aux_at(aux, aux->fill + i * FRAME) =
			(struct numbered) { 3, first + i };
	csperf_aux_commit(aux, aux->fill, fit * FRAME);

	return fit;
}

static const struct numbered *frame_at(const struct test_buffer *buffer, u64 pos)
{
	return csperf_aux_at(&buffer->aux, pos);
}

static void a_buffer_is_never_quite_full(struct kunit *test)
{
	struct test_buffer *buffer = test_buffer(test, SIZE, false);

	KUNIT_EXPECT_EQ(test, push(buffer, 0, 2 * FRAMES), FRAMES - 2);
	expect_record(test, buffer, SIZE - FRAME);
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
	expect_record(test, framed, 2 * FRAME);
	KUNIT_EXPECT_MEMEQ(test, frame_at(framed, FRAME), (u8[FRAME]) { 1 }, FRAME);

	raw->aux.raw = true;
	csperf_aux_commit(&raw->aux, 0, 13);
	expect_record(test, raw, FRAME);
	KUNIT_EXPECT_MEMEQ(test, raw->aux.base + 12, "\0\x70\x70\x70\0", 5);
}

static void the_space_before_a_window_is_padding(struct kunit *test)
{
	struct test_buffer *buffer = test_buffer(test, SIZE, false);

	memset(buffer->aux.base, 0xaa, SIZE);
	csperf_aux_commit(&buffer->aux, 64, 0);
	expect_no_record(test, buffer);
	csperf_aux_commit(&buffer->aux, 64, 48);
	expect_record(test, buffer, 64 + 48 + FRAME);
	KUNIT_EXPECT_MEMEQ(test, buffer->aux.base,
			   ((u8[65]) { 1, [16] = 1, [32] = 1, [48] = 1, [64] = 0xaa }), 65);
}

static void gaps_keep_their_place(struct kunit *test)
{
	struct test_buffer *buffer = test_buffer(test, SIZE, false);

	csperf_aux_gap(&buffer->aux, CSPERF_GAP_OVERRUN, 0);
	push(buffer, 0, 3);
	csperf_aux_gap(&buffer->aux, CSPERF_GAP_FULL, 0);
	KUNIT_EXPECT_EQ(test, push(buffer, 0, 1), 0);
	expect_gap(test, buffer, CSPERF_GAP_OVERRUN);
	expect_record(test, buffer, 4 * FRAME);
	expect_gap(test, buffer, CSPERF_GAP_FULL);
	expect_no_record(test, buffer);
}

static void one_gap_is_told_once(struct kunit *test)
{
	struct test_buffer *buffer = test_buffer(test, SIZE, false);

	KUNIT_EXPECT_TRUE(test, csperf_aux_gap(&buffer->aux, CSPERF_GAP_FULL, 0));
	expect_gap(test, buffer, CSPERF_GAP_FULL);
	KUNIT_EXPECT_FALSE(test, csperf_aux_gap(&buffer->aux, CSPERF_GAP_FULL, 0));
	expect_no_record(test, buffer);
	push(buffer, 0, 1);
	KUNIT_EXPECT_TRUE(test, csperf_aux_gap(&buffer->aux, CSPERF_GAP_FULL, 0));
}

static void a_tail_that_goes_back_gets_no_record(struct kunit *test)
{
	struct test_buffer *buffer = test_buffer(test, SIZE, false);

	push(buffer, 0, 3);
	buffer->tail -= SIZE - FRAME;
	expect_no_record(test, buffer);
	KUNIT_EXPECT_EQ(test, csperf_aux_room(&buffer->aux), 0);
}

static void a_stuck_sinks_window_is_not_used_again(struct kunit *test)
{
	struct test_buffer *buffer = test_buffer(test, SIZE, false);
	struct csperf_record record;
	bool stuck = true;

	buffer->aux.stuck = &stuck;
	buffer->aux.stuck_at = SIZE + SZ_1K - FRAME;
	csperf_aux_gap(&buffer->aux, CSPERF_GAP_FAULT, SZ_1K + SZ_8K);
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
	struct csperf_record record;

	push(buffer, 0, 1);
	csperf_aux_gap(&buffer->aux, CSPERF_GAP_NO_PATH, 0);
	csperf_aux_gap(&buffer->aux, CSPERF_GAP_NO_PATH, 0);
	KUNIT_ASSERT_TRUE(test, test_pop(buffer, &record));
	KUNIT_EXPECT_EQ(test, record.gap, CSPERF_GAP_NO_PATH);
	KUNIT_EXPECT_EQ(test, record.count, 4 * FRAME);
	expect_no_record(test, buffer);
	KUNIT_EXPECT_MEMEQ(test, frame_at(buffer, 2 * FRAME),
			   "\xff\xff\xff\x7f\xff\xff\xff\x7f\xff\xff\xff\x7f\xff\xff\xff\x7f", 16);
}

/* Returns how many frames of trace the records have, which must be the newest, in order. */
static unsigned int snapshot(struct kunit *test, struct test_buffer *buffer, unsigned int total)
{
	struct csperf_record records[4];
	unsigned int got = 0, n = csperf_snapshot_records(&buffer->aux, 1, records);

	KUNIT_ASSERT_EQ(test, records[n - 1].skip + records[n - 1].size, buffer->aux.size);
	KUNIT_ASSERT_EQ(test, records[n - 1].count, records[n - 2].count);
	if (n == 3)
		KUNIT_ASSERT_EQ(test, records[0].count, records[1].count - records[1].size);
	for (int i = n - 2; i >= 0; i--)
		for (size_t at = records[i].size; at; at -= FRAME) {
			const struct numbered *frame;

			frame = frame_at(buffer, records[i].skip + at - FRAME);
			if (frame->id == 3)
				KUNIT_ASSERT_EQ(test, frame->number, total - ++got);
		}

	return got;
}

/* Windows have up to @most bytes. Only in a large buffer is that limited. */
static void check_snapshots(struct kunit *test, size_t size, size_t most, int count)
{
	struct test_buffer *buffer = test_buffer(test, size, true);
	struct rnd_state random;
	unsigned int total = 0;

	prandom_seed_state(&random, size);
	while (count--) {
		unsigned int frames = 64 + prandom_u32_state(&random) % (most / FRAME >> count % 4);

		push(buffer, total, frames);
		total += frames;
		KUNIT_ASSERT_TRUE(test, csperf_aux_has_trace(&buffer->aux));
		KUNIT_ASSERT_GE(test, snapshot(test, buffer, total),
				min_t(size_t, total, size / FRAME * 9 / 10));
		KUNIT_ASSERT_FALSE(test, csperf_aux_has_trace(&buffer->aux));
	}
}

static void a_snapshot_is_nearly_full_and_ends_with_the_newest(struct kunit *test)
{
	check_snapshots(test, PAGE_SIZE, 2 * PAGE_SIZE, 500);
	check_snapshots(test, SZ_256K, SZ_256K, 30);
	check_snapshots(test, SZ_1M, SZ_64K, 150);
}

/* Records count in frames. Any rest would make a reader cut into the next window's sync. */
static void raw_windows_of_a_snapshot_stay_aligned(struct kunit *test)
{
	struct csperf_aux *aux = &test_buffer(test, SIZE, true)->aux;
	size_t size = SIZE / 8 * 3 + 5;

	aux->raw = true;
	for (unsigned int i = 1; i <= 8; i++) {
		KUNIT_ASSERT_EQ(test, csperf_aux_reserve(aux, size), size);
		csperf_aux_commit(aux, aux->fill, size);
		KUNIT_EXPECT_EQ(test, aux->fill - aux->skipped, i * ALIGN(size, FRAME));
	}
}

static struct kunit_case aux_cases[] = {
	KUNIT_CASE(a_buffer_is_never_quite_full),
	KUNIT_CASE(a_record_ends_with_padding),
	KUNIT_CASE(the_space_before_a_window_is_padding),
	KUNIT_CASE(gaps_keep_their_place),
	KUNIT_CASE(one_gap_is_told_once),
	KUNIT_CASE(a_tail_that_goes_back_gets_no_record),
	KUNIT_CASE(a_stuck_sinks_window_is_not_used_again),
	KUNIT_CASE(a_gap_in_a_snapshot_leaves_a_barrier),
	KUNIT_CASE(raw_windows_of_a_snapshot_stay_aligned),
	KUNIT_CASE_SLOW(a_snapshot_is_nearly_full_and_ends_with_the_newest),
	{ }
};

static struct kunit_suite aux_suite = {
	.name = "csperf-aux",
	.test_cases = aux_cases,
};

kunit_test_suite(aux_suite);
