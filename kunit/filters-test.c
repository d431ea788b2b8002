// SPDX-License-Identifier: GPL-2.0-only
/* From perf's address filters to a configuration. */
#include "pmu/options.h"
#include "stream.h"

/* Makes a list with a filter for each letter: a range, a start (b) or a stop (e). */
static struct list_head *make_filters(struct kunit *test, const char *kinds)
{
	struct list_head *list = test_memory(test, sizeof(*list));

	INIT_LIST_HEAD(list);
	for (; *kinds; kinds++) {
		struct perf_addr_filter *filter = test_memory(test, sizeof(*filter));

		filter->action = *kinds == 'r' ? PERF_ADDR_FILTER_ACTION_FILTER :
				 *kinds == 'b' ? PERF_ADDR_FILTER_ACTION_START :
						 PERF_ADDR_FILTER_ACTION_STOP;
		filter->size = *kinds == 'r' ? 0x100 : 0;
		list_add_tail(&filter->entry, list);
	}
	return list;
}

static const struct fit {
	const char *kinds;
	unsigned int comparators;
	int error;
} fits[] = {
	{ "r", 0, -E2BIG },
	{ "rrrr", 8, 0 },
	{ "rrrrb", 8, -E2BIG },
	{ "rrrbe", 8, 0 },
	{ "rrrrrrrr", 16, 0 },
	{ "bebebebeb", 16, -E2BIG },
	{ "rrrrrrrrr", UINT_MAX, -E2BIG },
};

KUNIT_ARRAY_PARAM_DESC(fit, fits, kinds);

static void filters_must_fit(struct kunit *test)
{
	const struct fit *fit = test->param_value;
	struct list_head *list = make_filters(test, fit->kinds);
	struct csperf_why why;

	KUNIT_EXPECT_EQ(test, csperf_filters_check(list, fit->comparators, &why), fit->error);
}

static void sizes_must_make_sense(struct kunit *test)
{
	struct list_head *list = make_filters(test, "r");
	struct perf_addr_filter *filter = list_first_entry(list, typeof(*filter), entry);
	struct csperf_why why;

	filter->offset = ULONG_MAX - 0xff;
	KUNIT_EXPECT_EQ(test, csperf_filters_check(list, 8, &why), 0);
	filter->offset++;
	KUNIT_EXPECT_EQ(test, csperf_filters_check(list, 8, &why), -EINVAL);
	filter->action = PERF_ADDR_FILTER_ACTION_START;
	KUNIT_EXPECT_EQ(test, csperf_filters_check(list, 8, &why), -EOPNOTSUPP);
}

static void a_range_ends_at_its_last_byte(struct kunit *test)
{
	struct perf_addr_filter_range ranges[] = { { 0x1000, 0x100 }, { 0x2000, 0 }, { 0, 0 } };
	struct csperf_config config = {};

	csperf_filters_apply(&config, make_filters(test, "rer"), ranges);
	KUNIT_ASSERT_EQ(test, config.nr_filters, 3);
	KUNIT_EXPECT_EQ(test, config.filters[0].first, 0x1000);
	KUNIT_EXPECT_EQ(test, config.filters[0].last, 0x10ff);
	KUNIT_EXPECT_EQ(test, config.filters[1].kind, CSPERF_FILTER_STOP);
	KUNIT_EXPECT_EQ(test, config.filters[1].first, 0x2000);
	/* A file that is not mapped must not let everything through. */
	KUNIT_EXPECT_EQ(test, config.filters[2].last, 0);
	KUNIT_EXPECT_TRUE(test, config.started);
}

static void only_a_new_start_address_waits_again(struct kunit *test)
{
	struct perf_addr_filter_range ranges[] = { { 0x1000, 0 }, { 0x2000, 0x100 } };
	struct list_head *list = make_filters(test, "br");
	struct csperf_config config = { .started = true };
	u64 serial;

	csperf_filters_apply(&config, list, ranges);
	KUNIT_EXPECT_FALSE(test, config.started);

	config.started = true;
	serial = config.serial;
	csperf_filters_apply(&config, list, ranges);
	KUNIT_EXPECT_EQ(test, config.serial, serial);

	ranges[1].start = 0x3000;
	csperf_filters_apply(&config, list, ranges);
	KUNIT_EXPECT_NE(test, config.serial, serial);
	KUNIT_EXPECT_TRUE(test, config.started);

	ranges[0].start = 0x4000;
	csperf_filters_apply(&config, list, ranges);
	KUNIT_EXPECT_FALSE(test, config.started);

	csperf_filters_apply(&config, make_filters(test, ""), ranges);
	KUNIT_EXPECT_TRUE(test, config.started && !config.nr_filters);
}

static struct kunit_case filters_cases[] = {
	KUNIT_CASE_PARAM(filters_must_fit, fit_gen_params),
	KUNIT_CASE(sizes_must_make_sense),
	KUNIT_CASE(a_range_ends_at_its_last_byte),
	KUNIT_CASE(only_a_new_start_address_waits_again),
	{ }
};

static struct kunit_suite filters_suite = {
	.name = "csperf-filters",
	.test_cases = filters_cases,
};

kunit_test_suite(filters_suite);
