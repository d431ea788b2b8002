// SPDX-License-Identifier: GPL-2.0-only
/* Draining a sink and publishing its trace, one behaviour at a time. */
#include "world.h"

#define SIZE		SZ_64K
#define THREAD		WORLD_CPUS
#define SINK_STEPS	(FAKE_SINK_SIZE / STEP_BYTES)

/* Starts the CPU's own program, and lets it take some steps. */
static void run(struct world *world, int cpu, unsigned int steps)
{
	guard(irqsave)();

	if (!world->cpus[cpu].runs)
		cpu_start(&world->cpus[cpu], &world->programs[cpu]);
	cpu_work(&world->cpus[cpu], steps);
}

static void stop(struct world *world, int cpu, bool linger)
{
	guard(irqsave)();
	cpu_stop(&world->cpus[cpu], linger);
}

static void tick(struct world *world, int cpu)
{
	guard(irqsave)();
	cpu_tick(&world->cpus[cpu]);
}

static void expect_got(struct kunit *test, struct world *world, int program, unsigned int steps,
		       unsigned long gaps)
{
	KUNIT_EXPECT_EQ(test, world->programs[program].received, steps);
	KUNIT_EXPECT_EQ(test, world->programs[program].gaps, gaps);
}

static void one_source_is_not_copied(struct kunit *test, enum csperf_kind kind)
{
	struct world *world = world_make(test, kind, SIZE);

	run(world, 0, 100);
	stop(world, 0, false);
	expect_got(test, world, 0, 100, 0);
	KUNIT_EXPECT_EQ(test, world->sink->stats.drains, 1);
	KUNIT_EXPECT_EQ(test, world->sink->stats.copied_bytes, 0);
	world_end(test, world);
}

static void an_etr_writes_into_the_buffer(struct kunit *test)
{
	one_source_is_not_copied(test, CSPERF_ETR);
}

static void so_does_a_cpus_own_sink(struct kunit *test)
{
	one_source_is_not_copied(test, CSPERF_TRBE);
}

static void a_newcomer_never_writes_into_another_buffer(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETR, SIZE);

	run(world, 0, 20);
	run(world, 1, 40);
	KUNIT_EXPECT_EQ(test, world->cpus[0].kicks, 1);
	run(world, 0, 30);
	world_end(test, world);
	expect_got(test, world, 0, 50, 0);
	expect_got(test, world, 1, 40, 0);
}

static void others_run(struct world *world)
{
	cpu_work(&world->cpus[1], 7);
	*(bool *)world->data = world->cpus[1].tracer->tracing && world->device->capturing;
}

static void the_others_trace_during_the_split(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETF, SIZE);
	bool traced = false;

	run(world, 0, 20);
	run(world, 1, 40);
	world->splitting = others_run;
	world->data = &traced;
	stop(world, 0, false);
	KUNIT_EXPECT_TRUE(test, traced);
	world_end(test, world);
	expect_got(test, world, 1, 47, 0);
}

static void lingering_asks_for_no_drain(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETF, SIZE);

	run(world, 1, 1);
	for (int i = 0; i < 3; i++) {
		run(world, 0, 10);
		stop(world, 0, true);
	}
	KUNIT_EXPECT_EQ(test, world->sink->stats.drains + world->cpus[1].kicks, 0);
	tick(world, 0);
	expect_got(test, world, 0, 30, 0);
	world_end(test, world);
}

static void taking_turns_is_not_sharing(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETR, SIZE);

	for (int i = 0; i < 6; i++) {
		run(world, i % 2, 10);
		stop(world, i % 2, true);
	}
	world_end(test, world);
	KUNIT_EXPECT_EQ(test, world->sink->stats.copied_bytes, 0);
}

