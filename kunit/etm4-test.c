// SPDX-License-Identifier: GPL-2.0-only
/* From a configuration to ETMv4 registers. The values are worked out from the architecture. */
#include <kunit/test.h>

#include "etm4/image.h"

static const struct etm4_caps a57 = {
	.idr = { 0x28000ea1, 0x4100f400, 0x00000488, 0x017b0004, 0x11170004, 0x2847086e },
	.kernel_el = 1,
	.may_trace_guests = true,
};

static const struct encoding {
	const char *name;
	struct csperf_config config;
	struct etm4_image image;
} encodings[] = {
	{ "user", { .features = CSPERF_USER }, { .configr = 0x1, .victlr = 0x6b0001 } },
	{ "kernel", { .features = CSPERF_KERNEL }, { .configr = 0x1, .victlr = 0x5b0001 } },
	{ "both", { .features = CSPERF_USER | CSPERF_KERNEL },
	  { .configr = 0x1, .victlr = 0x4b0001 } },
	{ "branch broadcast", { .features = CSPERF_USER | CSPERF_BROADCAST },
	  { .configr = 0x9, .victlr = 0x6b0001 } },
	{ "return stack", { .features = CSPERF_USER | CSPERF_RETSTACK },
	  { .configr = 0x1001, .victlr = 0x6b0001 } },
	{ "context ID", { .features = CSPERF_USER | CSPERF_CONTEXTID1 },
	  { .configr = 0x41, .victlr = 0x6b0001 } },
	{ "context ID of EL2", { .features = CSPERF_USER | CSPERF_CONTEXTID2 },
	  { .configr = 0x8081, .victlr = 0x6b0001 } },
	{ "cycles", { .features = CSPERF_USER | CSPERF_CYCLES },
	  { .configr = 0x11, .victlr = 0x6b0001, .ccctlr = 256 } },
	{ "cycle threshold", { .features = CSPERF_USER | CSPERF_CYCLES, .cc_threshold = 5 },
	  { .configr = 0x11, .victlr = 0x6b0001, .ccctlr = 5 } },
	{ "timestamps at syncs", { .features = CSPERF_USER | CSPERF_TIMESTAMP },
	  { .configr = 0x801, .victlr = 0x6b0001 } },
	{ "periodic timestamps", { .features = CSPERF_USER | CSPERF_TIMESTAMP, .ts_period = 64 },
	  { .configr = 0x801, .victlr = 0x6b0001, .tsctlr = 2,
	    .counters = { { 64, 0x10001, 0x20001 } } } },
	{ "strobing, with a timestamp for each window",
	  { .features = CSPERF_USER | CSPERF_TIMESTAMP | CSPERF_STROBE, .ts_period = 64,
	    .strobe_window = 5000, .strobe_period = 8 },
	  { .configr = 0x801, .victlr = 0x6b0003, .tsctlr = 0x81,
	    .counters = { { 4999, 0x10001, 0x20001 }, { 7, 0x8102, 0x20002 } } } },
	{ "filters, with start and stop in order of address",
	  { .features = CSPERF_USER, .nr_filters = 4,
	    .filters = { { CSPERF_FILTER_START, 0x30, 0x30 }, { CSPERF_FILTER_RANGE, 0x20, 0x2f },
			 { CSPERF_FILTER_STOP, 0x10, 0x10 },
			 { CSPERF_FILTER_RANGE, 0xffff800000000000, U64_MAX } } },
	  { .configr = 0x1, .victlr = 0x6b0001, .viiectlr = 0x3, .vissctlr = 0x100020,
	    .acvr = { 0x20, 0x2f, 0xffff800000000000, U64_MAX, 0x10, 0x30 } } },
};

KUNIT_ARRAY_PARAM_DESC(encoding, encodings, name);

static void configurations_are_encoded(struct kunit *test)
{
	const struct encoding *encoding = test->param_value;
	const struct etm4_image *want = &encoding->image;
	struct etm4_image image;

	memset(&image, 0xff, sizeof(image));
	etm4_encode(&a57, &encoding->config, &image);
	KUNIT_EXPECT_MEMEQ(test, &image, want, offsetofend(struct etm4_image, counters));
	KUNIT_EXPECT_MEMEQ(test, image.acvr, want->acvr, sizeof(image.acvr));
}

static void a_kernel_at_el2_is_traced_there(struct kunit *test)
{
	struct csperf_config config = { .features = CSPERF_KERNEL };
	struct etm4_caps caps = a57;
	struct etm4_image image;

	caps.kernel_el = 2;
	etm4_encode(&caps, &config, &image);
	KUNIT_EXPECT_EQ(test, image.victlr, 0x3b0001);
}

/* An ETE under a kernel at EL2. */
static const struct etm4_caps n2 = {
	.idr = { 0x28000aa1, 0x4100fff0, 0xd0001088, 0x017b0004, 0x11170004, 0x284709ff },
	.kernel_el = 2,
	.has_trfcr = true,
	.filters_guests = true,
};

static const struct filtering {
	const char *name;
	u32 features, trfcr, guest_trfcr, victlr;
} filterings[] = {
	{ "user", CSPERF_USER, 0x21, 0x21, 0x6b0001 },
	{ "kernel", CSPERF_KERNEL, 0x22, 0x22, 0x1b0001 },
	{ "host", CSPERF_USER | CSPERF_KERNEL | CSPERF_EXCLUDE_GUEST, 0x23, 0x20, 0x2b0001 },
	{ "guests", CSPERF_USER | CSPERF_KERNEL | CSPERF_EXCLUDE_HOST, 0x20, 0x23, 0x0b0001 },
	{ "context ID", CSPERF_USER | CSPERF_CONTEXTID2, 0x29, 0x21, 0x6b0001 },
};

