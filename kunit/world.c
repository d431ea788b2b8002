// SPDX-License-Identifier: GPL-2.0-only
/* See world.h. A step is a byte with its top bit set and the program, then 4 x 7 bits of number. */
#include <kunit/test-bug.h>

#include "world.h"

#define STEP_MARK	0x80
#define LARGEST_BUFFER	SZ_2M

static struct cpu_sim *cpu_of(struct csperf_source *source)
{
	return container_of(source, struct cpu_sim, source);
}

static u8 cpu_id(const struct cpu_sim *cpu)
{
	return 0x10 + (cpu - cpu->world->cpus);
}

static void require(struct world *world, bool condition, const char *problem)
{
	if (!condition && !world->problem)
		world->problem = problem;
}

/* A step that is cut counts as missing. */
static void read_steps(struct world *world, struct program *reader, const u8 *bytes, size_t size)
{
	for (size_t at = 0; at + STEP_BYTES <= size; at++) {
		struct program *program = &world->programs[bytes[at] % STEP_MARK % WORLD_PROGRAMS];
		u32 number = 0, marks = 0;

		for (int i = 1; i < STEP_BYTES; i++) {
			number = number << 7 | bytes[at + i];
			marks |= bytes[at + i] & STEP_MARK;
		}
		if (!(bytes[at] & STEP_MARK) || marks)
			continue;

		require(world, program->owner == reader->owner, "a buffer has another's trace");
		require(world, number >= program->next, "a step came twice or out of order");
		require(world, number == program->next || program->in_gap,
			"steps are missing with no gap");
		program->next = number + 1;
		program->received++;
		program->in_gap = false;
	}
}

static void read_record(struct world *world, struct program *reader, size_t size)
{
	struct csperf_aux *aux = &reader->buffer->aux;
	u8 *trace = world->bytes + LARGEST_BUFFER;

	for (size_t at = 0; at < size; at++)
		trace[at] = *(u8 *)csperf_aux_at(aux, reader->buffer->head - size + at);
	if (aux->raw)
		read_steps(world, reader, trace, size);
	for (int i = 0; i < WORLD_CPUS && !aux->raw; i++)
		read_steps(world, reader, world->bytes,
			   stream_extract(trace, size, cpu_id(&world->cpus[i]), world->bytes));
}

/* A reader takes a record's time, or its deferral's, for the end of its trace, less any lag. */
static void check_time(struct world *world, struct program *reader,
		       const struct csperf_record *record)
{
	if (record->deferred && !record->size)
		reader->deferred_at = reader->steps;
	/* A buffer that is not shared may have no times. */
	if (record->ended && (reader->owner & CSPERF_OWNER_SHARED))
		return;
	if (record->size && !reader->gaps && !reader->buffer->aux.nr_gaps)
		require(world,
			reader->next == (record->deferred ? reader->deferred_at : reader->steps),
			"a record's trace did not end at its time");
}

/* A gap in a buffer is one for every program of its owner. */
static void client_publish(const struct csperf_request *request, bool last)
{
	struct program *reader = (struct program *)request->event;
	struct world *world = this_world();
	struct csperf_record record;
	bool more;

	require(world, reader->on, "trace is published by a task that is not traced");
	do {
		if (!reader->reader_sleeps)
			reader->buffer->tail = reader->buffer->head;
		more = test_pop(reader->buffer, &record);
		read_record(world, reader, record.size);
		check_time(world, reader, &record);
		reader->overtakable += record.size && !raw_spin_is_locked(&world->sink->drain_lock);
		for (int i = 0; i < WORLD_PROGRAMS && record.gap; i++) {
			if (world->programs[i].owner != reader->owner)
				continue;
			world->programs[i].in_gap = true;
			world->programs[i].gaps |= BIT(record.gap);
		}
	} while (more);
}

static bool client_announce(const struct csperf_request *request)
{
	return true;
}

void csperf_cpu_arm(struct csperf_source *source, u64 when)
{
	source->armed = when;
}

/* The interrupt turns the tracer off at once. The rest of it waits for the sink's lock. */
void csperf_cpu_interrupt(struct csperf_source *source)
{
	struct cpu_sim *cpu = cpu_of(source);

	cpu->pending = true;
	cpu->interrupts++;
	if (!cpu->irqs_off)
		world_halt(source);
}

static const struct csperf_source_client client = { client_publish, client_announce };

/* Lets those that have paused for a drain resume. */
static void world_resume(struct world *world)
{
	for (struct cpu_sim *cpu = world->cpus; cpu < world->cpus + WORLD_CPUS; cpu++)
		if (cpu->pending && !cpu->irqs_off)
			cpu_interrupt(cpu);
}

void cpu_interrupt(struct cpu_sim *cpu)
{
	cpu->irqs_off = false;
	if (!cpu->pending)
		return;
	cpu->pending = false;
	csperf_source_interrupt(&cpu->source);
	world_resume(cpu->world);
}

void cpu_tick(struct cpu_sim *cpu)
{
	struct csperf_sink *sink = cpu->world->sink;

	/* The real time that has passed must decide nothing. */
	sink->next_look = !!sink->next_look;
	sink->window->opened = ktime_get_mono_fast_ns();
	csperf_source_tick(&cpu->source, csperf_sink_is_raw(sink) &&
			   cpu->world->device->written >= sink->window->hw.due);
	world_resume(cpu->world);
}