static void nothing_lingers_over_a_power_down(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETR, SIZE);

	run(world, 0, 10);
	stop(world, 0, true);
	scoped_guard(irqsave)
		csperf_source_sleep(&world->cpus[0].source);
	expect_got(test, world, 0, 10, 0);

	fake_journal(test);
	world->cpus[0].tracer->open = false;
	run(world, 0, 10);
	KUNIT_EXPECT_STREQ(test, fake_journal(test), "+etm0");
	world_end(test, world);
}

static void an_overrun_is_a_gap_for_every_source(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETF, SIZE);

	run(world, 1, 0);
	run(world, 0, SINK_STEPS);
	run(world, 1, 10);
	world_end(test, world);
	KUNIT_EXPECT_EQ(test, world->programs[0].gaps, BIT(CSPERF_GAP_OVERRUN));
	expect_got(test, world, 1, 10, BIT(CSPERF_GAP_OVERRUN));
	KUNIT_EXPECT_EQ(test, atomic64_read(&world->sink->stats.losses), 2);
}

static void a_small_buffer_neither_slows_nor_harms_another(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETF, SIZE);
	size_t threshold;

	world_resize(test, world, &world->programs[0], PAGE_SIZE);
	run(world, 1, 10);
	threshold = world->sink->pace.threshold;
	stop(world, 1, false);

	run(world, 0, 0);
	run(world, 1, 10);
	KUNIT_EXPECT_EQ(test, world->sink->pace.threshold, threshold);
	run(world, 0, PAGE_SIZE / STEP_BYTES);
	world_end(test, world);
	KUNIT_EXPECT_EQ(test, world->programs[0].gaps, BIT(CSPERF_GAP_FULL));
	expect_got(test, world, 1, 20, 0);
}

/* Fills the buffer of a reader that sleeps, in steps that overrun no window. */
static struct world *fill_up(struct kunit *test, enum csperf_kind kind, unsigned int spilt)
{
	struct world *world = world_make(test, kind, SIZE);

	run(world, 0, 0);
	world->programs[0].reader_sleeps = true;
	while (!world->sink->next->spill && world->programs[0].steps < SIZE) {
		run(world, 0, 200);
		tick(world, 0);
	}
	KUNIT_ASSERT_TRUE(test, world->sink->next->spill);
	run(world, 0, spilt);

	return world;
}

static void wait_for_the_reader(struct kunit *test, enum csperf_kind kind)
{
	struct world *world = fill_up(test, kind, SINK_STEPS * 3 / 4);

	world->programs[0].reader_sleeps = false;
	world_end(test, world);
	expect_got(test, world, 0, world->programs[0].steps, 0);
}

static void a_spill_waits_for_a_slow_reader(struct kunit *test)
{
	wait_for_the_reader(test, CSPERF_ETR);
}

static void so_does_one_of_raw_trace(struct kunit *test)
{
	wait_for_the_reader(test, CSPERF_TRBE);
}

static void and_ends_when_there_is_room(struct kunit *test)
{
	struct world *world = fill_up(test, CSPERF_ETR, SINK_STEPS * 3 / 8);
	u64 drains = world->sink->stats.drains;

	tick(world, 0);
	KUNIT_EXPECT_EQ(test, world->sink->stats.drains, drains);
	world->programs[0].reader_sleeps = false;
	tick(world, 0);
	KUNIT_EXPECT_TRUE(test, world->sink->next->direct);
	expect_got(test, world, 0, world->programs[0].steps, 0);
	world_end(test, world);
}

static void but_not_for_one_that_sleeps_on(struct kunit *test)
{
	struct world *world = fill_up(test, CSPERF_ETR, SINK_STEPS * 3 / 4);

	tick(world, 0);
	KUNIT_EXPECT_EQ(test, world->programs[0].gaps, BIT(CSPERF_GAP_FULL));
	KUNIT_EXPECT_FALSE(test, world->cpus[0].tracer->tracing);
	world_end(test, world);
}

static void pause_from_an_nmi(void)
{
	csperf_source_pause(&this_world()->cpus[0].source, true);
}

