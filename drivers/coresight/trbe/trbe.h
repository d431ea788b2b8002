/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_TRBE_H
#define _CSPERF_TRBE_H

#include <linux/bitfield.h>
#include <linux/csperf.h>
#include <linux/interrupt.h>

#include <asm/sysreg.h>

/**
 * struct trbe - one CPU's trace buffer unit. Only that CPU touches its registers.
 * @hw: the core's part
 * @id: TRBIDR_EL1
 * @limit: TRBLIMITR_EL1 while it has a window, and 0 otherwise
 * @surveyed: its CPU has been online, so it is either registered or refused
 */
struct trbe {
	struct csperf_hw hw;
	u64 id;
	u64 limit;
	bool surveyed;
};

static inline struct trbe *to_trbe(struct csperf_hw *hw)
{
	return container_of(hw, struct trbe, hw);
}

static inline size_t trbe_align(const struct trbe *trbe)
{
	return BIT(FIELD_GET(TRBIDR_EL1_Align, trbe->id));
}

extern const struct csperf_sink_ops trbe_sink_ops;

void trbe_reset(void);
irqreturn_t trbe_interrupt(int irq, void *data);

#endif /* _CSPERF_TRBE_H */
