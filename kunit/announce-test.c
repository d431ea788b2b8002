// SPDX-License-Identifier: GPL-2.0-only
/* When HW_ID records are sent, and what is in them. */
#include <kunit/test.h>
#include <linux/ctype.h>

#include "pmu/announce.h"

/* A visit is a CPU's digit and a sink's letter, which is a capital if it must be announced. */
static const struct tour {
	const char *name, *visits;
} tours[] = {
	{ "one CPU announces once", "0A0a0a" },
	{ "each CPU of a sink announces once", "0A1A0a1a" },
	{ "coming back from another sink", "0A1B0A1B" },
	{ "another sink makes every CPU forget", "0A1A0B1A0A1a" },
};

KUNIT_ARRAY_PARAM_DESC(tour, tours, name);

static void once_per_stay_on_a_sink(struct kunit *test)
{
	const struct tour *tour = test->param_value;
	struct csperf_announcer announcer = {};

	if (IS_ENABLED(CONFIG_DEBUG_PER_CPU_MAPS) && nr_cpu_ids < 2)
		kunit_skip(test, "needs two CPUs");
	for (const char *visit = tour->visits; *visit; visit += 2) {
		int cpu = visit[0] - '0';
		bool due = csperf_announce_due(&announcer, cpu, tolower(visit[1]));

		KUNIT_EXPECT_EQ_MSG(test, due, !!isupper(visit[1]), "at %s", visit);
		csperf_announce_done(&announcer, cpu);
	}
}

static void a_dropped_record_is_sent_again(struct kunit *test)
{
	struct csperf_announcer announcer = {};

	KUNIT_EXPECT_TRUE(test, csperf_announce_due(&announcer, 0, 1));
	KUNIT_EXPECT_TRUE(test, csperf_announce_due(&announcer, 0, 1));
}

static void the_payload_is_version_0_1(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, csperf_hw_id(0x6f, 0xfedcba98), 0x010000fedcba986fULL);
}

static struct kunit_case announce_cases[] = {
	KUNIT_CASE_PARAM(once_per_stay_on_a_sink, tour_gen_params),
	KUNIT_CASE(a_dropped_record_is_sent_again),
	KUNIT_CASE(the_payload_is_version_0_1),
	{ }
};

static struct kunit_suite announce_suite = {
	.name = "csperf-announce",
	.test_cases = announce_cases,
};

kunit_test_suite(announce_suite);
