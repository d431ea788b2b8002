// SPDX-License-Identifier: GPL-2.0-only
/* The windows of a TRBE and of SPE, and the snapshots that come of them. */
#include <kunit/test.h>
#include <linux/prandom.h>

#include "aux/pages.h"

#define PAGES		16
#define SIZE		(PAGES * PAGE_SIZE)
#define MOST		64

static const struct csperf_aux_device trbe = {
	.align = 64, .granule = PAGE_SIZE, .least = 2 * PAGE_SIZE, .pad = 0x70
};

static const struct csperf_aux_device fixed = { .align = MOST, .granule = SZ_4K, .least = MOST };
static const struct csperf_aux_device ragged = {
	.align = 1, .granule = SZ_4K, .least = MOST, .ragged = true
};

KUNIT_DEFINE_ACTION_WRAPPER(unmap, csperf_aux_unmap, void *);

static struct csperf_aux_ring make_ring(struct kunit *test, bool overwrite)
{
	struct csperf_aux_ring ring = { .size = SIZE, .overwrite = overwrite };
	void *pages[PAGES];

	for (int i = 0; i < PAGES; i++) {
		pages[i] = kunit_kzalloc(test, PAGE_SIZE, GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, pages[i]);
	}
	ring.base = csperf_aux_map(pages, PAGES);
	KUNIT_ASSERT_NOT_NULL(test, ring.base);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, unmap, ring.base), 0);

	return ring;
}

static void the_start_is_aligned_and_padded_to(struct kunit *test)
{
	struct csperf_aux_ring ring = make_ring(test, false);
	struct csperf_aux_window window;

	KUNIT_ASSERT_TRUE(test, csperf_aux_open(&ring, &trbe, 5 * SIZE + 100, SIZE - 1, &window));
	KUNIT_EXPECT_EQ(test, window.start, 5 * SIZE + 128);
	KUNIT_EXPECT_PTR_EQ(test, window.data, ring.base + 128);
	KUNIT_EXPECT_PTR_EQ(test, memchr(ring.base, trbe.pad, SIZE), ring.base + 100);
	KUNIT_EXPECT_PTR_EQ(test, memchr_inv(ring.base + 100, trbe.pad, 100), window.data);
}

static void a_window_runs_over_the_end(struct kunit *test)
{
	struct csperf_aux_ring ring = make_ring(test, false);
	struct csperf_aux_window window;

	KUNIT_ASSERT_TRUE(test, csperf_aux_open(&ring, &trbe, SIZE - 64, SIZE / 2, &window));
	KUNIT_EXPECT_EQ(test, window.size, SIZE / 2 - PAGE_SIZE + 64);
	memset(window.data, 1, window.size);
	memset(csperf_aux_scratch(ring.base), 2, PAGE_SIZE);
	KUNIT_EXPECT_PTR_EQ(test, memchr_inv(ring.base, 1, SIZE), ring.base + window.size - 64);
	KUNIT_EXPECT_NULL(test, memchr(ring.base, 2, SIZE));
}

static void no_window_passes_the_tail(struct kunit *test)
{
	struct csperf_aux_ring ring = make_ring(test, false);
	struct csperf_aux_window window;
	struct rnd_state random;

	prandom_seed_state(&random, 1);
	for (int i = 0; i < 10000; i++) {
		u64 head = prandom_u32_state(&random);
		size_t room = prandom_u32_state(&random) % SIZE;

		if (!csperf_aux_open(&ring, &trbe, head, room, &window)) {
			KUNIT_ASSERT_LT(test, room, trbe.least + trbe.align + PAGE_SIZE);
			continue;
		}
		KUNIT_ASSERT_GE(test, window.size, trbe.least);
		KUNIT_ASSERT_LT(test, head + room - (window.start + window.size), PAGE_SIZE);
		KUNIT_ASSERT_TRUE(test, PAGE_ALIGNED(window.data + window.size));
	}
}

static void a_stray_pointer_is_an_error(struct kunit *test)
{
	unsigned long data = (unsigned long)test;

	KUNIT_EXPECT_EQ(test, csperf_aux_written(test, 100, data + 100), 100);
	KUNIT_EXPECT_EQ(test, csperf_aux_written(test, 100, data + 101), -EIO);
	KUNIT_EXPECT_EQ(test, csperf_aux_written(test, 100, data - 1), -EIO);
}

/* A record is its size, and then that many bytes less one that are no size and no padding. */
static size_t bytes_in_records(struct kunit *test, const struct csperf_aux_ring *ring, u64 head)
{
	size_t bytes = 0;

	for (u64 pos = head - SIZE; pos < head;) {
		const u8 *record = csperf_aux_address(ring, pos);

		KUNIT_ASSERT_LE(test, pos + *record, head);
		KUNIT_ASSERT_LE(test, *record, MOST);
		if (*record)
			KUNIT_ASSERT_NULL(test, memchr_inv(record + 1, 0xff, *record - 1));
		bytes += *record;
		pos += *record ?: 1;
	}

	return bytes;
}

/* Fills windows as SPE does, stops at random, and takes a snapshot at each stop. */
static void take_snapshots(struct kunit *test, const struct csperf_aux_device *device, size_t least)
{
	struct csperf_aux_ring ring = make_ring(test, true);
	struct csperf_aux_window window;
	struct rnd_state random;
	u64 head = 0;

	prandom_seed_state(&random, 1);
	while (head < 5 * SIZE) {
		size_t used = 0;

		KUNIT_ASSERT_TRUE(test, csperf_aux_open(&ring, device, head, SIZE, &window));
		while (window.size - used >= MOST && prandom_u32_state(&random) % (SIZE / 1024)) {
			u8 size = ALIGN(prandom_u32_state(&random) % MOST + 1, device->align);

			*(u8 *)memset(window.data + used, 0xff, size) = size;
			used += size;
		}
		head = window.start + used;
		if (head >= SIZE)
			KUNIT_ASSERT_GE(test, bytes_in_records(test, &ring, head), least);
	}
}

static void a_snapshot_of_equal_records_is_full(struct kunit *test)
{
	take_snapshots(test, &fixed, SIZE);
}

static void a_ragged_snapshot_has_only_whole_records(struct kunit *test)
{
	take_snapshots(test, &ragged, SIZE * 9 / 10);
}

static struct kunit_case window_cases[] = {
	KUNIT_CASE(the_start_is_aligned_and_padded_to),
	KUNIT_CASE(a_window_runs_over_the_end),
	KUNIT_CASE(no_window_passes_the_tail),
	KUNIT_CASE(a_stray_pointer_is_an_error),
	KUNIT_CASE(a_snapshot_of_equal_records_is_full),
	KUNIT_CASE(a_ragged_snapshot_has_only_whole_records),
	{}
};

static struct kunit_suite window_suite = {
	.name = "csperf-window",
	.test_cases = window_cases,
};

kunit_test_suite(window_suite);
