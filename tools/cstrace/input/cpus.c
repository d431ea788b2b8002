// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "input/cpus.h"

/* Where a thread last arrived. */
struct whereabouts {
	struct cpu *cpu;
	u64 epoch;
	size_t arrival;
};

struct cpu *cpus_get(struct cpus *cpus, s32 number)
{
	struct cpu *cpu = table_obtain(&cpus->cpus, number, 0, sizeof(*cpu));

	if (!cpu->epoch)
		*cpu = (struct cpu){ .number = number, .sink = SINK_UNKNOWN, .epoch = 1 };
	return cpu;
}

/* The thread's latest stay on @cpu since the last delivery, or NULL if there is no room. */
static struct arrival *stay_on(struct cpus *cpus, struct cpu *cpu, s32 tid, u64 moment)
{
	struct whereabouts *last = table_obtain(&cpus->threads, tid, 0, sizeof(*last));

	if (last->cpu && last->epoch == last->cpu->epoch) {
		if (last->cpu == cpu)
			return &cpu->arrivals[last->arrival];
		merge_owe(cpus->merge, last->cpu->number, tid, DEBT_URGENT);
	}
	merge_owe(cpus->merge, cpu->number, tid, DEBT_TRACE);
	if (cpu->nr_arrivals == MAX_ARRIVALS)
		return NULL;
	*last = (struct whereabouts){ cpu, cpu->epoch, cpu->nr_arrivals };
	cpu->arrivals = grow(cpu->arrivals, cpu->nr_arrivals, sizeof(*cpu->arrivals));
	cpu->arrivals[cpu->nr_arrivals] = (struct arrival){ moment, NOT_LEFT, tid };
	return &cpu->arrivals[cpu->nr_arrivals++];
}

static void note(struct cpus *cpus, struct cpu *cpu, s32 tid, u64 moment, u64 left)
{
	struct arrival *arrival = tid > 0 ? stay_on(cpus, cpu, tid, moment) : NULL;

	if (arrival)
		arrival->left = left;
	cpu->running = tid;
	cpu->is_busy = left == NOT_LEFT;
}

void cpus_arrive(struct cpus *cpus, struct cpu *cpu, s32 tid, u64 moment)
{
	if (cpu->is_busy && cpu->nr_arrivals && cpu->running != tid && cpus->sees_switches)
		note(cpus, cpu, cpu->running, cpu->moment, moment);
	note(cpus, cpu, tid, moment, NOT_LEFT);
}

/* A thread that leaves without having arrived has been there since the last delivery. */
void cpus_leave(struct cpus *cpus, struct cpu *cpu, s32 tid, u64 moment)
{
	note(cpus, cpu, tid, cpu->moment, moment);
}

/* @tid now stands for a new thread, whose stays are not those of the old one. */
void cpus_forget(struct cpus *cpus, s32 tid)
{
	struct whereabouts *last = table_find(&cpus->threads, tid, 0);

	if (last)
		last->cpu = NULL;
}

/* All that @cpu has run up to @moment is accounted for. */
void cpus_catch_up(struct cpus *cpus, struct cpu *cpu, u64 moment)
{
	cpu->moment = moment;
	cpu->nr_arrivals = 0;
	cpu->losing = false;
	cpu->epoch++;
	merge_owe(cpus->merge, cpu->number, cpu->running, DEBT_NONE);
	if (cpu->is_busy && cpus->sees_switches)
		cpus_arrive(cpus, cpu, cpu->running, moment);
}

void cpus_free(struct cpus *cpus)
{
	size_t cursor = 0;
	struct cpu *cpu;

	while ((cpu = table_next(&cpus->cpus, &cursor)))
		free(cpu->arrivals);
	table_free(&cpus->cpus);
	table_free(&cpus->threads);
}
