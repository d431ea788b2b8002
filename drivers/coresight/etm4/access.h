/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A tracer's registers are in a frame or, if it has none, system registers. Both
 * go by their offsets in the frame, through the accessors that all drivers use.
 */
#ifndef _CSPERF_ETM4_ACCESS_H
#define _CSPERF_ETM4_ACCESS_H

#include <linux/csperf.h>
#include <linux/io.h>

#include "regs.h"

u32 etm4_read_sysreg(unsigned int reg);
void etm4_write_sysreg(unsigned int reg, u64 value);

/* The comparators have 64 bits. */
static inline bool etm4_is_wide(unsigned int reg)
{
	return reg >= TRCACVR(0) && reg < TRCCIDCCTLR(0);
}

static inline u32 etm4_read(struct csperf_hw *hw, unsigned int reg)
{
	return hw->base ? readl_relaxed(hw->base + reg) : etm4_read_sysreg(reg);
}

static inline void etm4_write(struct csperf_hw *hw, unsigned int reg, u64 value)
{
	if (!hw->base) {
		etm4_write_sysreg(reg, value);
		return;
	}

	/* The APB is 32 bits wide. */
	writel_relaxed(lower_32_bits(value), hw->base + reg);
	if (etm4_is_wide(reg))
		writel_relaxed(upper_32_bits(value), hw->base + reg + 4);
}

#define csperf_read	etm4_read
#define csperf_write	etm4_write

#include <linux/csperf-mgmt.h>

#endif /* _CSPERF_ETM4_ACCESS_H */
