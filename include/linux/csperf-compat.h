/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The source is written for the newest kernel. Whatever older ones spell
 * differently is bridged here, and no other file tests the kernel version.
 */
#ifndef _LINUX_CSPERF_COMPAT_H
#define _LINUX_CSPERF_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <linux/version.h>

#define CSPERF_LINUX	(LINUX_VERSION_MAJOR * 100 + LINUX_VERSION_PATCHLEVEL)

#if CSPERF_LINUX < 612
#error "coresight-etm-perf needs Linux 6.12 or later"
#endif

#if CSPERF_LINUX < 613
#define CSPERF_EXPORT(sym)	EXPORT_SYMBOL_NS_GPL(sym, CSPERF)
#define CSPERF_IMPORT()		MODULE_IMPORT_NS(CSPERF)

static inline void csperf_hrtimer_setup(struct hrtimer *timer,
					enum hrtimer_restart (*function)(struct hrtimer *),
					clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}

#define hrtimer_setup csperf_hrtimer_setup
#else
#define CSPERF_EXPORT(sym)	EXPORT_SYMBOL_NS_GPL(sym, "CSPERF")
#define CSPERF_IMPORT()		MODULE_IMPORT_NS("CSPERF")
#endif

/* The rest reached 6.12.y as backports, so the version does not tell. */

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

#ifndef kzalloc_obj
#define kzalloc_obj(obj)		kzalloc(sizeof(obj), GFP_KERNEL)
#endif

#endif /* _LINUX_CSPERF_COMPAT_H */
