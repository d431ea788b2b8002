// SPDX-License-Identifier: GPL-2.0-only
/*
 * A tracer behind system registers. They are those of the frame, less the ones
 * for locking and power, and whole where the frame has two halves. Unlike
 * accesses to a device, these are in no order without a barrier.
 */
#include "fault.h"
#include "machine.h"
#include "source/etm.h"

static bool is_reachable(unsigned int offset, bool write)
{
	switch (offset) {
	case TRCPDCR:
	case TRCPDSR:
		return false;
	case CS_CLAIMSET:
	case CS_CLAIMCLR:
		return true;
	case CS_AUTHSTATUS:
	case CS_DEVARCH:
	case CS_DEVID:
		return !write;
	case TRCACVR(0) ... TRCCIDCCTLR0 - 4:
		return offset % 8 == 0;
	default:
		return offset < CS_MANAGEMENT;
	}
}

static void check_enable(struct etm *etm, const struct pe *pe)
{
	struct device *dev = &etm->dev;

	if (!pe_barrier_since(pe, BARRIER_ISB, etm->programmed_at))
		device_object(dev, RULE_ORDER, "enabled with no ISB after its programming");
	/* The tracer updates it, so what was written for an earlier enable is gone. */
	if (etm_is_ete(dev) && !etm->written[TRCRSR / 4])
		device_object(dev, RULE_CONFIG, "enabled without a write to TRCRSR");
	etm->written[TRCRSR / 4] = false;
}

static void check_disable(struct etm *etm, const struct pe *pe)
{
	if (!pe_barrier_since(pe, BARRIER_TSB, etm->switched_at) ||
	    !pe_barrier_since(pe, BARRIER_TSB, pe->trfcr_step))
		device_object(&etm->dev, RULE_ORDER, "disabled with no TSB CSYNC before it");
}

static void write_register(struct etm *etm, const struct pe *pe, unsigned int offset,
			   uint64_t value)
{
	struct device *dev = &etm->dev;

	if (offset == TRCPRGCTLR) {
		if ((value & 1) && !dev->enabled && !etm->os_locked)
			check_enable(etm, pe);
		else if (!(value & 1) && dev->enabled)
			check_disable(etm, pe);
		etm->switched_at = pe->step;
	} else if (offset < CS_MANAGEMENT) {
		etm->programmed_at = pe->step;
	}
	device_write(dev, offset, value);
	if (offset >= TRCACVR(0) && offset < TRCCIDCCTLR0)
		device_write(dev, offset + 4, value >> 32);
}

static uint64_t read_register(struct etm *etm, const struct pe *pe, unsigned int offset)
{
	struct device *dev = &etm->dev;

	if (offset == TRCSTATR && !pe_barrier_since(pe, BARRIER_ISB, etm->switched_at))
		device_object(dev, RULE_ORDER, "TRCSTATR read with no ISB after TRCPRGCTLR");
	device_read(dev, offset, reg_get(dev, offset));
	if (offset >= TRCACVR(0) && offset < TRCCIDCCTLR0)
		return reg_get_pair(dev, offset, offset + 4);
	return reg_get(dev, offset);
}

bool etm_sysreg(struct device *dev, struct pe *pe, unsigned int reg, bool write, uint64_t *value)
{
	unsigned int offset = 4 * (bits(reg, 9, 7) << 7 | bits(reg, 2, 0) << 4 | bits(reg, 6, 3));

	if (reg == OSLAR_EL1 && etm_is_ete(dev))
		etm_set_os_lock(to_etm(dev), !pe->os_unlocked);
	if (reg < SYSREG(2, 1, 0, 0, 0) || reg > SYSREG(2, 1, 7, 15, 7))
		return false;

	fault_update(dev);
	if (!is_reachable(offset, write))
		device_no_register(dev, offset);
	else if (write)
		write_register(to_etm(dev), pe, offset, *value);
	else
		*value = read_register(to_etm(dev), pe, offset);
	return true;
}

void etm_barrier(struct device *dev, struct pe *pe, enum barrier barrier)
{
	if (barrier == BARRIER_TSB)
		etm_flush(to_etm(dev));
}
