// SPDX-License-Identifier: GPL-2.0-only
/*
 * What calls each CPU's source, besides perf: its timer, its sink's interrupt,
 * and other CPUs.
 */
#include "sink.h"

/* An interrupt is on its way; and it is to drain the sink. */
#define IPI_SENT	0
#define IPI_DRAIN	1

struct csperf_cpu {
	struct csperf_source source;
	int cpu;
	struct hrtimer timer;	/* it is left to lapse rather than cancelled */
	unsigned long ipi;	/* what other CPUs have asked for */
	call_single_data_t csd;
};

static DEFINE_PER_CPU(struct csperf_cpu, cpus);

struct csperf_source *csperf_this_source(void)
{
	return &this_cpu_ptr(&cpus)->source;
}

/* Has csperf_source_tick() called at this time, or before. */
void csperf_cpu_arm(struct csperf_source *source, u64 when)
{
	struct csperf_cpu *cpu = container_of(source, struct csperf_cpu, source);

	if (source->armed && source->armed <= when)
		return;
	source->armed = when;
	hrtimer_start(&cpu->timer, ns_to_ktime(when), HRTIMER_MODE_ABS_PINNED_HARD);
}

static enum hrtimer_restart cpu_tick(struct hrtimer *timer)
{
	struct csperf_cpu *cpu = container_of(timer, struct csperf_cpu, timer);

	/* The timer of a CPU that has gone offline fires elsewhere. */
	if (cpu->cpu == smp_processor_id()) {
		cpu->source.armed = 0;
		csperf_source_tick(&cpu->source, false);
	}

	return HRTIMER_NORESTART;
}

/* For the hard interrupt of a CPU's own sink. If that is on, its window has ended on return. */
void csperf_sink_due(struct csperf_hw *hw)
{
	struct csperf_source *source = csperf_this_source();

	if (source->sink && source->sink->node == hw->node)
		csperf_source_tick(source, true);
}

CSPERF_EXPORT(csperf_sink_due);

static void cpu_interrupted(void *info)
{
	struct csperf_cpu *cpu = info;
	/* Fully ordered: a sender that found the bit set is seen by what follows. */
	unsigned long asked = xchg(&cpu->ipi, 0);

	csperf_source_interrupt(&cpu->source);
	if (asked & BIT(IPI_DRAIN))
		csperf_source_tick(&cpu->source, true);
}

/* Makes another CPU call csperf_source_interrupt(). */
void csperf_cpu_interrupt(struct csperf_source *source)
{
	struct csperf_cpu *cpu = container_of(source, struct csperf_cpu, source);

	if (!test_and_set_bit(IPI_SENT, &cpu->ipi) &&
	    smp_call_function_single_async(cpu->cpu, &cpu->csd))
		clear_bit(IPI_SENT, &cpu->ipi);
}

/* Has the other sinks that this CPU's latest owner traces into drained, each by one of its CPUs. */
void csperf_cpus_drain(void)
{
	const struct csperf_request *request = &csperf_this_source()->request;
	const struct csperf_sink *own = request->path->sink->sink, *last = own;
	int nr;

	for_each_online_cpu(nr) {
		struct csperf_cpu *cpu = &per_cpu(cpus, nr);
		const struct csperf_sink *sink = READ_ONCE(cpu->source.sink);

		if (sink == own || sink == last || !READ_ONCE(cpu->source.config) ||
		    READ_ONCE(cpu->source.request.owner) != request->owner)
			continue;
		last = sink;
		set_bit(IPI_DRAIN, &cpu->ipi);
		csperf_cpu_interrupt(&cpu->source);
	}
}

static void cpu_flush(void *forget)
{
	if (!forget || forget == csperf_this_source()->request.aux)
		csperf_source_flush(csperf_this_source(), forget);
}

/* Makes @cpu publish, and act on any change to its path. */
void csperf_cpu_sync(int cpu)
{
	smp_call_function_single(cpu, cpu_flush, NULL, true);
}

static bool cpu_may_use(int cpu, void *aux)
{
	struct csperf_source *source = &per_cpu(cpus, cpu).source;

	return READ_ONCE(source->request.aux) == aux || READ_ONCE(source->busy);
}

/* Returns once no source refers to @aux. @cpu is the last that began to, or -1. */
void csperf_cpus_forget(struct csperf_aux *aux, int cpu)
{
	if (cpu >= 0)
		smp_call_function_single(cpu, cpu_flush, aux, true);
	on_each_cpu_cond(cpu_may_use, cpu_flush, aux, true);
}

static void cpu_woken(void *info)
{
	struct csperf_cpu *cpu = info;

	cpu->source.armed = 0;
	cpu->source.sleeps++;
	csperf_source_flush(&cpu->source, NULL);
}

/* For a CPU that is coming online, whose timer may have moved away. */
void csperf_cpu_online(int cpu)
{
	hrtimer_cancel(&per_cpu(cpus, cpu).timer);
	smp_call_function_single(cpu, cpu_woken, &per_cpu(cpus, cpu), true);
}

void csperf_cpus_init(const struct csperf_source_client *client)
{
	int nr;

	for_each_possible_cpu(nr) {
		struct csperf_cpu *cpu = &per_cpu(cpus, nr);

		cpu->cpu = nr;
		cpu->source.client = client;
		INIT_CSD(&cpu->csd, cpu_interrupted, cpu);
		hrtimer_setup(&cpu->timer, cpu_tick, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_HARD);
	}
}

/* No request is left, but an interrupt that was meant for one may be. */
void csperf_cpus_exit(void)
{
	int nr;

	kick_all_cpus_sync();
	for_each_possible_cpu(nr)
		hrtimer_cancel(&per_cpu(cpus, nr).timer);
}