static void a_pause_during_the_start_is_not_lost(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETR, SIZE);

	world->cpus[0].tracer->switching = pause_from_an_nmi;
	run(world, 0, 0);
	KUNIT_EXPECT_FALSE(test, world->cpus[0].tracer->tracing);
	world_end(test, world);
}

static void a_resume_does_not_wake_a_sleeping_tracer(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETR, SIZE);
	struct cpu_sim *cpu = world->cpus;

	run(world, 0, 0);
	scoped_guard(irqsave) {
		csperf_source_sleep(&cpu->source);
		csperf_source_pause(&cpu->source, true);
		csperf_source_pause(&cpu->source, false);
		KUNIT_EXPECT_FALSE(test, cpu->tracer->tracing);
		csperf_source_resume(&cpu->source);
		KUNIT_EXPECT_TRUE(test, cpu->tracer->tracing);
	}
	world_end(test, world);
}

static void late_cpu_works(struct world *world)
{
	cpu_work(&world->cpus[1], 5);
}

static void be_late(struct kunit *test, struct world *world)
{
	run(world, 0, 20);
	run(world, 1, 40);
	world->cpus[1].irqs_off = true;
	world->stopped = late_cpu_works;
	stop(world, 0, false);
	world->stopped = NULL;
	expect_got(test, world, 0, 20, 0);

	/* No later drain waits for it, and no direct window can get its trace. */
	world->sink->shared_until = get_jiffies_64();
	csperf_deadline_us = UINT_MAX / NSEC_PER_USEC;
	run(world, 0, 20);
	run(world, 1, 5);
	stop(world, 0, false);
	csperf_deadline_us = 1;

	world->cpus[1].irqs_off = false;
	run(world, 1, 30);
	world_end(test, world);
}

static void a_late_cpu_loses_no_user_trace(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETR, SIZE);

	be_late(test, world);
	expect_got(test, world, 1, 70, 0);
}

static void a_late_cpu_has_a_gap_in_kernel_trace(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETR, SIZE);

	world->programs[1].config.features = CSPERF_KERNEL;
	be_late(test, world);
	KUNIT_EXPECT_EQ(test, world->programs[1].gaps, BIT(CSPERF_GAP_BUSY));
}

static void a_thread_is_published_beside_a_late_cpu(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETR, SIZE);

	run(world, 1, 10);
	world->cpus[1].irqs_off = true;
	scoped_guard(irqsave)
		cpu_start(&world->cpus[0], &world->programs[THREAD]);
	run(world, 0, 20);
	stop(world, 0, false);
	expect_got(test, world, THREAD, 20, 0);
	world_end(test, world);
}

static void stop_with(struct kunit *test, int error, unsigned int kept)
{
	struct world *world = world_make(test, CSPERF_ETF, SIZE);

	run(world, 0, 30);
	run(world, 1, 30);
	world->device->stop_error = error;
	world_end(test, world);
	expect_got(test, world, 0, kept, BIT(CSPERF_GAP_FAULT));
	expect_got(test, world, 1, kept, BIT(CSPERF_GAP_FAULT));
}

static void a_failed_stop_is_a_gap_for_every_source(struct kunit *test)
{
	stop_with(test, -EIO, 0);
}

static void a_slow_flush_keeps_its_trace(struct kunit *test)
{
	stop_with(test, -ETIMEDOUT, 30);
}

