// SPDX-License-Identifier: GPL-2.0-only
/* What an event holds, on a machine whose CPUs 0 and 1 each have a sink. */
#include "fake.h"
#include "pmu/session.h"

struct board {
	struct fake *etm[2], *etr[2];
};

static struct board make_board(struct kunit *test)
{
	struct board b;

	for (int cpu = 0; cpu < 2; cpu++) {
		b.etm[cpu] = fake_tracer(test, cpu);
		b.etr[cpu] = fake_device(test, CSPERF_ETR, cpu ? "etr1" : "etr0");
		fake_wire(test, b.etm[cpu], 0, b.etr[cpu], 0);
	}
	fake_add_all(test);
	return b;
}

KUNIT_DEFINE_ACTION_WRAPPER(put_action, csperf_session_put, struct csperf_session *);

static struct csperf_session *try_open(struct kunit *test, int cpu, u32 sink_id, u32 features)
{
	struct csperf_config config = { .features = CSPERF_USER | features };
	struct fake_machine *machine = test->priv;
	struct csperf_session *session;

	session = csperf_session_open(&machine->graph, cpu, sink_id, &config, &machine->why);
	if (!IS_ERR(session))
		KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, put_action, session), 0);
	return session;
}

static struct csperf_session *open_on(struct kunit *test, int cpu, struct fake *sink)
{
	struct csperf_session *session;

	session = try_open(test, cpu, sink ? csperf_node_sink_id(sink->node) : 0, 0);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, session);
	return session;
}

static void expect_refused(struct kunit *test, struct csperf_session *session, int error,
			   const char *why)
{
	struct fake_machine *machine = test->priv;

	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(session), error);
	fake_expect_why(test, &machine->why, why);
}

static unsigned int ids_used(struct fake *sink)
{
	unsigned int used, free;

	csperf_id_pool_count(sink->node->pool, &used, &free);
	return used;
}

static void leave_ids(struct kunit *test, unsigned int count)
{
	DECLARE_BITMAP(reserved, CSPERF_ID_LIMIT) = {};
	struct fake_machine *machine = test->priv;

	bitmap_set(reserved, 0, CSPERF_ID_LIMIT - count);
	csperf_ids_reserve(&machine->graph.ids, reserved);
}

static void a_cpu_holds_its_own_path_and_id(struct kunit *test)
{
	struct board b = make_board(test);
	struct csperf_session *session = open_on(test, 1, NULL);

	KUNIT_EXPECT_EQ(test, csperf_session_cpu(session, 1)->id, 0x12);
	kunit_release_action(test, put_action, session);
	KUNIT_EXPECT_STREQ(test, fake_journal(test), "+etr1 +etm1 -etm1 -etr1");
	KUNIT_EXPECT_EQ(test, ids_used(b.etr[1]), 0);
}

static void a_thread_takes_ids_where_it_goes(struct kunit *test)
{
	struct board b = make_board(test);
	struct csperf_session *session = open_on(test, -1, NULL);

	KUNIT_EXPECT_EQ(test, csperf_session_ready(session, 1), CSPERF_GAP_NONE);
	KUNIT_EXPECT_EQ(test, csperf_session_ready(session, 1), CSPERF_GAP_NONE);
	KUNIT_EXPECT_EQ(test, ids_used(b.etr[0]), 0);
	KUNIT_EXPECT_EQ(test, ids_used(b.etr[1]), 1);
	kunit_release_action(test, put_action, session);
	KUNIT_EXPECT_EQ(test, ids_used(b.etr[1]), 0);
}

static void a_named_sink_out_of_reach(struct kunit *test)
{
	struct board b = make_board(test);
	struct csperf_session *session = open_on(test, -1, b.etr[1]);

	KUNIT_EXPECT_EQ(test, csperf_session_ready(session, 0), CSPERF_GAP_NO_PATH);
	KUNIT_EXPECT_EQ(test, csperf_session_ready(session, 1), CSPERF_GAP_NONE);
	expect_refused(test, try_open(test, 0, csperf_node_sink_id(b.etr[1]->node), 0), -ENXIO,
		       "CPU 0 cannot reach sink etr1");
	expect_refused(test, try_open(test, -1, 0x1234, 0), -ENXIO, "unknown sink 0x1234");
}

static void a_thread_needs_one_usable_cpu(struct kunit *test)
{
	struct board b = make_board(test);

	b.etr[1]->open_error = -EBUSY;
	kunit_release_action(test, put_action, open_on(test, -1, NULL));
	expect_refused(test, try_open(test, -1, csperf_node_sink_id(b.etr[1]->node), 0), -EBUSY,
		       "etr1 is claimed");
	fake_remove(test, b.etm[0]);
	expect_refused(test, try_open(test, -1, 0, 0), -ENODEV, "CPU 0 has no tracer");
}

static void a_thread_needs_its_options_on_every_cpu(struct kunit *test)
{
	struct board b = make_board(test);

	b.etm[0]->node->desc.features = CSPERF_RETSTACK;
	expect_refused(test, try_open(test, -1, 0, CSPERF_RETSTACK), -EOPNOTSUPP,
		       "CPU 1 lacks option retstack");
}

static void no_free_id(struct kunit *test)
{
	struct csperf_session *session;

	make_board(test);
	session = open_on(test, -1, NULL);
	leave_ids(test, 0);
	expect_refused(test, try_open(test, 0, 0, 0), -ENOSPC, "etr0 has no free trace ID");
	expect_refused(test, try_open(test, -1, 0, 0), -ENOSPC, "0 in use, 111 reserved");
	KUNIT_EXPECT_EQ(test, csperf_session_ready(session, 0), CSPERF_GAP_NO_ID);
	leave_ids(test, 1);
	KUNIT_EXPECT_EQ(test, csperf_session_ready(session, 0), CSPERF_GAP_NONE);
}

static void one_id_for_two_cpus_is_noticed(struct kunit *test)
{
	struct csperf_session *first, *second;

	make_board(test);
	leave_ids(test, 1);
	first = open_on(test, -1, NULL);
	second = open_on(test, -1, NULL);
	KUNIT_EXPECT_EQ(test, csperf_session_ready(first, 0), CSPERF_GAP_NONE);
	KUNIT_EXPECT_FALSE(test, first->recording->ambiguous);
	KUNIT_EXPECT_EQ(test, csperf_session_ready(second, 1), CSPERF_GAP_NONE);
	KUNIT_EXPECT_TRUE(test, first->recording->ambiguous);
}

static struct kunit_case session_cases[] = {
	KUNIT_CASE(a_cpu_holds_its_own_path_and_id),
	KUNIT_CASE(a_thread_takes_ids_where_it_goes),
	KUNIT_CASE(a_named_sink_out_of_reach),
	KUNIT_CASE(a_thread_needs_one_usable_cpu),
	KUNIT_CASE(a_thread_needs_its_options_on_every_cpu),
	KUNIT_CASE(no_free_id),
	KUNIT_CASE(one_id_for_two_cpus_is_noticed),
	{ }
};

static struct kunit_suite session_suite = {
	.name = "csperf-session",
	.init = fake_machine_init,
	.test_cases = session_cases,
};

kunit_test_suite(session_suite);
