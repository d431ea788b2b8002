// SPDX-License-Identifier: GPL-2.0-only
/*
 * Seeded random interleavings of starts, stops, drains and late CPUs. In a harsh
 * world buffers also fill, windows overrun and devices fail; in a kind one there
 * must be no gap at all.
 */
#include <linux/prandom.h>

#include "world.h"

#define MOVES	4000

struct shuffle_case {
	const char *name;
	enum csperf_kind sink;
	bool harsh;
	bool united;
	u64 seed;
};

struct shuffle {
	struct rnd_state random;
	bool harsh;
	struct cpu_sim *moving;
	unsigned int late, overlapped, flooded;
};

static u32 pick(struct world *world, u32 count)
{
	return prandom_u32_state(&((struct shuffle *)world->data)->random) % count;
}

/* What a late CPU sends now is thrown away. */
static void while_stopped(struct world *world)
{
	struct shuffle *shuffle = world->data;

	for (struct cpu_sim *cpu = world->cpus; cpu < world->cpus + WORLD_CPUS; cpu++) {
		if (cpu == shuffle->moving || !cpu->tracer->tracing)
			continue;
		shuffle->late++;
		cpu_work(cpu, pick(world, 4));
	}
}

/* A CPU that cannot simply join would wait for the split, and one thread cannot play that. */
static void while_splitting(struct world *world)
{
	struct shuffle *shuffle = world->data;

	for (struct cpu_sim *cpu = world->cpus; cpu < world->cpus + WORLD_CPUS; cpu++) {
		struct csperf_aux *aux = cpu->source.request.aux;

		if (cpu == shuffle->moving || !cpu->runs || pick(world, 2) ||
		    !world->sink->on || cpu->source.failed || hlist_unhashed(&cpu->source.link) ||
		    csperf_aux_room(aux) < aux->size / 2)
			continue;
		if (!cpu->irqs_off && cpu->pending) {
			cpu->pending = false;
			csperf_source_interrupt(&cpu->source);
		}
		cpu_work(cpu, pick(world, 50));
		shuffle->overlapped += cpu->tracer->tracing;
	}
}

static void switch_task(struct world *world, struct cpu_sim *cpu)
{
	struct program *own = &world->programs[cpu - world->cpus];
	struct program *thread = &world->programs[WORLD_CPUS + pick(world, 2)];

	if (cpu->runs)
		cpu_stop(cpu);
	else
		cpu_start(cpu, thread->on || pick(world, 2) ? own : thread);
}

static void misbehave(struct world *world, struct cpu_sim *cpu)
{
	static const int stop_errors[16] = { -EIO, -ETIMEDOUT };
	struct program *program = &world->programs[pick(world, WORLD_PROGRAMS)];
	struct shuffle *shuffle = world->data;

	world->device->start_error = pick(world, 16) ? 0 : -EIO;
	world->device->stop_error = stop_errors[pick(world, ARRAY_SIZE(stop_errors))];
	cpu->tracer->start_error = pick(world, 16) ? 0 : -EIO;
	program->reader_sleeps = !pick(world, 2);
	if (!cpu->runs || pick(world, 3))
		return;

	/* Enough to overrun a window, or to fill the buffer of a reader that sleeps. */
	cpu->runs->reader_sleeps = !pick(world, 2);
	for (u32 rounds = 1 + pick(world, 12), most = pick(world, 2) ? SZ_16K : SZ_2K; rounds--;) {
		unsigned int before = cpu->runs->steps;

		cpu_work(cpu, pick(world, most));
		shuffle->flooded += cpu->runs->steps - before;
		if (most == SZ_16K || cpu->irqs_off)
			break;
		cpu_tick(cpu);
	}
}

