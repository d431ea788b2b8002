// SPDX-License-Identifier: GPL-2.0-only
/* Building the graph, and choosing a sink. */
#include "fake.h"

static const char *default_sink(struct kunit *test, struct fake *tracer)
{
	struct fake_machine *machine = test->priv;
	struct csperf_node *sink;

	guard(mutex)(&machine->graph.lock);
	sink = csperf_graph_default_sink(&machine->graph, tracer->node);
	return sink ? csperf_node_name(sink) : "none";
}

/* Appends a device to a chain, and returns it. */
static struct fake *then(struct kunit *test, struct fake *from, unsigned int out,
			 enum csperf_kind kind, const char *name)
{
	struct fake *to = fake_device(test, kind, name);

	fake_wire(test, from, out, to, 0);
	return to;
}

static void an_etr_beats_a_nearer_etf(struct kunit *test)
{
	struct fake *etm = fake_tracer(test, 0);
	struct fake *etf = then(test, etm, 0, CSPERF_ETF, "etf");
	struct fake *etr = then(test, etf, 0, CSPERF_ETR, "etr");

	fake_add_all(test);
	KUNIT_EXPECT_STREQ(test, default_sink(test, etm), "etr");
	fake_remove(test, etr);
	KUNIT_EXPECT_STREQ(test, default_sink(test, etm), "etf");
	fake_remove(test, etf);
	KUNIT_EXPECT_STREQ(test, default_sink(test, etm), "none");
	fake_add_all(test);
	KUNIT_EXPECT_STREQ(test, default_sink(test, etm), "etr");
}

static void expect_nearest(struct kunit *test, enum csperf_kind kind)
{
	struct fake *etm = fake_tracer(test, 0);
	struct fake *fork = then(test, etm, 0, CSPERF_REPLICATOR, "replicator");

	then(test, then(test, fork, 0, CSPERF_FUNNEL, "funnel"), 0, kind, "far");
	then(test, fork, 1, kind, "near");
	fake_add_all(test);
	KUNIT_EXPECT_STREQ(test, default_sink(test, etm), "near");
}

static void the_nearest_etr_wins(struct kunit *test)
{
	expect_nearest(test, CSPERF_ETR);
}

static void the_nearest_etb_wins(struct kunit *test)
{
	expect_nearest(test, CSPERF_ETB);
}

static void a_tpiu_is_no_sink(struct kunit *test)
{
	struct fake *etm = fake_tracer(test, 0);

	then(test, etm, 0, CSPERF_TPIU, "tpiu");
	fake_device(test, CSPERF_ETR, "unconnected");
	fake_add_all(test);
	KUNIT_EXPECT_STREQ(test, default_sink(test, etm), "none");
}

static void devices_come_in_any_order(struct kunit *test)
{
	struct fake *chain[3] = { fake_tracer(test, 0) };

	chain[1] = then(test, chain[0], 0, CSPERF_FUNNEL, "funnel");
	chain[2] = then(test, chain[1], 0, CSPERF_ETR, "etr");
	for (int order = 0; order < 6; order++) {
		int step = 1 + order / 3;

		for (int i = 0; i < 3; i++)
			KUNIT_ASSERT_EQ(test, fake_add(test, chain[(order + i * step) % 3]), 0);
		KUNIT_EXPECT_STREQ(test, default_sink(test, chain[0]), "etr");
		for (int i = 0; i < 3; i++)
			fake_remove(test, chain[i]);
	}
}

static void a_sink_is_found_by_its_id(struct kunit *test)
{
	struct fake *funnel = fake_device(test, CSPERF_FUNNEL, "funnel0");
	struct fake *etr = fake_device(test, CSPERF_ETR, "tmc_etr0");
	struct fake *other = fake_device(test, CSPERF_ETR, "tmc_etr1");
	struct fake_machine *machine = test->priv;
	struct csperf_graph *graph = &machine->graph;

	fake_add_all(test);
	guard(mutex)(&graph->lock);
	KUNIT_EXPECT_PTR_EQ(test, csperf_graph_sink(graph, csperf_node_sink_id(etr->node)),
			    etr->node);
	KUNIT_EXPECT_PTR_EQ(test, csperf_graph_sink(graph, csperf_node_sink_id(other->node)),
			    other->node);
	KUNIT_EXPECT_NULL(test, csperf_graph_sink(graph, csperf_node_sink_id(funnel->node)));
}

static void a_cycle_is_refused(struct kunit *test)
{
	struct fake *etm = fake_tracer(test, 0);
	struct fake *funnel = then(test, etm, 0, CSPERF_FUNNEL, "funnel");
	struct fake *fork = then(test, funnel, 0, CSPERF_REPLICATOR, "replicator");
	struct fake *back = then(test, fork, 0, CSPERF_FUNNEL, "back");
	struct fake *etr = then(test, fork, 1, CSPERF_ETR, "etr");

	fake_wire(test, back, 0, funnel, 1);
	KUNIT_ASSERT_EQ(test, fake_add(test, etm) ?: fake_add(test, funnel) ?:
			fake_add(test, fork) ?: fake_add(test, etr), 0);
	KUNIT_EXPECT_EQ(test, fake_add(test, back), -ELOOP);
	KUNIT_EXPECT_STREQ(test, default_sink(test, etm), "etr");
}

static void a_chain_has_a_limit(struct kunit *test)
{
	struct fake *last = fake_tracer(test, 0);

	for (int i = 0; i < CSPERF_MAX_HOPS; i++) {
		struct fake *next = then(test, last, 0, CSPERF_FUNNEL, "funnel");

		KUNIT_ASSERT_EQ(test, fake_add(test, last), 0);
		last = next;
	}
	KUNIT_EXPECT_EQ(test, fake_add(test, last), -E2BIG);
}

static void a_cpu_has_one_tracer(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, fake_add(test, fake_tracer(test, 1)), 0);
	KUNIT_EXPECT_EQ(test, fake_add(test, fake_tracer(test, 1)), -EEXIST);
}

static void a_port_number_is_used_once(struct kunit *test)
{
	struct fake *etm = fake_tracer(test, 0);
	struct fake *funnel = then(test, etm, 0, CSPERF_FUNNEL, "funnel");

	KUNIT_EXPECT_EQ(test, csperf_ports_add(&funnel->node->in, 0, etm, funnel), -EEXIST);
}

static struct kunit_case graph_cases[] = {
	KUNIT_CASE(an_etr_beats_a_nearer_etf),
	KUNIT_CASE(the_nearest_etr_wins),
	KUNIT_CASE(the_nearest_etb_wins),
	KUNIT_CASE(a_tpiu_is_no_sink),
	KUNIT_CASE(devices_come_in_any_order),
	KUNIT_CASE(a_sink_is_found_by_its_id),
	KUNIT_CASE(a_cycle_is_refused),
	KUNIT_CASE(a_chain_has_a_limit),
	KUNIT_CASE(a_cpu_has_one_tracer),
	KUNIT_CASE(a_port_number_is_used_once),
	{ }
};

static struct kunit_suite graph_suite = {
	.name = "csperf-graph",
	.init = fake_machine_init,
	.test_cases = graph_cases,
};

kunit_test_suite(graph_suite);