static void a_stuck_sink_keeps_its_pages(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETR, SIZE);
	struct csperf_window window;
	struct page *page;
	int refs;

	run(world, 0, 30);
	window = world->device->window;
	page = vmalloc_to_page(window.data);
	refs = page_count(page);
	world->device->stop_error = -EBUSY;
	stop(world, 0, false);
	KUNIT_EXPECT_TRUE(test, csperf_aux_is_fenced(&world->programs[0].buffer->aux));
	KUNIT_ASSERT_GT(test, page_count(page), refs);
	for (size_t at = 0; at < window.size; at += PAGE_SIZE)
		put_page(vmalloc_to_page(window.data + at));

	world->device->stop_error = 0;
	run(world, 0, 30);
	KUNIT_EXPECT_FALSE(test, csperf_aux_is_fenced(&world->programs[0].buffer->aux));
	world_end(test, world);
	expect_got(test, world, 0, 30, BIT(CSPERF_GAP_FAULT));
}

static void a_failed_start_is_tried_again(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETR, SIZE);

	world->device->start_error = -EIO;
	run(world, 0, 10);
	KUNIT_EXPECT_EQ(test, world->cpus[0].delay, NSEC_PER_MSEC);
	world->device->start_error = 0;
	tick(world, 0);
	run(world, 0, 20);
	world_end(test, world);
	expect_got(test, world, 0, 20, BIT(CSPERF_GAP_FAULT));
}

static void a_drain_is_due_from_the_threshold(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETF, SIZE);

	run(world, 0, 0);
	run(world, 0, world->sink->pace.threshold / STEP_BYTES * 7 / 8);
	tick(world, 0);
	KUNIT_EXPECT_EQ(test, world->sink->stats.drains, 0);
	run(world, 0, world->sink->pace.threshold / STEP_BYTES / 8);
	tick(world, 0);
	KUNIT_EXPECT_EQ(test, world->sink->stats.drains, 1);
	world_end(test, world);
}

static void short_runs_slow_the_timer_down(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETF, SIZE);

	for (int i = 0; i < 64; i++) {
		run(world, 0, 0);
		world->sink->pace.when = 0;
		stop(world, 0, false);
	}
	KUNIT_EXPECT_GT(test, world->sink->pace.interval, CSPERF_PACE_MIN_NS);
	world_end(test, world);
}

static struct kunit_case drain_cases[] = {
	KUNIT_CASE(an_etr_writes_into_the_buffer),
	KUNIT_CASE(so_does_a_cpus_own_sink),
	KUNIT_CASE(a_newcomer_never_writes_into_another_buffer),
	KUNIT_CASE(the_others_trace_during_the_split),
	KUNIT_CASE(lingering_asks_for_no_drain),
	KUNIT_CASE(taking_turns_is_not_sharing),
	KUNIT_CASE(nothing_lingers_over_a_power_down),
	KUNIT_CASE(an_overrun_is_a_gap_for_every_source),
	KUNIT_CASE(a_small_buffer_neither_slows_nor_harms_another),
	KUNIT_CASE(a_spill_waits_for_a_slow_reader),
	KUNIT_CASE(so_does_one_of_raw_trace),
	KUNIT_CASE(and_ends_when_there_is_room),
	KUNIT_CASE(but_not_for_one_that_sleeps_on),
	KUNIT_CASE(a_pause_during_the_start_is_not_lost),
	KUNIT_CASE(a_resume_does_not_wake_a_sleeping_tracer),
	KUNIT_CASE(a_late_cpu_loses_no_user_trace),
	KUNIT_CASE(a_late_cpu_has_a_gap_in_kernel_trace),
	KUNIT_CASE(a_thread_is_published_beside_a_late_cpu),
	KUNIT_CASE(a_failed_stop_is_a_gap_for_every_source),
	KUNIT_CASE(a_slow_flush_keeps_its_trace),
	KUNIT_CASE(a_stuck_sink_keeps_its_pages),
	KUNIT_CASE(a_failed_start_is_tried_again),
	KUNIT_CASE(a_drain_is_due_from_the_threshold),
	KUNIT_CASE(short_runs_slow_the_timer_down),
	{ }
};

static struct kunit_suite drain_suite = {
	.name = "csperf-drain",
	.init = fake_machine_init,
	.test_cases = drain_cases,
};

kunit_test_suite(drain_suite);
