// SPDX-License-Identifier: GPL-2.0-only
/* From an event's attribute to a configuration. The bits are those that perf 6.12 has built in. */
#include "fake.h"
#include "pmu/options.h"

#define BOTH	(CSPERF_USER | CSPERF_KERNEL)
#define AUTOFDO	0xa7c3dddd00000000

static const struct accepted {
	const char *name;
	struct perf_event_attr attr;
	u32 features;
	u16 ts_period, cc_threshold, strobe_window, strobe_period;
} accepteds[] = {
	{ "nothing", {}, BOTH },
	{ "u", { .exclude_kernel = 1 }, CSPERF_USER },
	{ "k", { .exclude_user = 1 }, CSPERF_KERNEL },
	{ "branch_broadcast", { .config = BIT(8) }, BOTH | CSPERF_BROADCAST },
	{ "cycacc", { .config = BIT(12) }, BOTH | CSPERF_CYCLES },
	{ "cc_threshold", { .config = BIT(12), .config3 = 0xfff }, BOTH | CSPERF_CYCLES, 0, 0xfff },
	{ "contextid1", { .config = BIT(14) }, BOTH | CSPERF_CONTEXTID1 },
	{ "contextid2", { .config = BIT(15) }, BOTH | CSPERF_CONTEXTID2 },
	{ "timestamp", { .config = BIT(28) }, BOTH | CSPERF_TIMESTAMP, 4096 },
	{ "timestamp=2", { .config = BIT(30) }, BOTH | CSPERF_TIMESTAMP | CSPERF_TS_INTERVAL, 2 },
	{ "timestamp=13", { .config = BIT(28) | 6ULL << 30 },
	  BOTH | CSPERF_TIMESTAMP | CSPERF_TS_INTERVAL, 4096 },
	{ "timestamp=15", { .config = BIT(28) | 7ULL << 30 }, BOTH | CSPERF_TIMESTAMP },
	{ "ts_interval=14", { .config = BIT(28) | 0xe0 },
	  BOTH | CSPERF_TIMESTAMP | CSPERF_TS_INTERVAL, 16384 },
	{ "retstack", { .config = BIT(29) }, BOTH | CSPERF_RETSTACK },
	{ "sinkid", { .config2 = U32_MAX }, BOTH },
	{ "G", { .exclude_host = 1 }, BOTH | CSPERF_EXCLUDE_HOST },
	{ "H", { .exclude_guest = 1 }, BOTH | CSPERF_EXCLUDE_GUEST },
	{ "autofdo", { .config2 = AUTOFDO }, BOTH | CSPERF_STROBE, 0, 0, 5000, 10000 },
	{ "preset=9", { .config = 9, .config2 = AUTOFDO }, BOTH | CSPERF_STROBE, 0, 0, 5000, 4096 },
	{ "window and period", { .config1 = 0xffff0002 }, BOTH | CSPERF_STROBE, 0, 0, 2, 0xffff },
};

KUNIT_ARRAY_PARAM_DESC(accepted, accepteds, name);

static void options_are_honoured(struct kunit *test)
{
	const struct accepted *want = test->param_value;
	struct csperf_config config;
	struct csperf_why why;

	KUNIT_ASSERT_EQ(test, csperf_options_parse(&want->attr, &config, &why), 0);
	KUNIT_EXPECT_EQ(test, config.features, want->features);
	KUNIT_EXPECT_EQ(test, config.ts_period, want->ts_period);
	KUNIT_EXPECT_EQ(test, config.cc_threshold, want->cc_threshold);
	KUNIT_EXPECT_EQ(test, config.strobe_window, want->strobe_window);
	KUNIT_EXPECT_EQ(test, config.strobe_period, want->strobe_period);
	KUNIT_EXPECT_TRUE(test, config.started && !config.nr_filters);
}

