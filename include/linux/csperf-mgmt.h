/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The management registers that every CoreSight component has, and the
 * protocol by which it is shared with an external debugger.
 */
#ifndef _LINUX_CSPERF_MGMT_H
#define _LINUX_CSPERF_MGMT_H

#include <linux/bitfield.h>
#include <linux/csperf.h>
#include <linux/io.h>
#include <linux/iopoll.h>

#define CS_CLAIMSET		0xfa0
#define CS_CLAIMCLR		0xfa4
#define CS_CLAIM_DEBUGGER	BIT(0)
#define CS_CLAIM_KERNEL		BIT(1)
#define CS_CLAIM_MASK		(CS_CLAIM_DEBUGGER | CS_CLAIM_KERNEL)
#define CS_LAR			0xfb0
#define CS_LAR_KEY		0xc5acce55
#define CS_AUTHSTATUS		0xfb8
#define CS_AUTH_INVASIVE	GENMASK(1, 0)
#define CS_AUTH_NONINVASIVE	GENMASK(3, 2)
#define CS_AUTH_ENABLED		3
#define CS_DEVARCH		0xfbc
#define CS_DEVID		0xfc8
#define CS_PIDR0		0xfe0

#define CS_PID_MASK		0x000fffff

/* Healthy hardware needs microseconds; interrupts are often off meanwhile. */
#define CS_TIMEOUT_US		1000

/* A driver whose registers need not be in a frame brings its own two accessors. */
#ifndef csperf_read
static inline u32 csperf_read(struct csperf_hw *hw, unsigned int reg)
{
	return readl_relaxed(hw->base + reg);
}

static inline void csperf_write(struct csperf_hw *hw, unsigned int reg, u32 value)
{
	writel_relaxed(value, hw->base + reg);
}
#endif

/* Writes a register unless @held, our copy of it, has that value. Returns whether it did. */
static inline bool csperf_update(struct csperf_hw *hw, unsigned int reg, u32 *held, u32 value)
{
	if (*held == value)
		return false;
	csperf_write(hw, reg, value);
	*held = value;

	return true;
}

/*
 * Waits until the bits in @mask read as @want. None of the registers that we
 * wait on can be all ones, so that is a dead bus and not a match.
 */
static inline int csperf_wait(struct csperf_hw *hw, unsigned int reg, u32 mask, u32 want,
			      u32 *last)
{
	u32 value;
	int ret;

	ret = read_poll_timeout_atomic(csperf_read, value,
				       (value & mask) == want && value != U32_MAX,
				       1, CS_TIMEOUT_US, false, hw, reg);
	*last = value;
	return ret;
}

static inline void csperf_unlock(struct csperf_hw *hw)
{
	csperf_write(hw, CS_LAR, CS_LAR_KEY);
}

static inline void csperf_lock(struct csperf_hw *hw)
{
	csperf_write(hw, CS_LAR, 0);
}

/* Drops our claim tag and locks the device. */
static inline void csperf_release(struct csperf_hw *hw)
{
	csperf_write(hw, CS_CLAIMCLR, CS_CLAIM_KERNEL);
	csperf_lock(hw);
}

/* Whether a device that we have claimed has been reset since; see &csperf_ops.lost. */
static inline bool csperf_claim_lost(struct csperf_hw *hw)
{
	return !(csperf_read(hw, CS_CLAIMCLR) & CS_CLAIM_KERNEL);
}

/**
 * csperf_claim() - unlock a device and mark it as the kernel's
 * @hw: the device
 *
 * The core has one user per device, so a kernel tag that is already set was
 * left by an earlier kernel and is taken over.
 *
 * Return: 0; -EBUSY if a debugger has the device; -EIO if it does not respond.
 * After an error it is locked again.
 */
static inline int csperf_claim(struct csperf_hw *hw)
{
	u32 tags;

	csperf_unlock(hw);
	tags = csperf_read(hw, CS_CLAIMCLR);
	if (!(tags & CS_CLAIM_DEBUGGER)) {
		csperf_write(hw, CS_CLAIMSET, CS_CLAIM_KERNEL);
		tags = csperf_read(hw, CS_CLAIMCLR);
		if ((tags & CS_CLAIM_MASK) == CS_CLAIM_KERNEL)
			return 0;
	}
	csperf_release(hw);

	return tags != U32_MAX && (tags & CS_CLAIM_DEBUGGER) ? -EBUSY : -EIO;
}

#endif /* _LINUX_CSPERF_MGMT_H */
