// SPDX-License-Identifier: GPL-2.0-only
/*
 * What calls each CPU's source, besides perf: its timer, its sink's interrupt,
 * other CPUs, and idle states.
 */
#include <linux/cpu_pm.h>
#include <linux/rcupdate.h>

#include "cpu.h"

/* An interrupt is on its way; and it is to publish all trace so far. */
#define KICK_SENT	0
#define KICK_HURRY	1

DEFINE_PER_CPU(struct csperf_cpu, csperf_cpus);

/* A timer that is still running from an earlier request will do, unless it is far too slow. */
void csperf_cpu_arm(struct csperf_source *source, u64 delay)
{
	struct csperf_cpu *cpu = container_of(source, struct csperf_cpu, source);

	if (cpu->armed_ns && cpu->armed_ns < 2 * delay)
		return;
	cpu->armed_ns = delay;
	hrtimer_start(&cpu->timer, ns_to_ktime(delay), HRTIMER_MODE_REL_PINNED_HARD);
}

static enum hrtimer_restart cpu_tick(struct hrtimer *timer)
{
	struct csperf_cpu *cpu = container_of(timer, struct csperf_cpu, timer);

	/* The timer of a CPU that has gone offline fires elsewhere. */
	if (cpu->cpu == smp_processor_id()) {
		cpu->armed_ns = 0;
		csperf_source_tick(&cpu->source, false);
	}

	return HRTIMER_NORESTART;
}

/**
 * csperf_sink_due() - say that a CPU's own sink has filled its window's due part
 * @hw: the sink
 *
 * Context: the sink's hard interrupt. If it is on, it has been stopped on return,
 * and most likely started again.
 */
void csperf_sink_due(struct csperf_hw *hw)
{
	struct csperf_source *source = csperf_this_source();

	if (source->sink && source->sink->node == hw->node)
		csperf_source_tick(source, true);
}

CSPERF_EXPORT(csperf_sink_due);

static void cpu_kicked(void *info)
{
	struct csperf_cpu *cpu = info;

	/* Fully ordered: a kick that found the bit set is seen by what follows. */
	test_and_clear_bit(KICK_SENT, &cpu->kicked);
	if (test_bit(KICK_HURRY, &cpu->kicked)) {
		csperf_source_flush(&cpu->source, NULL);
		clear_bit_unlock(KICK_HURRY, &cpu->kicked);
	} else {
		csperf_source_yield(&cpu->source);
		csperf_source_resume(&cpu->source);
	}
}

static void cpu_kick(struct csperf_member *member)
{
	struct csperf_cpu *cpu = container_of(member, struct csperf_cpu, source.member);

	if (!test_and_set_bit(KICK_SENT, &cpu->kicked) &&
	    smp_call_function_single_async(cpu->cpu, &cpu->csd))
		clear_bit(KICK_SENT, &cpu->kicked);
}

/* Makes another CPU publish what it has traced, soon. */
void csperf_cpu_hurry(int cpu)
{
	set_bit(KICK_HURRY, &per_cpu(csperf_cpus, cpu).kicked);
	cpu_kick(&per_cpu(csperf_cpus, cpu).source.member);
}

/* Whether it has yet to do so. */
bool csperf_cpu_is_hurried(int cpu)
{
	return test_bit_acquire(KICK_HURRY, &per_cpu(csperf_cpus, cpu).kicked);
}

static void cpu_flush(void *forget)
{
	csperf_source_flush(csperf_this_source(), forget);
}

/* Makes @cpu publish, and act on any change to its path. */
void csperf_cpu_sync(int cpu)
{
	smp_call_function_single(cpu, cpu_flush, NULL, true);
}

static bool cpu_may_use(int cpu, void *what)
{
	struct csperf_source *source = &per_cpu(csperf_cpus, cpu).source;

	return READ_ONCE(source->request.event) == what || READ_ONCE(source->request.aux) == what ||
	       READ_ONCE(source->busy);
}

/* Returns once no CPU refers to this event or buffer. @cpu is the only one that can, or -1. */
void csperf_cpus_forget(const void *event_or_aux, int cpu)
{
	if (cpu >= 0)
		smp_call_function_single(cpu, cpu_flush, (void *)event_or_aux, true);
	else
		on_each_cpu_cond(cpu_may_use, cpu_flush, (void *)event_or_aux, true);
}

static void cpu_woken(void *info)
{
	struct csperf_cpu *cpu = info;

	cpu->armed_ns = 0;
	cpu->source.sleeps++;
	csperf_source_flush(&cpu->source, NULL);
}

/* For a CPU that is coming online, whose timer may have moved away. */
void csperf_cpu_online(int cpu)
{
	hrtimer_cancel(&per_cpu(csperf_cpus, cpu).timer);
	smp_call_function_single(cpu, cpu_woken, &per_cpu(csperf_cpus, cpu), true);
}

static int cpu_pm_first(struct notifier_block *block, unsigned long action, void *data)
{
	struct csperf_cpu *cpu = this_cpu_ptr(&csperf_cpus);

	if (action == CPU_PM_ENTER) {
		cpu->asleep = cpu->source.member.running;
		csperf_source_sleep(&cpu->source);
	} else if (action == CPU_PM_ENTER_FAILED && cpu->asleep) {
		/* Only those before the notifier that refused hear of it. */
		csperf_source_resume(&cpu->source);
	}

	return NOTIFY_OK;
}

static int cpu_pm_last(struct notifier_block *block, unsigned long action, void *data)
{
	struct csperf_cpu *cpu = this_cpu_ptr(&csperf_cpus);

	if (action == CPU_PM_EXIT && cpu->asleep)
		csperf_source_resume(&cpu->source);

	return NOTIFY_OK;
}

/* The tracer is off while the drivers' own notifiers run. */
static struct notifier_block pm_first = { .notifier_call = cpu_pm_first, .priority = INT_MAX };
static struct notifier_block pm_last = { .notifier_call = cpu_pm_last, .priority = INT_MIN };

int csperf_cpus_init(const struct csperf_source_client *client)
{
	int nr, ret;

	for_each_possible_cpu(nr) {
		struct csperf_cpu *cpu = &per_cpu(csperf_cpus, nr);

		cpu->cpu = nr;
		csperf_source_init(&cpu->source, client, cpu_kick);
		INIT_CSD(&cpu->csd, cpu_kicked, cpu);
		hrtimer_setup(&cpu->timer, cpu_tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	}

	ret = cpu_pm_register_notifier(&pm_last);
	if (ret)
		return ret;
	ret = cpu_pm_register_notifier(&pm_first);
	if (ret)
		cpu_pm_unregister_notifier(&pm_last);

	return ret;
}

/* No request is left, but an interrupt that was meant for one may be. */
void csperf_cpus_exit(void)
{
	int nr;

	cpu_pm_unregister_notifier(&pm_first);
	cpu_pm_unregister_notifier(&pm_last);
	kick_all_cpus_sync();
	for_each_possible_cpu(nr)
		hrtimer_cancel(&per_cpu(csperf_cpus, nr).timer);
	/* Unregistering does not wait for a CPU that is inside a notifier. */
	synchronize_rcu();
}
