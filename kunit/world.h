/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * CPUs that trace programs into one fake sink, and the programs' readers. One
 * thread plays them all, so a test decides what happens when.
 *
 * A program's steps are numbered, and each is traced as its number. A reader
 * fails the test if it gets another's step, a step twice, or a hole with no gap.
 */
#ifndef _CSPERF_KUNIT_WORLD_H
#define _CSPERF_KUNIT_WORLD_H

#include "fake.h"
#include "stream.h"

#define WORLD_CPUS	3
#define WORLD_PROGRAMS	(WORLD_CPUS + 2)
#define STEP_BYTES	5

/* Those below WORLD_CPUS have a CPU's buffer; the others are threads. */
struct program {
	struct test_buffer *buffer;
	struct csperf_dma dma;
	struct csperf_config config;
	u64 owner;
	struct cpu_sim *on;
	bool reader_sleeps;

	u32 steps;
	u32 next;		/* the step that the reader expects */
	u32 received;
	u32 deferred_at;	/* @steps at its buffer's latest deferral */
	u32 overtakable;	/* its records that another drain could have got ahead of */
	bool in_gap;
	unsigned long gaps;	/* a bit for each cause seen */
};

struct cpu_sim {
	struct csperf_source source;
	struct world *world;
	struct fake *tracer;
	struct csperf_path *path;
	struct program *runs;
	bool irqs_off;
	bool pending;
	unsigned int interrupts;
};

struct world {
	struct fake *device;
	struct csperf_sink *sink;
	unsigned int nr_cpus;
	struct cpu_sim cpus[WORLD_CPUS];
	struct program programs[WORLD_PROGRAMS];
	/* Called when a sink has stopped, and when the split of its window begins. */
	void (*stopped)(struct world *world);
	void (*splitting)(struct world *world);
	void *data;
	u8 *bytes;
	const char *problem;
};

struct world *world_make(struct kunit *test, enum csperf_kind sink, size_t buffer_size);
struct world *this_world(void);
/* Gives a program that has not run a buffer of another size. */
void world_resize(struct kunit *test, struct world *world, struct program *program, size_t size);
/* Makes the CPUs' own programs one recording, before they have run. */
void world_unite(struct world *world);
/* Ends every program, and checks that each reader has all steps or their gaps. */
void world_end(struct kunit *test, struct world *world);

/* These need interrupts off. */
void cpu_start(struct cpu_sim *cpu, struct program *program);
void cpu_stop(struct cpu_sim *cpu);
void cpu_work(struct cpu_sim *cpu, unsigned int steps);
void cpu_interrupt(struct cpu_sim *cpu);
void cpu_tick(struct cpu_sim *cpu);

/* subjects.c has drains call the first for csperf_window_deliver(), and defines the second. */
void world_deliver(struct csperf_sink *sink, struct csperf_sink_window *window, int status);
void world_halt(struct csperf_source *source);

#endif /* _CSPERF_KUNIT_WORLD_H */
