// SPDX-License-Identifier: GPL-2.0-only
/* Trace ID pools. */
#include <linux/prandom.h>

#include "core/ids.h"
#include "stream.h"

#define NR_POOLS	16
#define NR_IDS		111

struct machine {
	struct csperf_ids ids;
	struct csperf_id_pool pools[NR_POOLS];
	struct csperf_id_table scope;
};

static int ids_init(struct kunit *test)
{
	struct machine *m = test_memory(test, sizeof(*m));

	csperf_ids_init(&m->ids);
	for (int i = 0; i < NR_POOLS; i++)
		csperf_id_pool_init(&m->pools[i], &m->ids);
	test->priv = m;
	return 0;
}

static int take(struct kunit *test, int pool, int cpu)
{
	struct machine *m = test->priv;

	return csperf_id_take(&m->pools[pool], cpu, NULL, NULL);
}

static void reserve(struct kunit *test, const char *list)
{
	DECLARE_BITMAP(reserved, CSPERF_ID_LIMIT);
	struct machine *m = test->priv;

	KUNIT_ASSERT_EQ(test, csperf_ids_parse(list, reserved), 0);
	csperf_ids_reserve(&m->ids, reserved);
}

static void expect_count(struct kunit *test, int pool, unsigned int in_use, unsigned int left)
{
	struct machine *m = test->priv;
	unsigned int used, free;

	csperf_id_pool_count(&m->pools[pool], &used, &free);
	KUNIT_EXPECT_EQ(test, used, in_use);
	KUNIT_EXPECT_EQ(test, free, left);
}

static void low_cpus_keep_legacy_ids(struct kunit *test)
{
	for (int cpu = 110; cpu >= 48; cpu--)
		KUNIT_ASSERT_GT(test, take(test, 0, cpu), 0);
	for (int cpu = 0; cpu < 48; cpu++)
		KUNIT_EXPECT_EQ(test, take(test, 0, cpu), 0x10 + 2 * cpu);
}

static void ids_are_counted(struct kunit *test)
{
	struct machine *m = test->priv;

	KUNIT_EXPECT_EQ(test, take(test, 0, 3), 0x16);
	KUNIT_EXPECT_EQ(test, take(test, 0, 3), 0x16);
	csperf_id_put(&m->pools[0], 0x16, NULL);
	expect_count(test, 0, 1, NR_IDS - 1);
	csperf_id_put(&m->pools[0], 0x16, NULL);
	expect_count(test, 0, 0, NR_IDS);
}

static const struct size {
	const char *name;
	int cpus, sinks;
} sizes[] = {
	{ "128 CPUs on 2 sinks", 128, 2 },
	{ "128 CPUs on 16 sinks", 128, 16 },
	{ "1024 CPUs on 10 sinks", 1024, 10 },
	{ "1024 CPUs on 16 sinks", 1024, 16 },
};

KUNIT_ARRAY_PARAM_DESC(size, sizes, name);

static void every_cpu_gets_an_id(struct kunit *test)
{
	DECLARE_BITMAP(taken[NR_POOLS], CSPERF_ID_LIMIT) = {};
	const struct size *size = test->param_value;

	for (int cpu = 0; cpu < size->cpus; cpu++) {
		int pool = cpu * size->sinks / size->cpus;
		int id = take(test, pool, cpu);

		KUNIT_ASSERT_TRUE_MSG(test, id >= 0x01 && id <= 0x6f, "CPU %d: %d", cpu, id);
		KUNIT_EXPECT_FALSE(test, __test_and_set_bit(id, taken[pool]));
	}
}

static void the_112th_cpu_of_a_sink_is_refused(struct kunit *test)
{
	struct machine *m = test->priv;

	for (int cpu = 0; cpu < NR_IDS; cpu++)
		KUNIT_ASSERT_GT(test, take(test, 0, cpu), 0);
	KUNIT_EXPECT_EQ(test, take(test, 0, NR_IDS), -ENOSPC);
	expect_count(test, 0, NR_IDS, 0);

	KUNIT_EXPECT_EQ(test, take(test, 0, 1), 0x12);
	KUNIT_EXPECT_GT(test, take(test, 1, NR_IDS), 0);
	csperf_id_put(&m->pools[0], 0x10, NULL);
	KUNIT_EXPECT_EQ(test, take(test, 0, NR_IDS), 0x10);
}

static void a_thread_has_unique_ids_while_there_are_enough(struct kunit *test)
{
	DECLARE_BITMAP(taken, CSPERF_ID_LIMIT) = {};
	struct machine *m = test->priv;
	bool ambiguous;

	for (int visit = 0; visit <= NR_IDS; visit++) {
		int cpu = visit * 37 % 1024;
		int id = csperf_id_take(&m->pools[cpu / 64], cpu, &m->scope, &ambiguous);

		KUNIT_ASSERT_GT(test, id, 0);
		KUNIT_EXPECT_EQ(test, ambiguous, visit == NR_IDS);
		KUNIT_EXPECT_EQ(test, __test_and_set_bit(id, taken), visit == NR_IDS);
	}
}