static void move(struct world *world, struct shuffle *shuffle)
{
	struct cpu_sim *cpu = &world->cpus[pick(world, world->nr_cpus)];
	u32 what = pick(world, 20);

	guard(irqsave)();

	shuffle->moving = cpu;
	world->sink->staged_until = pick(world, 4) ? 0 : U64_MAX;
	world->sink->split_until = pick(world, 4) || world->nr_cpus == 1 ? 0 : U64_MAX;
	world->device->node->faulted = false;
	if (what < 5) {
		switch_task(world, cpu);
	} else if (what < 11 && cpu->runs) {
		cpu_work(cpu, pick(world, 120));
		/* In a kind world no timer is late. */
		if (!shuffle->harsh && !cpu->irqs_off)
			cpu_tick(cpu);
	} else if (what < 13 && !cpu->irqs_off) {
		cpu_tick(cpu);
	} else if (what < 15) {
		cpu_interrupt(cpu);
	} else if (what < 16) {
		cpu->irqs_off = cpu->irqs_off || !cpu->pending;
	} else if (what < 17 && !cpu->irqs_off) {
		csperf_source_flush(&cpu->source, NULL);
	} else if (what < 18 && !cpu->runs) {
		csperf_source_sleep(&cpu->source);
	} else if (what == 19 && shuffle->harsh) {
		misbehave(world, cpu);
	}
	for (int i = 0; i < WORLD_CPUS; i++)
		if (!world->cpus[i].irqs_off)
			cpu_interrupt(&world->cpus[i]);
}

static void each_step_arrives_once_or_lies_in_a_gap(struct kunit *test)
{
	const struct shuffle_case *param = test->param_value;
	struct world *world = world_make(test, param->sink, param->harsh ? SZ_64K : SZ_2M);
	struct shuffle shuffle = { .harsh = param->harsh };
	unsigned int steps = 0, received = 0;
	unsigned long gaps = 0;

	prandom_seed_state(&shuffle.random, param->seed);
	if (param->united)
		world_unite(world);
	world->data = &shuffle;
	world->stopped = while_stopped;
	world->splitting = while_splitting;
	if (param->harsh) {
		world->programs[1].config.features |= CSPERF_KERNEL;
		world->programs[WORLD_CPUS].config.features |= CSPERF_KERNEL;
		world_resize(test, world, &world->programs[WORLD_CPUS + 1], PAGE_SIZE);
	}

	for (int i = 0; i < MOVES && !world->problem; i++) {
		move(world, &shuffle);
		cond_resched();
	}
	world_end(test, world);

	for (struct program *p = world->programs; p < world->programs + WORLD_PROGRAMS; p++) {
		steps += p->steps;
		received += p->received;
		gaps |= p->gaps;
	}
	KUNIT_EXPECT_GT(test, received, param->harsh ? (steps - shuffle.flooded) / 4 : steps - 1);
	if (param->sink == CSPERF_TRBE) {
		KUNIT_EXPECT_EQ(test, !!gaps, param->harsh);
		return;
	}
	KUNIT_EXPECT_EQ(test, gaps, !param->harsh ? 0 :
			BIT(CSPERF_GAP_FULL) | BIT(CSPERF_GAP_OVERRUN) | BIT(CSPERF_GAP_FAULT) |
			BIT(CSPERF_GAP_BUSY));
	KUNIT_EXPECT_TRUE(test, shuffle.late && shuffle.overlapped);
}

static const struct shuffle_case shuffles[] = {
	{ "ETR, kind", CSPERF_ETR, false, false, 1 },
	{ "ETR, kind, one recording", CSPERF_ETR, false, true, 2 },
	{ "ETR, harsh", CSPERF_ETR, true, false, 3 },
	{ "ETR, harsh, again", CSPERF_ETR, true, false, 4 },
	{ "ETR, harsh, one recording", CSPERF_ETR, true, true, 5 },
	{ "ETF, kind, one recording", CSPERF_ETF, false, true, 6 },
	{ "ETF, harsh", CSPERF_ETF, true, false, 7 },
	{ "TRBE, kind", CSPERF_TRBE, false, false, 8 },
	{ "TRBE, harsh", CSPERF_TRBE, true, false, 9 },
};

KUNIT_ARRAY_PARAM_DESC(shuffle, shuffles, name);

static struct kunit_case shuffle_cases[] = {
	KUNIT_CASE_PARAM_ATTR(each_step_arrives_once_or_lies_in_a_gap, shuffle_gen_params,
			      { .speed = KUNIT_SPEED_SLOW }),
	{ }
};

static struct kunit_suite shuffle_suite = {
	.name = "csperf-shuffle",
	.init = fake_machine_init,
	.test_cases = shuffle_cases,
};

kunit_test_suite(shuffle_suite);
