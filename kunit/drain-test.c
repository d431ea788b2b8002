// SPDX-License-Identifier: GPL-2.0-only
/* Draining a sink and publishing its trace, one behaviour at a time. */
#include "world.h"

#define SIZE		SZ_64K
#define LARGE		SZ_2M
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

static void stop(struct world *world, int cpu)
{
	guard(irqsave)();
	cpu_stop(&world->cpus[cpu]);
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
	struct world *world = world_make(test, kind, LARGE);

	run(world, 0, 100);
	stop(world, 0);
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
	struct world *world = world_make(test, CSPERF_ETR, LARGE);

	run(world, 0, 20);
	run(world, 1, 40);
	KUNIT_EXPECT_EQ(test, world->cpus[0].interrupts, 1);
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
	stop(world, 0);
	KUNIT_EXPECT_TRUE(test, traced);
	KUNIT_EXPECT_EQ(test, world->programs[1].deferred_at, 40);
	world_end(test, world);
	expect_got(test, world, 1, 47, 0);
}

static struct world *one_recording(struct kunit *test, enum csperf_kind kind)
{
	struct world *world = world_make(test, kind, LARGE);

	world_unite(world);
	run(world, 0, 10);
	run(world, 1, 20);
	return world;
}

static void one_recordings_cpus_share_a_direct_window(struct kunit *test)
{
	struct world *world = one_recording(test, CSPERF_ETR);

	run(world, 2, 30);
	stop(world, 1);
	stop(world, 2);
	KUNIT_EXPECT_EQ(test, world->sink->stats.drains + world->cpus[0].interrupts, 0);
	stop(world, 0);
	expect_got(test, world, 1, 20, 0);
	KUNIT_EXPECT_EQ(test, world->sink->stats.copied_bytes, 0);
	world_end(test, world);
}

/* So a switch, which holds the run queue's lock, seldom waits for another CPU. */
static void a_host_that_leaves_makes_the_others_pause_once(struct kunit *test)
{
	struct world *world = one_recording(test, CSPERF_ETR);

	world->sink->window->opened = ktime_get_mono_fast_ns();
	for (int i = 0; i < 10; i++) {
		stop(world, i % 2);
		run(world, i % 2, 10);
	}
	KUNIT_EXPECT_EQ(test, world->cpus[0].interrupts + world->cpus[1].interrupts, 1);
	world_end(test, world);
	expect_got(test, world, 0, 60, 0);
}

static void another_buffer_takes_over_from_a_half_full_one(struct kunit *test)
{
	struct world *world = one_recording(test, CSPERF_ETR);

	world->programs[0].reader_sleeps = true;
	for (int i = 0; i < 2; i++) {
		KUNIT_EXPECT_PTR_EQ(test, world->sink->window->owners[1].host,
				    &world->cpus[0].source.request);
		run(world, 0, SZ_1M / STEP_BYTES * 2 / 3);
		tick(world, 1);
	}
	KUNIT_EXPECT_PTR_EQ(test, world->sink->window->owners[1].host,
			    &world->cpus[1].source.request);
	world_end(test, world);
}

static void a_cpu_that_changes_owner_drains_its_id_first(struct kunit *test)
{
	struct world *world = one_recording(test, CSPERF_ETF);

	stop(world, 1);
	scoped_guard(irqsave)
		cpu_start(&world->cpus[1], &world->programs[THREAD]);
	run(world, 1, 5);
	world_end(test, world);
	expect_got(test, world, 1, 20, 0);
	expect_got(test, world, THREAD, 5, 0);
}

static void no_trace_waits_in_a_device_that_powers_down(struct kunit *test)
{
	struct world *world = one_recording(test, CSPERF_ETF);

	stop(world, 1);
	scoped_guard(irqsave)
		csperf_source_sleep(&world->cpus[1].source);
	run(world, 0, 0);
	expect_got(test, world, 1, 20, 0);

	fake_journal(test);
	world->cpus[1].tracer->open = false;
	run(world, 1, 10);
	KUNIT_EXPECT_STREQ(test, fake_journal(test), "+etm1");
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
	u64 drains;

	world_resize(test, world, &world->programs[0], PAGE_SIZE);
	run(world, 0, 0);
	run(world, 1, SZ_2K / STEP_BYTES);
	drains = world->sink->stats.drains;
	tick(world, 1);
	KUNIT_EXPECT_EQ(test, world->sink->stats.drains, drains);

	world->programs[0].reader_sleeps = true;
	while (world->programs[0].steps < PAGE_SIZE / STEP_BYTES * 2) {
		run(world, 0, 1000);
		tick(world, 1);
	}
	world_end(test, world);
	KUNIT_EXPECT_EQ(test, world->programs[0].gaps, BIT(CSPERF_GAP_FULL));
	expect_got(test, world, 1, SZ_2K / STEP_BYTES, 0);
}

