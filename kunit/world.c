// SPDX-License-Identifier: GPL-2.0-only
/* See world.h. A step is a byte with its top bit set and the program, then 4 x 7 bits of number. */
#include <kunit/test-bug.h>

#include "world.h"

#define STEP_MARK	0x80
#define LARGEST_BUFFER	SZ_256K

static struct cpu_sim *cpu_of(struct csperf_source *source)
{
	return container_of(source, struct cpu_sim, source);
}

static struct program *program_of(struct csperf_source *source)
{
	return (struct program *)source->request.event;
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
static void read_steps(struct world *world, struct program *program, const u8 *bytes, size_t size)
{
	for (size_t at = 0; at + STEP_BYTES <= size; at++) {
		u32 number = 0, marks = 0;

		for (int i = 1; i < STEP_BYTES; i++) {
			number = number << 7 | bytes[at + i];
			marks |= bytes[at + i] & STEP_MARK;
		}
		if (!(bytes[at] & STEP_MARK) || marks)
			continue;

		require(world, bytes[at] == (STEP_MARK | (program - world->programs)),
			"a buffer has another's trace");
		require(world, number >= program->next, "a step came twice or out of order");
		require(world, number == program->next || program->in_gap,
			"steps are missing with no gap");
		program->next = number + 1;
		program->received++;
		program->in_gap = false;
	}
}

static void read_record(struct cpu_sim *cpu, struct program *program, size_t size)
{
	struct csperf_aux *aux = &program->buffer->aux;
	const u8 *trace = csperf_aux_at(aux, program->buffer->head - size);
	struct world *world = cpu->world;

	if (aux->raw) {
		read_steps(world, program, trace, size);
		return;
	}
	for (struct cpu_sim *other = world->cpus; other < world->cpus + WORLD_CPUS; other++) {
		size_t count = stream_extract(trace, size, cpu_id(other), world->bytes);

		if (other == cpu)
			read_steps(world, program, world->bytes, count);
		else
			require(world, !count, "a buffer has another CPU's trace");
	}
}

static void publish(struct cpu_sim *cpu, struct program *program)
{
	struct csperf_record record;
	bool more;

	do {
		if (!program->reader_sleeps)
			program->buffer->tail = program->buffer->head;
		more = test_pop(program->buffer, &record);
		read_record(cpu, program, record.size);
		if (record.gap) {
			program->in_gap = true;
			program->gaps |= BIT(record.gap);
		}
	} while (more);
}

static void client_publish(struct csperf_source *source, bool last)
{
	struct program *program = program_of(source);
	struct cpu_sim *cpu = cpu_of(source);

	require(cpu->world, program < cpu->world->programs + WORLD_CPUS || cpu->runs == program,
		"a thread's trace is published by another task");
	publish(cpu, program);
}

static void client_announce(struct csperf_source *source)
{
}

static void client_arm(struct csperf_source *source, u64 delay)
{
	cpu_of(source)->delay = delay;
}

static const struct csperf_source_client client = { client_publish, client_announce, client_arm };

/* The interrupt turns the tracer off at once. The rest of it waits for the sink's lock. */
static void kick(struct csperf_member *member)
{
	struct cpu_sim *cpu = container_of(member, struct cpu_sim, source.member);

	cpu->kicked = true;
	cpu->kicks++;
	if (!cpu->irqs_off)
		csperf_source_yield(&cpu->source);
}

void cpu_interrupt(struct cpu_sim *cpu)
{
	cpu->irqs_off = false;
	if (!cpu->kicked)
		return;
	cpu->kicked = false;
	csperf_source_yield(&cpu->source);
	csperf_source_resume(&cpu->source);
}

void cpu_tick(struct cpu_sim *cpu)
{
	/* The real time that has passed must decide nothing. */
	cpu->world->sink->pace.when = 0;
	csperf_source_tick(&cpu->source, cpu->world->device->node->desc.kind == CSPERF_TRBE);
}

void cpu_start(struct cpu_sim *cpu, struct program *program)
{
	struct csperf_source *source = &cpu->source;
	struct csperf_request request = {
		.event = (struct perf_event *)program,
		.aux = &program->buffer->aux,
		.dma = program->dma.dev ? &program->dma : NULL,
		.path = cpu->path,
		.id = cpu_id(cpu),
	};
	bool again = csperf_source_lingers(source) && program_of(source) == program;

	cpu->runs = program;
	program->on = cpu;
	if (!again) {
		csperf_source_flush(source, source->request.event);
		publish(cpu, program);
	}
	csperf_source_start(source, again ? NULL : &request, &program->config, false);
}

void cpu_stop(struct cpu_sim *cpu, bool linger)
{
	csperf_source_stop(&cpu->source, linger ? CSPERF_STOP_LINGER : CSPERF_STOP_PUBLISH);
	cpu->runs->on = NULL;
	cpu->runs = NULL;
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

void world_deliver(struct csperf_sink_window *window, bool raw)
{
	struct world *world = this_world();

	if (world->splitting)
		world->splitting(world);
	csperf_window_deliver(window, raw);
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
	csperf_sink_unmap(&program->dma);
	program->buffer = test_buffer(test, size, false);
	program->buffer->aux.raw = world->device->node->desc.kind == CSPERF_TRBE &&
				   program == world->programs;
	csperf_sink_map(world->sink, &program->dma, &program->buffer->aux);
}

struct world *world_make(struct kunit *test, enum csperf_kind kind, size_t buffer_size)
{
	struct world *world = test_memory(test, sizeof(*world));
	struct fake *funnel = fake_device(test, CSPERF_FUNNEL, "funnel");

	((struct fake_machine *)test->priv)->world = world;
	world->bytes = test_memory(test, LARGEST_BUFFER);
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
		csperf_source_init(&cpu->source, &client, kick);
		fake_wire(test, cpu->tracer, 0, funnel, i);
	}
	fake_add_all(test);

	for (int i = 0; i < world->nr_cpus; i++) {
		world->cpus[i].path = fake_path(test, world->cpus[i].tracer, NULL);
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, world->cpus[i].path);
	}
	for (int i = 0; i < WORLD_PROGRAMS; i++) {
		world->programs[i].config.features = CSPERF_USER;
		world_resize(test, world, &world->programs[i], buffer_size);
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
			if (cpu->runs)
				cpu_stop(cpu, false);
			csperf_source_flush(&cpu->source, NULL);
		}
	}

	for (struct program *p = world->programs; p < world->programs + WORLD_PROGRAMS; p++) {
		require(world, p->next == p->steps || p->in_gap,
			"the last steps are missing with no gap");
		require(world, !csperf_aux_has_news(&p->buffer->aux), "trace is left unpublished");
	}
	KUNIT_EXPECT_STREQ(test, world->problem ?: "", "");
	KUNIT_EXPECT_FALSE(test, world->device->capturing);
}
