/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the firmware does for PSCI, and which devices lose their power by it.
 *
 * A funnel or an ETF with cluster power is in one domain with the CPUs that
 * feed it. The domain is off while they all are offline or in a cluster state.
 */
#ifndef CSMODEL_POWER_H
#define CSMODEL_POWER_H

#include "device.h"

#define PSCI_64BIT		BIT(30)
#define PSCI_CPU_SUSPEND	0x84000001
#define PSCI_CPU_OFF		0x84000002
#define PSCI_CPU_ON		0x84000003
#define PSCI_SYSTEM_RESET	0x84000009
#define PSCI_SYSTEM_RESET2	0x84000012
#define PSCI_STATE_POWER_DOWN	BIT(16)
#define PSCI_STATE_LEVEL	(3 << 24)

/* These take the machine's lock. */
void power_psci(struct machine *m, unsigned int cpu, uint32_t function, uint64_t argument);
void power_cpu_runs(struct machine *m, unsigned int cpu);

#endif
