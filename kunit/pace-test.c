// SPDX-License-Identifier: GPL-2.0-only
/* How often a sink is looked at. */
#include <kunit/test.h>
#include <linux/sizes.h>

#include "core/pace.h"

/* Looks @times, whenever the pace says, at a sink that takes in @rate bytes a microsecond. */
static u64 follow(struct csperf_pace *pace, size_t capacity, unsigned int rate, int times)
{
	u64 most = 0;

	while (times--) {
		u64 wait = csperf_pace_interval(pace, capacity);
		u64 bytes = wait * rate / NSEC_PER_USEC;

		csperf_pace_observe(pace, pace->when + wait, pace->total + bytes, capacity);
		most = max(most, bytes);
	}
	return most;
}

static void it_starts_cautious_and_relaxes_by_steps(struct kunit *test)
{
	struct csperf_pace pace;

	csperf_pace_init(&pace, 12345, 678);
	KUNIT_EXPECT_EQ(test, csperf_pace_interval(&pace, SZ_4M), CSPERF_PACE_MIN_NS);
	follow(&pace, SZ_4M, 0, 1);
	KUNIT_EXPECT_EQ(test, csperf_pace_interval(&pace, SZ_4M), 2 * CSPERF_PACE_MIN_NS);
	follow(&pace, SZ_4M, 0, 20);
	KUNIT_EXPECT_EQ(test, csperf_pace_interval(&pace, SZ_4M), CSPERF_PACE_MAX_NS);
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

static void extremes_stay_within_bounds(struct kunit *test)
{
	struct csperf_pace pace;

	csperf_pace_init(&pace, 0, 0);
	csperf_pace_observe(&pace, 0, U64_MAX / 2, 0);
	KUNIT_EXPECT_EQ(test, csperf_pace_interval(&pace, 0), CSPERF_PACE_MIN_NS);
	csperf_pace_observe(&pace, U64_MAX, U64_MAX / 2 + 1, SZ_4G);
	KUNIT_EXPECT_EQ(test, csperf_pace_interval(&pace, SZ_4G), 2 * CSPERF_PACE_MIN_NS);
}

static struct kunit_case pace_cases[] = {
	KUNIT_CASE(it_starts_cautious_and_relaxes_by_steps),
	KUNIT_CASE(it_settles_at_one_look_per_threshold),
	KUNIT_CASE(a_burst_after_silence_fits),
	KUNIT_CASE(extremes_stay_within_bounds),
	{ }
};

static struct kunit_suite pace_suite = {
	.name = "csperf-pace",
	.test_cases = pace_cases,
};

kunit_test_suite(pace_suite);
