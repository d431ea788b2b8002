// SPDX-License-Identifier: GPL-2.0-only
/* The TRBEs that are refused, none of which the virtual board has. */
#include <kunit/test.h>

#include "trbe/trbe.h"

static const struct unit {
	const char *name;
	u32 midr;
	u64 trbidr;
	const char *cause;
} units[] = {
	{ "Cortex-A510 r0p0", 0x410fd460, 0x26, "Cortex-A510" },
	{ "Cortex-A510 r0p1", 0x410fd461, 0x26, "1902691" },
	{ "Cortex-A510 r0p2", 0x410fd462, 0x26 },
	{ "Cortex-A510 r1p0", 0x411fd460, 0x26 },
	{ "Cortex-A710 r0p0", 0x410fd470, 0x26 },
	{ "owned by a higher level", 0x410fd490, 0x36, "hypervisor" },
	{ "aligned to 2 KiB", 0x410fd490, 0x2b },
	{ "aligned to 4 KiB", 0x410fd490, 0x2c, "alignment" },
};

KUNIT_ARRAY_PARAM_DESC(units, units, name);

static void a_refusal_names_its_cause(struct kunit *test)
{
	const struct unit *unit = test->param_value;
	const struct trbe trbe = { .id = unit->trbidr };
	const char *refusal = trbe_refusal(&trbe, unit->midr);

	KUNIT_ASSERT_EQ(test, !refusal, !unit->cause);
	if (refusal)
		KUNIT_EXPECT_NOT_NULL(test, strstr(refusal, unit->cause));
}

static struct kunit_case trbe_cases[] = {
	KUNIT_CASE_PARAM(a_refusal_names_its_cause, units_gen_params),
	{}
};

static struct kunit_suite trbe_suite = {
	.name = "csperf-trbe",
	.test_cases = trbe_cases,
};

kunit_test_suite(trbe_suite);