static void a_cpu_has_one_id_on_all_sinks(struct kunit *test)
{
	struct machine *m = test->priv;
	int first = take(test, 0, 60), second = take(test, 0, 61);

	csperf_id_put(&m->pools[0], first, NULL);
	KUNIT_EXPECT_EQ(test, take(test, 1, 61), second);
}

static void reserved_ids_are_not_given(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, take(test, 0, 1), 0x12);
	reserve(test, "1-0x6e");
	expect_count(test, 0, 1, 1);
	KUNIT_EXPECT_EQ(test, take(test, 0, 0), 0x6f);
	KUNIT_EXPECT_EQ(test, take(test, 0, 2), -ENOSPC);
	/* One that was in use stays with its CPU. */
	KUNIT_EXPECT_EQ(test, take(test, 0, 1), 0x12);
}

#define RANDOM_POOLS	3
#define RANDOM_CPUS	200

struct holding {
	int id, refs;
};

static void random_step(struct kunit *test, struct csperf_id_pool *pool, struct holding *held,
			int cpu, bool release)
{
	struct machine *m = test->priv;
	int id, users = 0;
	bool ambiguous;

	if (release) {
		for (; held[cpu].refs; held[cpu].refs--)
			csperf_id_put(pool, held[cpu].id, &m->scope);
		return;
	}

	id = csperf_id_take(pool, cpu, &m->scope, &ambiguous);
	for (int other = 0; other < RANDOM_CPUS; other++) {
		bool same_id = held[other].id == id, same_cpu = other == cpu;

		users += !!held[other].refs;
		if (held[other].refs && same_id != same_cpu)
			KUNIT_FAIL(test, "CPU %d got %d; CPU %d has %d", cpu, id, other,
				   held[other].id);
	}
	KUNIT_ASSERT_EQ(test, id < 0, users == NR_IDS && !held[cpu].refs);
	if (id > 0)
		held[cpu] = (struct holding) { id, held[cpu].refs + 1 };
}

static void random_sequences_neither_share_nor_leak(struct kunit *test)
{
	struct holding *held = test_memory(test, RANDOM_POOLS * RANDOM_CPUS * sizeof(*held));
	struct machine *m = test->priv;
	struct rnd_state random;

	for (int seed = 1; seed <= 4; seed++) {
		prandom_seed_state(&random, seed);
		/* The higher the seed, the fuller the pools. */
		for (int step = 0; step < 3000; step++) {
			int pool = prandom_u32_state(&random) % RANDOM_POOLS;
			int cpu = prandom_u32_state(&random) % RANDOM_CPUS;

			random_step(test, &m->pools[pool], held + pool * RANDOM_CPUS, cpu,
				    prandom_u32_state(&random) % (seed + 1) == 0);
		}
		for (int pool = 0; pool < RANDOM_POOLS; pool++) {
			for (int cpu = 0; cpu < RANDOM_CPUS; cpu++)
				random_step(test, &m->pools[pool], held + pool * RANDOM_CPUS, cpu,
					    true);
			expect_count(test, pool, 0, NR_IDS);
		}
		KUNIT_EXPECT_NULL(test, memchr_inv(m->scope.refs, 0, sizeof(m->scope.refs)));
	}
}

static const struct list {
	const char *text;
	int error;
	const char *ids;
} lists[] = {
	{ "", 0, "" },
	{ "1-15,0x20", 0, "1-15,32" },
	{ " 3 , 5 - 6 ", 0, "3,5-6" },
	{ "010,0X6F", 0, "10,111" },
	{ "0", -ERANGE },
	{ "1-112", -ERANGE },
	{ "7-3", -EINVAL },
	{ "1,", -EINVAL },
	{ "1-2-3", -EINVAL },
	{ "1 2", -EINVAL },
	{ "-1", -EINVAL },
	{ "4294967297", -EINVAL },
	{ "all", -EINVAL },
};

KUNIT_ARRAY_PARAM_DESC(list, lists, text);

static void lists_are_parsed(struct kunit *test)
{
	const struct list *list = test->param_value;
	DECLARE_BITMAP(ids, CSPERF_ID_LIMIT);
	char text[32];

	KUNIT_ASSERT_EQ(test, csperf_ids_parse(list->text, ids), list->error);
	if (list->error)
		return;
	snprintf(text, sizeof(text), "%*pbl", CSPERF_ID_LIMIT, ids);
	KUNIT_EXPECT_STREQ(test, text, list->ids);
}

static struct kunit_case ids_cases[] = {
	KUNIT_CASE(low_cpus_keep_legacy_ids),
	KUNIT_CASE(ids_are_counted),
	KUNIT_CASE_PARAM(every_cpu_gets_an_id, size_gen_params),
	KUNIT_CASE(the_112th_cpu_of_a_sink_is_refused),
	KUNIT_CASE(a_thread_has_unique_ids_while_there_are_enough),
	KUNIT_CASE(a_cpu_has_one_id_on_all_sinks),
	KUNIT_CASE(reserved_ids_are_not_given),
	KUNIT_CASE(random_sequences_neither_share_nor_leak),
	KUNIT_CASE_PARAM(lists_are_parsed, list_gen_params),
	{ }
};

static struct kunit_suite ids_suite = {
	.name = "csperf-ids",
	.init = ids_init,
	.test_cases = ids_cases,
};

kunit_test_suite(ids_suite);
