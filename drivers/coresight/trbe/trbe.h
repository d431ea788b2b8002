/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_TRBE_H
#define _CSPERF_TRBE_H

#include <linux/bitfield.h>
#include <linux/csperf.h>
#include <linux/interrupt.h>

#include <asm/cputype.h>
#include <asm/sysreg.h>

#define DFR0_TRACE_BUFFER	GENMASK_ULL(47, 44)
#define TRBIDR_ALIGN		GENMASK_ULL(3, 0)

/**
 * struct trbe - one CPU's trace buffer unit. Only that CPU touches its registers.
 * @hw: the core's part
 * @id: TRBIDR_EL1
 * @start: the address at which its window begins
 * @limit: TRBLIMITR_EL1 while it has a window, and 0 otherwise
 * @surveyed: its CPU has been online, so it is either registered or refused
 */
struct trbe {
	struct csperf_hw hw;
	u64 id;
	u64 start;
	u64 limit;
	bool surveyed;
};

static inline struct trbe *to_trbe(struct csperf_hw *hw)
{
	return container_of(hw, struct trbe, hw);
}

static inline size_t trbe_align(const struct trbe *trbe)
{
	return BIT(FIELD_GET(TRBIDR_ALIGN, trbe->id));
}

/* Returns why a TRBE in a CPU of this kind cannot be used, or NULL. */
static inline const char *trbe_refusal(const struct trbe *trbe, u32 midr)
{
	if ((midr & MIDR_CPU_MODEL_MASK) == MIDR_CORTEX_A510 && !MIDR_VARIANT(midr) &&
	    MIDR_REVISION(midr) < 2)
		return "a Cortex-A510 before r0p2 corrupts its trace (erratum 1902691)";
	if (trbe->id & TRBIDR_EL1_P)
		return "firmware or the hypervisor keeps it to itself";
	if (trbe_align(trbe) > SZ_2K)
		return "its alignment exceeds 2 KiB";

	return NULL;
}

extern const struct csperf_sink_ops trbe_sink_ops;

void trbe_reset(void);
irqreturn_t trbe_interrupt(int irq, void *data);

#endif /* _CSPERF_TRBE_H */
