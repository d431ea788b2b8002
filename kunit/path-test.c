// SPDX-License-Identifier: GPL-2.0-only
/*
 * Opening and closing paths, on this machine:
 *
 *	etm0 -2-+                            +-0- etb
 *	        funnel -- etf -- replicator -+
 *	etm1 -5-+                            +-1- etr
 */
#include "fake.h"

struct board {
	struct fake *etm0, *etm1, *funnel, *etf, *replicator, *etb, *etr;
};

static struct board make_board(struct kunit *test)
{
	struct board b = {
		.etm0 = fake_tracer(test, 0),
		.etm1 = fake_tracer(test, 1),
		.funnel = fake_device(test, CSPERF_FUNNEL, "funnel"),
		.etf = fake_device(test, CSPERF_ETF, "etf"),
		.replicator = fake_device(test, CSPERF_REPLICATOR, "replicator"),
		.etb = fake_device(test, CSPERF_ETB, "etb"),
		.etr = fake_device(test, CSPERF_ETR, "etr"),
	};

	fake_wire(test, b.etm0, 0, b.funnel, 2);
	fake_wire(test, b.etm1, 0, b.funnel, 5);
	fake_wire(test, b.funnel, 0, b.etf, 0);
	fake_wire(test, b.etf, 0, b.replicator, 0);
	fake_wire(test, b.replicator, 0, b.etb, 0);
	fake_wire(test, b.replicator, 1, b.etr, 0);
	fake_add_all(test);
	return b;
}

static void expect_refusal(struct kunit *test, struct fake *tracer, struct fake *sink, int error,
			   const char *why)
{
	struct fake_machine *machine = test->priv;

	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(fake_path(test, tracer, sink)), error);
	fake_expect_why(test, &machine->why, why);
}

static void sink_opens_first_and_closes_last(struct kunit *test)
{
	struct board b = make_board(test);
	struct csperf_path *path = fake_path(test, b.etm0, NULL);

	KUNIT_EXPECT_STREQ(test, fake_journal(test), "+etr +replicator +etf +funnel +etm0");
	KUNIT_EXPECT_EQ(test, b.funnel->inputs, BIT(2));
	KUNIT_EXPECT_EQ(test, b.replicator->output, 1);
	KUNIT_EXPECT_TRUE(test, b.etr->as_sink);
	KUNIT_EXPECT_FALSE(test, b.etf->as_sink);
	fake_path_put(test, path);
	KUNIT_EXPECT_STREQ(test, fake_journal(test), "-etm0 -funnel -etf -replicator -etr");
}

static void an_etf_can_be_the_sink(struct kunit *test)
{
	struct board b = make_board(test);

	fake_path(test, b.etm1, b.etf);
	KUNIT_EXPECT_STREQ(test, fake_journal(test), "+etf +funnel +etm1");
	KUNIT_EXPECT_TRUE(test, b.etf->as_sink);
}

static void paths_share_devices(struct kunit *test)
{
	struct board b = make_board(test);
	struct csperf_path *first = fake_path(test, b.etm0, NULL);
	struct csperf_path *twin = fake_path(test, b.etm0, NULL);

	fake_journal(test);
	fake_path(test, b.etm1, NULL);
	KUNIT_EXPECT_EQ(test, b.funnel->inputs, BIT(2) | BIT(5));
	fake_path_put(test, first);
	KUNIT_EXPECT_EQ(test, b.funnel->inputs, BIT(2) | BIT(5));
	fake_path_put(test, twin);
	KUNIT_EXPECT_EQ(test, b.funnel->inputs, BIT(5));
	KUNIT_EXPECT_STREQ(test, fake_journal(test), "+etm1 -etm0");
}

static void a_failed_open_unwinds(struct kunit *test)
{
	struct board b = make_board(test);
	const struct {
		struct fake *device;
		int error;
		const char *why, *journal;
	} failures[] = {
		{ b.etr, -EACCES, "fused off or disabled by firmware on etr", "" },
		{ b.replicator, -EIO, "replicator does not respond", "+etr -etr" },
		{ b.etf, -EBUSY, "etf is claimed", "+etr +replicator -replicator -etr" },
		{ b.funnel, -EIO, "funnel", "+etr +replicator +etf -etf -replicator -etr" },
		{ b.etm0, -ENODEV, "etm0",
		  "+etr +replicator +etf +funnel -funnel -etf -replicator -etr" },
	};

	for (int i = 0; i < ARRAY_SIZE(failures); i++) {
		failures[i].device->open_error = failures[i].error;
		expect_refusal(test, b.etm0, NULL, failures[i].error, failures[i].why);
		KUNIT_EXPECT_STREQ(test, fake_journal(test), failures[i].journal);
		failures[i].device->open_error = 0;
	}
	KUNIT_EXPECT_NOT_ERR_OR_NULL(test, fake_path(test, b.etm0, NULL));
}