/* Fills the buffer of a reader that sleeps, and then the sink to a third. */
static struct world *fill_up(struct kunit *test, enum csperf_kind kind)
{
	struct world *world = world_make(test, kind, SIZE);

	world->programs[0].reader_sleeps = true;
	do {
		run(world, 0, 50);
		tick(world, 0);
	} while (world->device->written < FAKE_SINK_SIZE / 3 && world->programs[0].steps < SIZE);
	KUNIT_ASSERT_EQ(test, world->programs[0].gaps, 0);
	KUNIT_ASSERT_LT(test, csperf_aux_room(&world->programs[0].buffer->aux),
			FAKE_SINK_SIZE * 2 / 5);

	return world;
}

static void wait_for_the_reader(struct kunit *test, enum csperf_kind kind)
{
	struct world *world = fill_up(test, kind);

	world->programs[0].reader_sleeps = false;
	tick(world, 0);
	expect_got(test, world, 0, world->programs[0].steps, 0);
	world_end(test, world);
}

static void staged_trace_waits_for_a_slow_reader(struct kunit *test)
{
	wait_for_the_reader(test, CSPERF_ETR);
}

static void so_does_raw_trace(struct kunit *test)
{
	wait_for_the_reader(test, CSPERF_TRBE);
}

static void but_not_for_one_that_sleeps_on(struct kunit *test)
{
	struct world *world = fill_up(test, CSPERF_ETR);

	run(world, 0, SINK_STEPS / 4);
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
		csperf_source_interrupt(&cpu->source);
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
	stop(world, 0);
	world->stopped = NULL;
	expect_got(test, world, 0, 20, 0);

	/* No later drain waits for it, and no direct window can get its trace. */
	world->sink->split_until = 0;
	csperf_deadline_us = UINT_MAX / NSEC_PER_USEC;
	run(world, 0, 20);
	run(world, 1, 5);
	stop(world, 0);
	csperf_deadline_us = 1;

	world->cpus[1].irqs_off = false;
	run(world, 1, 30);
	world_end(test, world);
}

static void a_late_cpu_loses_no_user_trace(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETR, LARGE);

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
	stop(world, 0);
	expect_got(test, world, THREAD, 20, 0);
	world_end(test, world);
}

static void a_host_publishes_before_the_next_drain(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETR, LARGE);

	world_unite(world);
	run(world, 0, 20);
	run(world, 1, 40);
	stop(world, 0);
	expect_got(test, world, 1, 40, 0);
	KUNIT_EXPECT_EQ(test, world->programs[0].overtakable, 0);
	world_end(test, world);
}

static void stop_with(struct kunit *test, int error, unsigned int kept)
{
	struct world *world = world_make(test, CSPERF_ETF, SIZE);

	run(world, 0, 0);
	run(world, 1, 30);
	run(world, 0, 30);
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

/* The next recording on a CPU has the same trace ID as the last. */
static void what_a_flush_left_behind_reaches_no_other_owner(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETR, LARGE);

	run(world, 0, 30);
	world->device->stop_error = -ETIMEDOUT;
	stop(world, 0);

	scoped_guard(irqsave)
		cpu_start(&world->cpus[0], &world->programs[THREAD]);
	KUNIT_EXPECT_FALSE(test, world->cpus[0].tracer->tracing);
	KUNIT_EXPECT_EQ(test, world->programs[THREAD].gaps, BIT(CSPERF_GAP_FAULT));

	world->device->stop_error = 0;
	world->device->node->faulted = false;
	world->device->leftover = "\x80\0\0\0\x1e";
	tick(world, 0);
	run(world, 0, 10);
	world_end(test, world);
	KUNIT_EXPECT_NULL(test, world->device->leftover);
	expect_got(test, world, 0, 30, BIT(CSPERF_GAP_FAULT));
	expect_got(test, world, THREAD, 10, BIT(CSPERF_GAP_FAULT));
}

