/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_ETM4_H
#define _CSPERF_ETM4_H

#include <linux/percpu.h>

#include "image.h"

/**
 * struct etm4 - one CPU's tracer, an ETMv4 or an ETE
 * @hw: what the core knows
 * @cpu: its CPU
 * @skip_power_up: it is not to be asked to stay powered
 * @caps: its ID registers
 * @idr8: TRCIDR8 to TRCIDR13, which only decoders want
 * @authstatus: TRCAUTHSTATUS when it was probed
 * @devarch: TRCDEVARCH
 * @claimed: it is ours, and the three fields that follow say what it holds
 * @image: its configuration registers
 * @serial: the configuration that they were made from, or 0
 * @id: its trace ID
 * @config: what it is tracing, or NULL if it is off
 * @paused: it is off all the same, while a guest runs
 * @failed: it did not stop or start around a guest, which the next disable reports
 *
 * From @claimed on, the fields belong to the CPU, with interrupts off.
 */
struct etm4 {
	struct csperf_hw hw;
	int cpu;
	bool skip_power_up;

	struct etm4_caps caps;
	u32 idr8[6];
	u32 authstatus;
	u32 devarch;

	bool claimed;
	struct etm4_image image;
	u64 serial;
	u8 id;
	struct csperf_config *config;
	bool paused;
	bool failed;
};

/* Set and cleared atomically, with the CPU hotplug lock held for reading. */
DECLARE_PER_CPU(struct etm4 *, etm4_of_cpu);

static inline struct etm4 *to_etm4(struct csperf_hw *hw)
{
	return container_of(hw, struct etm4, hw);
}

static inline bool etm4_is_ete(const struct etm4 *etm)
{
	return (etm->devarch & TRCDEVARCH_MASK) == TRCDEVARCH_ETE;
}

extern const struct attribute_group *etm4_groups[];
extern const struct csperf_ops etm4_ops;
extern const struct csperf_source_ops etm4_source_ops;

const char *etm4_identify(struct etm4 *etm);
void etm4_pause(struct etm4 *etm);
void etm4_resume(struct etm4 *etm);

#if defined(CONFIG_KVM) && defined(CONFIG_TRACEPOINTS)
void etm4_guests_init(void);
void etm4_guests_exit(void);
bool etm4_follows_kvm(void);
#else
static inline void etm4_guests_init(void) { }
static inline void etm4_guests_exit(void) { }
static inline bool etm4_follows_kvm(void) { return false; }
#endif

#endif /* _CSPERF_ETM4_H */
