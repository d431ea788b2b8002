// SPDX-License-Identifier: GPL-2.0-only
/* The management registers: identification, software lock and claim tags. */
#include <stdarg.h>
#include <string.h>

#include "bus/atb.h"
#include "fault.h"
#include "machine.h"
#include "source/etm.h"

#define CLAIM_TAGS	0xf
#define LSR_PRESENT	BIT(0)
#define LSR_LOCKED	BIT(1)
#define ARM_DESIGNER	0xbb000
#define COMPONENT_ID	0xb105900d

static const char * const rule_names[RULES] = {
	[RULE_LOCK] = "lock",
	[RULE_CLAIM] = "claim",
	[RULE_STATE] = "state",
	[RULE_ORDER] = "order",
	[RULE_TRACE_ID] = "trace-id",
	[RULE_DMA] = "dma",
	[RULE_CACHE] = "cache",
	[RULE_CPU] = "cpu",
	[RULE_ACCESS] = "access",
	[RULE_CONFIG] = "config",
	[RULE_UNMODELLED] = "unmodelled",
};

/* Reports a broken rule, once for each device. */
void device_object(struct device *dev, enum rule rule, const char *fmt, ...)
{
	FILE *report = dev->machine->report;
	va_list args;

	/* A driver cannot follow the protocol with a device that does not. */
	if (rule != RULE_DMA && (fault_active(dev, FAULT_ZEROS) || fault_active(dev, FAULT_ONES)))
		return;
	if (dev->unpowered || (dev->objected & BIT(rule)))
		return;
	dev->objected |= BIT(rule);

	fprintf(report, "rule %s: %s: ", rule_names[rule], dev->name);
	va_start(args, fmt);
	vfprintf(report, fmt, args);
	va_end(args);
	fputc('\n', report);
	fflush(report);
}

void device_no_register(struct device *dev, unsigned int offset)
{
	device_object(dev, RULE_ACCESS, "no register at %#05x allows this access", offset);
}

void reg_set(struct device *dev, unsigned int offset, uint32_t value)
{
	dev->shadow[offset / 4] = value;
	if (!dev->frame)
		return;
	if (fault_active(dev, FAULT_ZEROS))
		value = 0;
	else if (fault_active(dev, FAULT_ONES))
		value = ~0U;
	__atomic_store_n(&dev->frame[offset / 4], value, __ATOMIC_RELEASE);
}

static void set_id_bytes(struct device *dev, unsigned int offset, uint32_t id)
{
	for (unsigned int i = 0; i < 4; i++)
		reg_set(dev, offset + 4 * i, bits(id, 8 * i + 7, 8 * i));
}

void device_identify(struct device *dev, uint32_t part, uint32_t devtype)
{
	set_id_bytes(dev, CS_PIDR0, ARM_DESIGNER | part);
	set_id_bytes(dev, CS_CIDR0, COMPONENT_ID);
	reg_set(dev, CS_PIDR4, 4);
	reg_set(dev, CS_DEVTYPE, devtype);
}

static void update_status(struct device *dev)
{
	/* The debugger follows the protocol too: it waits for the tags to clear. */
	if (!fault_active(dev, FAULT_CLAIMED))
		dev->claim &= ~CLAIM_DEBUGGER;
	else if (!dev->claim)
		dev->claim = CLAIM_DEBUGGER;

	reg_set(dev, CS_CLAIMSET, CLAIM_TAGS);
	reg_set(dev, CS_CLAIMCLR, dev->claim);
	reg_set(dev, CS_LSR, LSR_PRESENT | (dev->locked ? LSR_LOCKED : 0));
	if (dev->ops->refresh)
		dev->ops->refresh(dev);
}

/* Rewrites the whole frame, as is needed when a fault comes or goes. */
void device_refresh(struct device *dev)
{
	update_status(dev);
	for (unsigned int offset = 0; offset < FRAME_SIZE; offset += 4)
		reg_set(dev, offset, reg_get(dev, offset));
}

void device_reset(struct device *dev)
{
	memset(dev->shadow, 0, sizeof(dev->shadow));
	dev->locked = dev->frame;
	dev->claim = 0;
	dev->enabled = false;
	dev->ops->reset(dev);
	device_refresh(dev);
}

/* Every kind of device calls this as it starts or stops handling trace. */
void device_set_enabled(struct device *dev, bool enabled)
{
	if (enabled == dev->enabled)
		return;
	if (enabled && bits(dev->claim, 1, 0) != CLAIM_SELF)
		device_object(dev, RULE_CLAIM, "enabled with claim tags %#x, not 0x2", dev->claim);
	dev->enabled = enabled;
	dev->enables += enabled;
	fault_update(dev);
}

static void write_management(struct device *dev, unsigned int offset, uint32_t value)
{
	switch (offset) {
	case CS_LAR:
		dev->locked = value != CS_UNLOCK_KEY;
		break;
	case CS_CLAIMSET:
	case CS_CLAIMCLR:
		if (value & CLAIM_DEBUGGER)
			device_object(dev, RULE_CLAIM, "the debugger's claim tag was written");
		if (offset == CS_CLAIMSET)
			dev->claim |= value & CLAIM_TAGS;
		else
			dev->claim &= ~value;
		if (dev->ops->take)
			atb_audit(dev->machine, NULL);
		break;
	case CS_MANAGEMENT:
		if (value)
			device_object(dev, RULE_UNMODELLED, "integration mode");
		break;
	default:
		device_no_register(dev, offset);
	}
	update_status(dev);
}

/*
 * The hardware ignores the write. That is a driver's mistake, but for the OS
 * lock, which may as well be tried before the software lock as after it.
 */
static void drop_write(struct device *dev, unsigned int offset, uint32_t value)
{
	if (dev->config.kind != DEV_ETM || offset != TRCOSLAR || value)
		device_object(dev, RULE_LOCK, "write of %#x to %#05x while locked", value, offset);
}

void device_write(struct device *dev, unsigned int offset, uint32_t value)
{
	if (dev->locked && offset != CS_LAR)
		drop_write(dev, offset, value);
	else if (offset >= CS_MANAGEMENT)
		write_management(dev, offset, value);
	else
		dev->ops->write(dev, offset, value);

	reg_set(dev, offset, reg_get(dev, offset));
}

void device_read(struct device *dev, unsigned int offset, uint32_t seen)
{
	/* A tracer's claim tags are trace registers, which its OS lock may guard. */
	if (offset == CS_CLAIMCLR && dev->config.kind == DEV_ETM && dev->frame &&
	    to_etm(dev)->locked_by_reset)
		device_object(dev, RULE_LOCK, "claim tags read under the OS lock of a reset");
	if (offset < CS_MANAGEMENT && dev->ops->read)
		dev->ops->read(dev, offset, seen);
}