KUNIT_ARRAY_PARAM_DESC(filtering, filterings, name);

static void only_what_is_asked_for_is_allowed(struct kunit *test)
{
	const struct filtering *want = test->param_value;
	struct csperf_config config = { .features = want->features };
	struct etm4_image image;

	etm4_encode(&n2, &config, &image);
	KUNIT_EXPECT_EQ(test, image.trfcr, want->trfcr);
	KUNIT_EXPECT_EQ(test, image.guest_trfcr, want->guest_trfcr);
	KUNIT_EXPECT_EQ(test, image.victlr, want->victlr);
	KUNIT_EXPECT_EQ(test, image.configr & BIT(15), BIT(15));
}

static void a_third_counter_paces_timestamps(struct kunit *test)
{
	struct csperf_config config = {
		.features = CSPERF_USER | CSPERF_TIMESTAMP | CSPERF_STROBE,
		.ts_period = 64, .strobe_window = 2, .strobe_period = 2,
	};
	struct etm4_caps caps = n2;
	struct etm4_image image;

	KUNIT_EXPECT_FALSE(test, etm4_features(&caps) & CSPERF_STROBE_INTERVAL);
	caps.idr[5] = 0x384709ff;
	KUNIT_EXPECT_TRUE(test, etm4_features(&caps) & CSPERF_STROBE_INTERVAL);
	etm4_encode(&caps, &config, &image);
	KUNIT_EXPECT_EQ(test, image.tsctlr, 4);
	KUNIT_EXPECT_EQ(test, image.counters[2].rsctlr, 0x20004);

	/* With two pairs of selectors, none is left to watch it. */
	caps.idr[4] = 0x11110004;
	KUNIT_EXPECT_FALSE(test, etm4_features(&caps) & CSPERF_STROBE_INTERVAL);
}

static void the_default_threshold_is_one_that_the_tracer_takes(struct kunit *test)
{
	struct csperf_config config = { .features = CSPERF_USER | CSPERF_CYCLES };
	struct etm4_caps caps = a57;
	struct etm4_image image;

	caps.idr[3] = 0x017b0400;
	etm4_encode(&caps, &config, &image);
	KUNIT_EXPECT_EQ(test, image.ccctlr, 0x400);
}

static void no_absent_comparator_is_used(struct kunit *test)
{
	struct csperf_config config = { .features = CSPERF_USER, .nr_filters = 3 };
	struct etm4_caps caps = a57;
	struct etm4_image image;

	caps.idr[4] = 0x11170001;
	config.filters[2] = (struct csperf_filter) { CSPERF_FILTER_STOP, 4, 4 };
	etm4_encode(&caps, &config, &image);
	KUNIT_EXPECT_EQ(test, image.viiectlr, 1);
	KUNIT_EXPECT_EQ(test, image.vissctlr, 0);

	/* The field has room for more pairs than the architecture allows. */
	caps.idr[4] = 0x1117000f;
	KUNIT_EXPECT_EQ(test, etm4_nr_comparators(&caps), 16);
}

static void features_follow_the_id_registers(struct kunit *test)
{
	const u32 levels = CSPERF_USER | CSPERF_KERNEL;
	struct etm4_caps caps = a57;

	KUNIT_EXPECT_EQ(test, etm4_features(&caps),
			levels | CSPERF_BROADCAST | CSPERF_CYCLES | CSPERF_RETSTACK |
			CSPERF_TIMESTAMP | CSPERF_TS_INTERVAL | CSPERF_CONTEXTID1 | CSPERF_STROBE);

	/* An ETMv4.3 with timestamps, no resource selectors and a 4-byte VMID. */
	caps = (struct etm4_caps) { { 0x08000001, 0x4100f430, 0x20001008, 0, 0, 0x10000000 }, 1 };
	KUNIT_EXPECT_EQ(test, etm4_nr_selectors(&caps), 0);
	KUNIT_EXPECT_EQ(test, etm4_features(&caps),
			levels | CSPERF_TIMESTAMP | CSPERF_EXCLUDE_GUEST);
	caps.may_trace_guests = true;
	KUNIT_EXPECT_EQ(test, etm4_features(&caps), levels | CSPERF_TIMESTAMP);
	caps.kernel_el = 2;
	KUNIT_EXPECT_EQ(test, etm4_features(&caps), levels | CSPERF_TIMESTAMP | CSPERF_CONTEXTID2);
}

static struct kunit_case etm4_cases[] = {
	KUNIT_CASE_PARAM(configurations_are_encoded, encoding_gen_params),
	KUNIT_CASE(a_kernel_at_el2_is_traced_there),
	KUNIT_CASE_PARAM(only_what_is_asked_for_is_allowed, filtering_gen_params),
	KUNIT_CASE(a_third_counter_paces_timestamps),
	KUNIT_CASE(the_default_threshold_is_one_that_the_tracer_takes),
	KUNIT_CASE(no_absent_comparator_is_used),
	KUNIT_CASE(features_follow_the_id_registers),
	{ }
};

static struct kunit_suite etm4_suite = {
	.name = "csperf-etm4",
	.test_cases = etm4_cases,
};

kunit_test_suite(etm4_suite);