static void a_failure_spares_other_paths(struct kunit *test)
{
	struct board b = make_board(test);

	fake_path(test, b.etm0, NULL);
	fake_journal(test);
	b.etm1->open_error = -EIO;
	expect_refusal(test, b.etm1, NULL, -EIO, "etm1");
	KUNIT_EXPECT_STREQ(test, fake_journal(test), "");
	KUNIT_EXPECT_EQ(test, b.funnel->inputs, BIT(2));
}

static void no_memory_for_the_sink_unwinds(struct kunit *test)
{
	struct board b = make_board(test);

	b.etr->node->sink->staging_size = SZ_4G;
	expect_refusal(test, b.etm0, NULL, -ENOMEM, "buffer of etr");
	KUNIT_EXPECT_STREQ(test, fake_journal(test), "+etr -etr");
}

static void a_link_serves_one_sink(struct kunit *test)
{
	struct board b = make_board(test);
	struct csperf_path *path = fake_path(test, b.etm0, b.etr);

	expect_refusal(test, b.etm1, b.etb, -EBUSY, "replicator is in use for sink etr");
	expect_refusal(test, b.etm1, b.etf, -EBUSY, "etf is in use for sink etr");
	KUNIT_EXPECT_EQ(test, b.replicator->output, 1);
	fake_path_put(test, path);
	KUNIT_EXPECT_NOT_ERR_OR_NULL(test, fake_path(test, b.etm1, b.etb));
	KUNIT_EXPECT_EQ(test, b.replicator->output, 0);
}

static void a_sink_must_be_in_reach(struct kunit *test)
{
	struct board b = make_board(test);

	fake_remove(test, b.replicator);
	expect_refusal(test, b.etm1, b.etr, -ENXIO, "CPU 1 cannot reach sink etr");
	fake_remove(test, b.funnel);
	expect_refusal(test, b.etm1, NULL, -ENODEV, "CPU 1 reaches no sink");
	KUNIT_EXPECT_STREQ(test, fake_journal(test), "");
}

static void removal_stops_the_cpu_and_then_closes(struct kunit *test)
{
	struct board b = make_board(test);
	struct csperf_path *path = fake_path(test, b.etm0, b.etf);
	struct csperf_path *other = fake_path(test, b.etm1, b.etf);

	KUNIT_ASSERT_FALSE(test, IS_ERR(path) || IS_ERR(other));
	fake_journal(test);
	fake_remove(test, b.etm0);
	KUNIT_EXPECT_STREQ(test, fake_journal(test), "sync -etm0");
	KUNIT_EXPECT_TRUE(test, other->connected && !path->connected);
	fake_remove(test, b.etf);
	KUNIT_EXPECT_STREQ(test, fake_journal(test), "sync -etm1 -funnel -etf");
}

static void sleep_and_wake(struct kunit *test)
{
	struct fake_machine *machine = test->priv;

	guard(mutex)(&machine->graph.lock);
	csperf_paths_suspend(&machine->graph);
	csperf_paths_resume(&machine->graph);
}

static void sleep_closes_and_opens_again(struct kunit *test)
{
	struct board b = make_board(test);

	fake_path(test, b.etm0, b.etf);
	fake_journal(test);
	sleep_and_wake(test);
	KUNIT_EXPECT_STREQ(test, fake_journal(test),
			   "sync -etm0 -funnel -etf +etf +funnel +etm0 sync");

	b.funnel->open_error = -EBUSY;
	sleep_and_wake(test);
	KUNIT_EXPECT_STREQ(test, fake_journal(test), "sync -etm0 -funnel -etf +etf -etf");

	b.funnel->open_error = 0;
	fake_remove(test, b.funnel);
	sleep_and_wake(test);
	KUNIT_EXPECT_STREQ(test, fake_journal(test), "");
}

