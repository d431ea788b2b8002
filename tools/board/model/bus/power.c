// SPDX-License-Identifier: GPL-2.0-only
#include "bus/atb.h"
#include "bus/power.h"
#include "machine.h"
#include "source/etm.h"

enum { FED_BY_CPU = 1, FED_BY_POWERED_CPU = 2 };

static unsigned int feeders(const struct device *dev)
{
	unsigned int found = 0;

	if (dev->config.kind == DEV_ETM && dev->config.cpu >= 0)
		return FED_BY_CPU | (dev->machine->needs_cluster[dev->config.cpu] ?
				     FED_BY_POWERED_CPU : 0);
	for (const struct wire *wire = dev->inputs; wire; wire = wire->next_input)
		found |= feeders(wire->from);
	return found;
}

/*
 * Nothing that was written while the power was off is there when it returns.
 * The lock is spared then, or probing from another cluster would be a race.
 */
static void switch_device(struct device *dev, bool off)
{
	bool locked = dev->locked;

	dev->unpowered = off;
	atb_set_stalled(dev, false);
	device_reset(dev);
	if (!off) {
		dev->locked = locked;
		device_refresh(dev);
	}
}

static void set_need(struct machine *m, unsigned int cpu, bool need)
{
	if (m->needs_cluster[cpu] == need)
		return;
	m->needs_cluster[cpu] = need;
	for (struct device *dev = m->devices; dev; dev = dev->next)
		if (dev->config.cluster_power && dev->unpowered != (feeders(dev) == FED_BY_CPU))
			switch_device(dev, !dev->unpowered);
}

void power_psci(struct machine *m, unsigned int cpu, uint32_t function, uint64_t argument)
{
	bool suspends = (function & ~PSCI_64BIT) == PSCI_CPU_SUSPEND;
	struct etm *etm = m->tracers[cpu];

	if (suspends)
		pe_barrier(&m->cpus[cpu], BARRIER_WAIT);
	if (function != PSCI_CPU_OFF && !(suspends && (argument & PSCI_STATE_POWER_DOWN)))
		return;

	pthread_mutex_lock(&m->lock);
	if (etm && (!suspends || !etm_stays_powered(etm))) {
		etm_power_down(etm);
		set_need(m, cpu, suspends && !(argument & PSCI_STATE_LEVEL));
	}
	pthread_mutex_unlock(&m->lock);
	pe_power_down(&m->cpus[cpu]);
}

void power_cpu_runs(struct machine *m, unsigned int cpu)
{
	/* Only this CPU's thread changes that. */
	if (m->needs_cluster[cpu])
		return;
	pthread_mutex_lock(&m->lock);
	set_need(m, cpu, true);
	pthread_mutex_unlock(&m->lock);
}
