// SPDX-License-Identifier: GPL-2.0-only
/* The parts that store no trace: funnel, replicator, TPIU, and those that do nothing. */
#include "bus/atb.h"
#include "fault.h"
#include "machine.h"

#define FUNNEL_CTRL		0x000
#define FUNNEL_PRIORITY		0x004
#define FUNNEL_INPUTS		8
#define FUNNEL_CTRL_RESET	0x300

#define REPLICATOR_IDFILTER0	0x000
#define REPLICATOR_IDFILTER1	0x004
#define IDFILTER_CLOSED		0xff

#define TPIU_FFSR		0x300
#define TPIU_FFCR		0x304
#define TPIU_FFSR_STOPPED	BIT(1)
#define TPIU_FFCR_FLUSH		BIT(6)
#define TPIU_FFCR_STOP_ON_FLUSH	BIT(12)

static void routes_changed(struct device *dev)
{
	atb_audit(dev->machine, NULL);
	atb_retry(dev->machine);
}

static void funnel_reset(struct device *dev)
{
	device_identify(dev, dev->config.soc600 ? 0x9eb : 0x908, 0x12);
	reg_set(dev, CS_DEVID, FUNNEL_INPUTS);
	reg_set(dev, FUNNEL_CTRL, FUNNEL_CTRL_RESET);
}

static void funnel_write(struct device *dev, unsigned int offset, uint32_t value)
{
	if (offset == FUNNEL_PRIORITY) {
		reg_set(dev, offset, bits(value, 23, 0));
	} else if (offset == FUNNEL_CTRL) {
		if (bits(value, 11, 8) == 0xf)
			device_object(dev, RULE_CONFIG, "the hold time 0xf is reserved");
		reg_set(dev, offset, bits(value, 11, 0));
		device_set_enabled(dev, bits(value, 7, 0));
		routes_changed(dev);
	} else {
		device_no_register(dev, offset);
	}
}

static unsigned int funnel_route(struct device *dev, unsigned int port, uint8_t id)
{
	if (!dev->frame || (port < FUNNEL_INPUTS && (reg_get(dev, FUNNEL_CTRL) & BIT(port))))
		return ROUTE_OUTPUT(0);
	return ROUTE_STALL;
}

const struct device_ops funnel_ops = {
	.size = sizeof(struct device),
	.reset = funnel_reset,
	.write = funnel_write,
	.route = funnel_route,
};

static void replicator_reset(struct device *dev)
{
	device_identify(dev, dev->config.soc600 ? 0x9ec : 0x909, 0x22);
	reg_set(dev, CS_DEVID, MAX_OUTPUTS);
}

static void replicator_write(struct device *dev, unsigned int offset, uint32_t value)
{
	uint32_t filter = bits(value, 7, 0);

	if (offset != REPLICATOR_IDFILTER0 && offset != REPLICATOR_IDFILTER1) {
		device_no_register(dev, offset);
		return;
	}
	reg_set(dev, offset, filter);
	/* Both outputs are open at reset, which is nobody's doing. */
	if (filter != IDFILTER_CLOSED)
		device_set_enabled(dev, true);
	else if (reg_get(dev, offset ^ REPLICATOR_IDFILTER1) == IDFILTER_CLOSED)
		device_set_enabled(dev, false);
	routes_changed(dev);
}

static unsigned int replicator_route(struct device *dev, unsigned int port, uint8_t id)
{
	unsigned int route = 0;

	for (unsigned int i = 0; i < MAX_OUTPUTS; i++)
		if (!(reg_get(dev, REPLICATOR_IDFILTER0 + 4 * i) & BIT(id >> 4)))
			route |= ROUTE_OUTPUT(i);
	return route;
}

const struct device_ops replicator_ops = {
	.size = sizeof(struct device),
	.reset = replicator_reset,
	.write = replicator_write,
	.route = replicator_route,
};

static void tpiu_reset(struct device *dev)
{
	device_identify(dev, dev->config.soc600 ? 0x9e7 : 0x912, 0x11);
}

static void tpiu_refresh(struct device *dev)
{
	uint32_t ffcr = reg_get(dev, TPIU_FFCR);

	if (!(ffcr & TPIU_FFCR_FLUSH) || fault_active(dev, FAULT_FLUSH_HANG))
		return;
	if (ffcr & TPIU_FFCR_STOP_ON_FLUSH)
		reg_set(dev, TPIU_FFSR, TPIU_FFSR_STOPPED);
	reg_set(dev, TPIU_FFCR, ffcr & ~TPIU_FFCR_FLUSH);
}

static void tpiu_write(struct device *dev, unsigned int offset, uint32_t value)
{
	if (offset == TPIU_FFSR) {
		device_no_register(dev, offset);
		return;
	}
	if (offset == TPIU_FFCR && !(value & TPIU_FFCR_STOP_ON_FLUSH))
		reg_set(dev, TPIU_FFSR, 0);
	reg_set(dev, offset, value);
	tpiu_refresh(dev);
	routes_changed(dev);
}

/* No probe clocks the port, so the TPIU accepts trace only to discard it, once stopped. */
static unsigned int tpiu_route(struct device *dev, unsigned int port, uint8_t id)
{
	return reg_get(dev, TPIU_FFSR) & TPIU_FFSR_STOPPED ? 0 : ROUTE_STALL;
}

const struct device_ops tpiu_ops = {
	.size = sizeof(struct device),
	.reset = tpiu_reset,
	.write = tpiu_write,
	.refresh = tpiu_refresh,
	.route = tpiu_route,
};

static void other_reset(struct device *dev)
{
	device_identify(dev, 0xfff, 0);
}

const struct device_ops other_ops = {
	.size = sizeof(struct device),
	.reset = other_reset,
	.write = reg_set,
};
