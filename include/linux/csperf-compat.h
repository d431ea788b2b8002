/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The source is written for the newest kernel. Whatever older ones spell
 * differently is bridged here. The top Kbuild file finds out what a kernel has,
 * and says so in the CSPERF_HAS_ macros.
 */
#ifndef _LINUX_CSPERF_COMPAT_H
#define _LINUX_CSPERF_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/platform_device.h>
#include <linux/slab.h>
#include <linux/version.h>

#if LINUX_VERSION_MAJOR * 100 + LINUX_VERSION_PATCHLEVEL < 612
#error "coresight-etm-perf needs Linux 6.12 or later"
#endif

#ifdef CSPERF_HAS_BARE_NAMESPACES
#define CSPERF_EXPORT(sym)	EXPORT_SYMBOL_NS_GPL(sym, CSPERF)
#define CSPERF_IMPORT()		MODULE_IMPORT_NS(CSPERF)
#else
#define CSPERF_EXPORT(sym)	EXPORT_SYMBOL_NS_GPL(sym, "CSPERF")
#define CSPERF_IMPORT()		MODULE_IMPORT_NS("CSPERF")
#endif

#ifndef CSPERF_HAS_HRTIMER_SETUP
static inline void csperf_hrtimer_setup(struct hrtimer *timer,
					enum hrtimer_restart (*function)(struct hrtimer *),
					clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}

#define hrtimer_setup csperf_hrtimer_setup
#endif

/* Without these, KVM looks at the TRBE's registers itself, at each entry to a guest. */
#ifndef CSPERF_HAS_KVM_TRBE
#define kvm_enable_trbe()	do { } while (0)
#define kvm_disable_trbe()	do { } while (0)
#endif

/* A device's first interrupt and, if that is a per-CPU one, the CPUs that have it. */
#ifndef CSPERF_HAS_IRQ_AFFINITY
static inline int csperf_get_irq_cpus(struct platform_device *pdev, struct cpumask *cpus)
{
	int irq = platform_get_irq(pdev, 0);

	return irq < 0 ? irq : irq_get_percpu_devid_partition(irq, cpus) ?: irq;
}

#define request_percpu_irq_affinity(irq, handler, name, cpus, data) \
	((void)(cpus), request_percpu_irq(irq, handler, name, data))
#else
static inline int csperf_get_irq_cpus(struct platform_device *pdev, struct cpumask *cpus)
{
	const struct cpumask *affinity = NULL;
	int irq = platform_get_irq_affinity(pdev, 0, &affinity);

	cpumask_copy(cpus, affinity ?: cpu_possible_mask);
	return irq;
}
#endif

/*
 * KVM can give guests a trace filter of their own from 6.14. Before that, only a
 * kernel at EL2 can. A protected hypervisor lets us set none.
 */
#ifdef CSPERF_HAS_KVM_FILTER
#define csperf_can_filter_guests()	(!is_protected_kvm_enabled())
#else
#define csperf_can_filter_guests()	is_kernel_in_hyp_mode()
#define kvm_tracing_set_el1_configuration(trfcr)	write_sysreg_s(trfcr, SYS_TRFCR_EL12)
#endif

/* Kernels without the flag always try for large chunks. */
#ifndef PERF_PMU_CAP_AUX_PREFER_LARGE
#define PERF_PMU_CAP_AUX_PREFER_LARGE	0
#endif

#ifdef PERF_PMU_CAP_AUX_PAUSE
#define csperf_aux_paused(event)	(!!READ_ONCE((event)->hw.aux_paused))
#else
#define PERF_PMU_CAP_AUX_PAUSE		0
#define PERF_EF_PAUSE			0
#define PERF_EF_RESUME			0
#define csperf_aux_paused(event)	((void)(event), false)
#endif

static inline int csperf_call_bare(int (*allow)(void), struct perf_event_attr *attr)
{
	return allow();
}

static inline int csperf_call_with_attr(int (*allow)(struct perf_event_attr *),
					struct perf_event_attr *attr)
{
	return allow(attr);
}

/* perf_allow_kernel() used to take the attribute. */
#define csperf_allow_kernel(attr)						\
	__builtin_choose_expr(__same_type(perf_allow_kernel, int(void)),	\
			      csperf_call_bare, csperf_call_with_attr)(perf_allow_kernel, attr)

#ifndef kzalloc_obj
#define kzalloc_obj(obj)		kzalloc(sizeof(obj), GFP_KERNEL)
#endif

#endif /* _LINUX_CSPERF_COMPAT_H */