static void a_wiped_link_is_set_up_again(struct kunit *test)
{
	struct board b = make_board(test);
	struct csperf_path *path = fake_path(test, b.etm0, NULL);

	fake_path(test, b.etm1, NULL);
	fake_journal(test);
	b.funnel->open = false;
	b.funnel->inputs = 0;
	b.etf->open = false;
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, path);
	KUNIT_EXPECT_EQ(test, csperf_path_wake(path, 1), 0);
	KUNIT_EXPECT_STREQ(test, fake_journal(test), "+etf +funnel");
	KUNIT_EXPECT_EQ(test, b.funnel->inputs, BIT(2) | BIT(5));
	KUNIT_EXPECT_FALSE(test, b.etf->as_sink);
}

static void links_are_closed_from_a_cpu_that_is_online(struct kunit *test)
{
	struct fake_machine *machine = test->priv;
	struct board b = make_board(test);
	struct csperf_path *path = fake_path(test, b.etm0, b.etf);

	fake_journal(test);
	machine->offline = BIT(0);
	b.etm0->open = false;
	fake_path_put(test, path);
	KUNIT_EXPECT_STREQ(test, fake_journal(test), "-funnel -etf");
}

static void a_cpu_prefers_its_own_sink(struct kunit *test)
{
	struct board b = make_board(test);
	struct fake *trbe = fake_device(test, CSPERF_TRBE, "trbe0");

	fake_add_all(test);
	fake_path(test, b.etm0, NULL);
	KUNIT_EXPECT_STREQ(test, fake_journal(test), "+trbe0 +etm0");
	expect_refusal(test, b.etm1, trbe, -ENXIO, "CPU 1 cannot reach sink trbe0");
}

/* A static replicator copies trace to everything behind it. */
static void devices_on_the_side_are_held(struct kunit *test)
{
	struct fake *etm0 = fake_tracer(test, 0), *etm1 = fake_tracer(test, 1);
	struct fake *fork = fake_static(test, CSPERF_REPLICATOR, "fork");
	struct fake *fork2 = fake_static(test, CSPERF_REPLICATOR, "fork2");
	struct fake *merge = fake_static(test, CSPERF_FUNNEL, "merge");
	struct fake *tpiu = fake_device(test, CSPERF_TPIU, "tpiu");
	struct fake *etr = fake_device(test, CSPERF_ETR, "etr");
	struct fake *etb = fake_device(test, CSPERF_ETB, "etb");

	fake_wire(test, etm0, 0, fork, 0);
	fake_wire(test, fork, 0, etr, 0);
	fake_wire(test, fork, 1, fork2, 0);
	fake_wire(test, fork2, 0, tpiu, 0);
	fake_wire(test, fork2, 1, merge, 0);
	fake_wire(test, etm1, 0, merge, 1);
	fake_wire(test, merge, 0, etb, 0);
	fake_add_all(test);

	fake_path(test, etm0, NULL);
	KUNIT_EXPECT_STREQ(test, fake_journal(test), "+etr +tpiu +etm0");
	expect_refusal(test, etm1, etb, -EBUSY, "etb is in use for sink etr");
}

static struct kunit_case path_cases[] = {
	KUNIT_CASE(sink_opens_first_and_closes_last),
	KUNIT_CASE(an_etf_can_be_the_sink),
	KUNIT_CASE(paths_share_devices),
	KUNIT_CASE(a_failed_open_unwinds),
	KUNIT_CASE(a_failure_spares_other_paths),
	KUNIT_CASE(no_memory_for_the_sink_unwinds),
	KUNIT_CASE(a_link_serves_one_sink),
	KUNIT_CASE(a_sink_must_be_in_reach),
	KUNIT_CASE(removal_stops_the_cpu_and_then_closes),
	KUNIT_CASE(sleep_closes_and_opens_again),
	KUNIT_CASE(a_wiped_link_is_set_up_again),
	KUNIT_CASE(links_are_closed_from_a_cpu_that_is_online),
	KUNIT_CASE(a_cpu_prefers_its_own_sink),
	KUNIT_CASE(devices_on_the_side_are_held),
	{ }
};

static struct kunit_suite path_suite = {
	.name = "csperf-path",
	.init = fake_machine_init,
	.test_cases = path_cases,
};

kunit_test_suite(path_suite);