static const struct refused {
	const char *why;
	struct perf_event_attr attr;
	int error;
} refuseds[] = {
	{ "unknown bits 0x200 in config;", { .config = BIT(9) | BIT(8) }, -EINVAL },
	{ "unknown bits 0x8000000000000000 in config1", { .config1 = BIT_ULL(63) }, -EINVAL },
	{ "unknown bits 0x1000 in config3", { .config3 = BIT(12) }, -EINVAL },
	{ "with autofdo", { .config = 1 }, -EINVAL },
	{ "from 0 to 9", { .config = 10, .config2 = AUTOFDO }, -EINVAL },
	{ "without strobe_period", { .config = 1, .config1 = BIT(20), .config2 = AUTOFDO },
	  -EINVAL },
	{ "start at 2", { .config1 = 1 }, -EINVAL },
	{ "configid", { .config2 = BIT_ULL(32) }, -EOPNOTSUPP },
	{ "exclude_idle", { .exclude_idle = 1 }, -EOPNOTSUPP },
	{ "guests are both excluded", { .exclude_host = 1, .exclude_guest = 1 }, -EINVAL },
	{ "both excluded", { .exclude_user = 1, .exclude_kernel = 1 }, -EINVAL },
	{ "ts_interval needs timestamp", { .config = 0x10 }, -EINVAL },
	{ "cc_threshold needs cycacc", { .config3 = 4 }, -EINVAL },
	{ "exclude each other", { .config = BIT(8) | BIT(29) }, -EINVAL },
};

KUNIT_ARRAY_PARAM_DESC(refused, refuseds, why);

static void options_are_refused(struct kunit *test)
{
	const struct refused *want = test->param_value;
	struct csperf_config config;
	struct csperf_why why = {};

	KUNIT_EXPECT_EQ(test, csperf_options_parse(&want->attr, &config, &why), want->error);
	fake_expect_why(test, &why, want->why);
}

static void the_longest_interval_means_none(struct kunit *test)
{
	struct perf_event_attr attr = { .config = BIT(28) | 0xf0 };
	struct csperf_config config;
	struct csperf_why why;

	KUNIT_ASSERT_EQ(test, csperf_options_parse(&attr, &config, &why), 0);
	KUNIT_EXPECT_EQ(test, config.ts_period, 0);
}

static void a_tracer_must_have_each_option(struct kunit *test)
{
	struct csperf_config config = { .features = BOTH | CSPERF_CYCLES, .cc_threshold = 3 };
	struct csperf_desc tracer = { .cpu = 7, .features = BOTH, .min_cc_threshold = 4 };
	struct csperf_desc sink = { .kind = CSPERF_ETR };
	struct csperf_why why = {};

	KUNIT_EXPECT_EQ(test, csperf_options_check(&config, &tracer, &sink, &why), -EOPNOTSUPP);
	fake_expect_why(test, &why, "CPU 7 lacks option cycacc");
	tracer.features |= CSPERF_CYCLES;
	KUNIT_EXPECT_EQ(test, csperf_options_check(&config, &tracer, &sink, &why), -EOPNOTSUPP);
	fake_expect_why(test, &why, "at least 4");
	config.cc_threshold = 4;
	KUNIT_EXPECT_EQ(test, csperf_options_check(&config, &tracer, &sink, &why), 0);

	config.features |= CSPERF_EXCLUDE_GUEST;
	KUNIT_EXPECT_EQ(test, csperf_options_check(&config, &tracer, &sink, &why), -EINVAL);
	fake_expect_why(test, &why, "CPU 7 cannot tell guests from the host");
	config.features |= CSPERF_STROBE;
	KUNIT_EXPECT_EQ(test, csperf_options_check(&config, &tracer, &sink, &why), -EOPNOTSUPP);
	fake_expect_why(test, &why, "CPU 7 lacks the two counters");
}

static struct kunit_case options_cases[] = {
	KUNIT_CASE_PARAM(options_are_honoured, accepted_gen_params),
	KUNIT_CASE_PARAM(options_are_refused, refused_gen_params),
	KUNIT_CASE(the_longest_interval_means_none),
	KUNIT_CASE(a_tracer_must_have_each_option),
	{ }
};

static struct kunit_suite options_suite = {
	.name = "csperf-options",
	.test_cases = options_cases,
};

kunit_test_suite(options_suite);