static void a_stuck_sink_keeps_its_pages(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETR, LARGE);
	struct csperf_window window;
	struct page *page;
	int refs;

	run(world, 0, 30);
	window = world->device->window;
	page = vmalloc_to_page(window.data);
	refs = page_count(page);
	world->device->stop_error = -EBUSY;
	stop(world, 0);
	KUNIT_EXPECT_TRUE(test, csperf_aux_is_stuck(&world->programs[0].buffer->aux));
	KUNIT_ASSERT_GT(test, page_count(page), refs);
	for (size_t at = 0; at < window.size; at += PAGE_SIZE)
		put_page(vmalloc_to_page(window.data + at));
	/* A thread would go on with this on another sink. */
	KUNIT_EXPECT_GT(test, csperf_aux_room(&world->programs[0].buffer->aux), LARGE / 4);

	world->device->stop_error = 0;
	run(world, 0, 30);
	KUNIT_EXPECT_FALSE(test, csperf_aux_is_stuck(&world->programs[0].buffer->aux));
	world_end(test, world);
	expect_got(test, world, 0, 30, BIT(CSPERF_GAP_FAULT));
}

static void a_failed_start_is_tried_again(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETR, SIZE);

	world->device->start_error = -EIO;
	run(world, 0, 10);
	KUNIT_EXPECT_NE(test, world->cpus[0].source.armed, 0);
	world->device->start_error = 0;
	tick(world, 0);
	run(world, 0, 20);
	world_end(test, world);
	expect_got(test, world, 0, 20, BIT(CSPERF_GAP_FAULT));
}

static void a_staged_window_is_due_at_a_quarter(struct kunit *test)
{
	struct world *world = world_make(test, CSPERF_ETF, SIZE);

	run(world, 0, SINK_STEPS / 5);
	tick(world, 0);
	KUNIT_EXPECT_EQ(test, world->sink->stats.drains, 0);
	run(world, 0, SINK_STEPS / 16);
	tick(world, 0);
	KUNIT_EXPECT_EQ(test, world->sink->stats.drains, 1);
	world_end(test, world);
}

static struct kunit_case drain_cases[] = {
	KUNIT_CASE(an_etr_writes_into_the_buffer),
	KUNIT_CASE(so_does_a_cpus_own_sink),
	KUNIT_CASE(a_newcomer_never_writes_into_another_buffer),
	KUNIT_CASE(the_others_trace_during_the_split),
	KUNIT_CASE(one_recordings_cpus_share_a_direct_window),
	KUNIT_CASE(a_host_that_leaves_makes_the_others_pause_once),
	KUNIT_CASE(another_buffer_takes_over_from_a_half_full_one),
	KUNIT_CASE(a_cpu_that_changes_owner_drains_its_id_first),
	KUNIT_CASE(no_trace_waits_in_a_device_that_powers_down),
	KUNIT_CASE(an_overrun_is_a_gap_for_every_source),
	KUNIT_CASE(a_small_buffer_neither_slows_nor_harms_another),
	KUNIT_CASE(staged_trace_waits_for_a_slow_reader),
	KUNIT_CASE(so_does_raw_trace),
	KUNIT_CASE(but_not_for_one_that_sleeps_on),
	KUNIT_CASE(a_pause_during_the_start_is_not_lost),
	KUNIT_CASE(a_resume_does_not_wake_a_sleeping_tracer),
	KUNIT_CASE(a_late_cpu_loses_no_user_trace),
	KUNIT_CASE(a_late_cpu_has_a_gap_in_kernel_trace),
	KUNIT_CASE(a_thread_is_published_beside_a_late_cpu),
	KUNIT_CASE(a_host_publishes_before_the_next_drain),
	KUNIT_CASE(a_failed_stop_is_a_gap_for_every_source),
	KUNIT_CASE(a_slow_flush_keeps_its_trace),
	KUNIT_CASE(what_a_flush_left_behind_reaches_no_other_owner),
	KUNIT_CASE(a_stuck_sink_keeps_its_pages),
	KUNIT_CASE(a_failed_start_is_tried_again),
	KUNIT_CASE(a_staged_window_is_due_at_a_quarter),
	{ }
};

static struct kunit_suite drain_suite = {
	.name = "csperf-drain",
	.init = fake_machine_init,
	.test_cases = drain_cases,
};

kunit_test_suite(drain_suite);
