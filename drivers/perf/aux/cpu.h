/* SPDX-License-Identifier: GPL-2.0-only */
/* What a device that is part of a CPU needs before it can write to an AUX buffer. */
#ifndef _CSPERF_AUX_CPU_H
#define _CSPERF_AUX_CPU_H

#include <linux/csperf-compat.h>
#include <linux/irq.h>
#include <linux/platform_device.h>

#include <asm/cpufeature.h>
#include <asm/mmu.h>

#define CSPERF_AUX_KPTI	"KPTI unmaps its buffer while user code runs; boot with kpti=off to use it"

static inline bool csperf_aux_kpti(void)
{
	return arm64_kernel_unmapped_at_el0();
}

/* Returns the device's per-CPU interrupt, and leaves in @cpus the CPUs that have it. */
static inline int csperf_aux_ppi(struct platform_device *pdev, struct cpumask *cpus)
{
	int irq = csperf_get_irq_cpus(pdev, cpus);

	if (irq < 0)
		return irq;

	return irq_is_percpu_devid(irq) ? irq : -EINVAL;
}

#endif /* _CSPERF_AUX_CPU_H */