void cpu_start(struct cpu_sim *cpu, struct program *program)
{
	struct csperf_request request = {
		.event = (struct perf_event *)program,
		.aux = &program->buffer->aux,
		.dma = program->dma.dev ? &program->dma : NULL,
		.path = cpu->path,
		.owner = program->owner,
		.id = cpu_id(cpu),
		.kernel = program->config.features & CSPERF_KERNEL,
	};

	cpu->runs = program;
	program->on = cpu;
	csperf_source_start(&cpu->source, &request, &program->config);
	world_resume(cpu->world);
}

void cpu_stop(struct cpu_sim *cpu)
{
	csperf_source_stop(&cpu->source, false, CSPERF_GAP_NONE);
	cpu->runs->on = NULL;
	cpu->runs = NULL;
	world_resume(cpu->world);
}

/* With interrupts off only the kernel runs, and otherwise a pending one comes first. */
void cpu_work(struct cpu_sim *cpu, unsigned int steps)
{
	struct program *program = cpu->runs;
	struct world *world = cpu->world;

	if (!cpu->irqs_off)
		cpu_interrupt(cpu);
	else if (!(program->config.features & CSPERF_KERNEL))
		return;

	while (steps--) {
		u32 n = program->steps++;
		u8 step[STEP_BYTES] = {
			STEP_MARK | (program - world->programs),
			n >> 21 & 0x7f, n >> 14 & 0x7f, n >> 7 & 0x7f, n & 0x7f
		};

		if (cpu->tracer->tracing)
			fake_receive(world->device, cpu->tracer->id, step, sizeof(step));
	}
}

struct world *this_world(void)
{
	return ((struct fake_machine *)kunit_get_current_test()->priv)->world;
}

void world_deliver(struct csperf_sink *sink, struct csperf_sink_window *window, int status)
{
	struct world *world = this_world();

	if (world->splitting && window->split)
		world->splitting(world);
	csperf_window_deliver(sink, window, status);
}

static void sink_stopped(void)
{
	struct world *world = this_world();

	if (world->stopped)
		world->stopped(world);
}

static void world_exit(void *data)
{
	csperf_sink_unmap_all(((struct world *)data)->sink);
}

void world_resize(struct kunit *test, struct world *world, struct program *program, size_t size)
{
	KUNIT_ASSERT_LE(test, size, LARGEST_BUFFER);
	csperf_dma_unmap(&program->dma);
	program->buffer = test_buffer(test, size, false);
	program->buffer->aux.raw = world->device->node->desc.kind == CSPERF_TRBE &&
				   program == world->programs;
	if (world->device->node->desc.kind == CSPERF_ETR)
		csperf_dma_map(&program->dma, world->device->hw.dev, &program->buffer->aux,
			       &world->sink->maps);
}

void world_unite(struct world *world)
{
	for (int i = 0; i < WORLD_CPUS; i++)
		world->programs[i].owner = world->programs[0].owner | CSPERF_OWNER_SHARED;
}

struct world *world_make(struct kunit *test, enum csperf_kind kind, size_t buffer_size)
{
	struct world *world = test_memory(test, sizeof(*world));
	struct fake *funnel = fake_device(test, CSPERF_FUNNEL, "funnel");

	((struct fake_machine *)test->priv)->world = world;
	world->bytes = test_memory(test, 2 * LARGEST_BUFFER);
	world->device = fake_device(test, kind, "sink");
	world->device->stopped = sink_stopped;
	world->sink = world->device->node->sink;
	world->nr_cpus = kind == CSPERF_TRBE ? 1 : WORLD_CPUS;
	if (kind != CSPERF_TRBE)
		fake_wire(test, funnel, 0, world->device, 0);
	for (int i = 0; i < WORLD_CPUS; i++) {
		struct cpu_sim *cpu = &world->cpus[i];

		cpu->world = world;
		cpu->tracer = fake_tracer(test, i);
		cpu->source.client = &client;
		fake_wire(test, cpu->tracer, 0, funnel, i);
	}
	fake_add_all(test);

	for (int i = 0; i < world->nr_cpus; i++) {
		world->cpus[i].path = fake_path(test, world->cpus[i].tracer, NULL);
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, world->cpus[i].path);
	}
	for (int i = 0; i < WORLD_PROGRAMS; i++) {
		world->programs[i].config.features = CSPERF_USER;
		world->programs[i].owner = (1 + i) << 1;
		world_resize(test, world, &world->programs[i],
			     i < WORLD_CPUS ? buffer_size : SZ_64K);
	}
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, world_exit, world), 0);

	return world;
}

void world_end(struct kunit *test, struct world *world)
{
	world->stopped = NULL;
	world->splitting = NULL;
	scoped_guard(irqsave) {
		for (struct cpu_sim *cpu = world->cpus; cpu < world->cpus + WORLD_CPUS; cpu++) {
			cpu_interrupt(cpu);
			if (cpu->runs)
				cpu_stop(cpu);
		}
	}

	for (struct program *p = world->programs; p < world->programs + WORLD_PROGRAMS; p++) {
		require(world, p->next == p->steps || p->in_gap,
			"the last steps are missing with no gap");
		require(world, !csperf_aux_has_trace(&p->buffer->aux) && !p->buffer->aux.nr_gaps,
			"trace is left unpublished");
	}
	KUNIT_EXPECT_STREQ(test, world->problem ?: "", "");
	KUNIT_EXPECT_FALSE(test, world->device->capturing);
}
