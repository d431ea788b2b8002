// SPDX-License-Identifier: GPL-2.0-only
/*
 * Idle states in which a CPU, and maybe the devices near it, lose power.
 *
 * Tracing stops before any other notifier has run and resumes after all have,
 * as it may need the interrupt controller and the timer that they look after.
 */
#include <linux/cpu_pm.h>
#include <linux/rcupdate.h>

#include "bus.h"
#include "ring/ring.h"
#include "sink/source.h"

static void idle_enter(void)
{
	csperf_source_sleep(csperf_this_source());
	csperf_ring_cpu_idle(true);
}

static void idle_exit(void)
{
	csperf_ring_cpu_idle(false);
	csperf_source_interrupt(csperf_this_source());
}

static int notify_first(struct notifier_block *block, unsigned long action, void *data)
{
	if (action == CPU_PM_ENTER)
		idle_enter();
	else if (action == CPU_PM_ENTER_FAILED)	/* it may not get as far as the last */
		idle_exit();

	return NOTIFY_OK;
}

static int notify_last(struct notifier_block *block, unsigned long action, void *data)
{
	if (action == CPU_PM_EXIT)
		idle_exit();

	return NOTIFY_OK;
}

static struct notifier_block first = { .notifier_call = notify_first, .priority = INT_MAX };
static struct notifier_block last = { .notifier_call = notify_last, .priority = INT_MIN };

int csperf_idle_init(void)
{
	int ret = cpu_pm_register_notifier(&last) ?: cpu_pm_register_notifier(&first);

	if (ret)
		csperf_idle_exit();

	return ret;
}

void csperf_idle_exit(void)
{
	cpu_pm_unregister_notifier(&first);
	cpu_pm_unregister_notifier(&last);
	/* Unregistering does not wait for a CPU that is inside a notifier. */
	synchronize_rcu();
}
