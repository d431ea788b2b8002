// SPDX-License-Identifier: GPL-2.0-only
/* How often a sink is looked at. */
#include <kunit/test.h>
#include <linux/sizes.h>

#include "sink/pace.h"

/* Looks @times, whenever the pace says, at a sink that takes in @rate bytes a microsecond. */
static u64 follow(struct csperf_pace *pace, size_t capacity, unsigned int rate, int times)
{
	u64 most = 0;

	csperf_pace_window(pace, capacity, pace->sources, false);
	while (times--) {
		u64 wait = csperf_pace_interval(pace);
		u64 bytes = wait * rate / NSEC_PER_USEC;

		csperf_pace_observe(pace, pace->when + wait, pace->total + bytes);
		most = max(most, bytes);
	}
	return most;
}

static void it_starts_cautious_and_relaxes_by_steps(struct kunit *test)
{
	struct csperf_pace pace;

	csperf_pace_init(&pace, 12345, 678);
	follow(&pace, SZ_4M, 0, 0);
	KUNIT_EXPECT_EQ(test, csperf_pace_interval(&pace), CSPERF_PACE_MIN_NS);
	follow(&pace, SZ_4M, 0, 1);
	KUNIT_EXPECT_EQ(test, csperf_pace_interval(&pace), 2 * CSPERF_PACE_MIN_NS);
	follow(&pace, SZ_4M, 0, 20);
	KUNIT_EXPECT_EQ(test, csperf_pace_interval(&pace), CSPERF_PACE_MAX_NS);
}

static void it_settles_at_one_look_per_threshold(struct kunit *test)
{
	struct csperf_pace pace;

	csperf_pace_init(&pace, 0, 0);
	follow(&pace, SZ_512K, 100, 20);
	KUNIT_EXPECT_LE(test, abs_diff(follow(&pace, SZ_512K, 100, 5), (u64)SZ_64K), 16);
}

static void a_burst_after_silence_fits(struct kunit *test)
{
	for (size_t capacity = SZ_32K; capacity <= SZ_64M; capacity *= 2) {
		struct csperf_pace pace;

		csperf_pace_init(&pace, 0, 0);
		follow(&pace, capacity, 0, 20);
		KUNIT_EXPECT_LE(test, follow(&pace, capacity, 250, 5), capacity);
	}
}

static void so_does_a_burst_of_many_sources(struct kunit *test)
{
	struct csperf_pace pace;

	csperf_pace_init(&pace, 0, 0);
	pace.sources = 8;
	follow(&pace, SZ_1M, 0, 20);
	KUNIT_EXPECT_LE(test, follow(&pace, SZ_1M, 8 * 250, 5), SZ_1M);
}

static void extremes_stay_within_bounds(struct kunit *test)
{
	struct csperf_pace pace;

	csperf_pace_init(&pace, 0, 0);
	csperf_pace_observe(&pace, 0, U64_MAX / 2);
	KUNIT_EXPECT_EQ(test, csperf_pace_interval(&pace), CSPERF_PACE_MIN_NS);
	csperf_pace_window(&pace, SZ_4G, 1, false);
	csperf_pace_observe(&pace, U64_MAX, U64_MAX / 2 + 1);
	KUNIT_EXPECT_EQ(test, csperf_pace_interval(&pace), 2 * CSPERF_PACE_MIN_NS);
}

static struct kunit_case pace_cases[] = {
	KUNIT_CASE(it_starts_cautious_and_relaxes_by_steps),
	KUNIT_CASE(it_settles_at_one_look_per_threshold),
	KUNIT_CASE(a_burst_after_silence_fits),
	KUNIT_CASE(so_does_a_burst_of_many_sources),
	KUNIT_CASE(extremes_stay_within_bounds),
	{ }
};

static struct kunit_suite pace_suite = {
	.name = "csperf-pace",
	.test_cases = pace_cases,
};

kunit_test_suite(pace_suite);
