// SPDX-License-Identifier: GPL-2.0-only
/*
 * What every driver needs for its hardware: registers, clocks, and a way to
 * report that it has failed.
 */
#include <linux/amba/bus.h>
#include <linux/pm_runtime.h>
#include <linux/property.h>

#include "graph.h"

/* A failed device costs a time-out each time it is tried, so not too often. */
#define REST_JIFFIES	(HZ / 10)

/**
 * csperf_hw_init() - map a device's registers and start its clocks
 * @hw: to be filled in; becomes the driver data of @dev
 * @dev: the device being probed, which is runtime active
 * @regs: its registers, or NULL for a static link
 *
 * Everything is device managed. The driver must use csperf_pm_ops.
 *
 * Return: 0 or an error, which has been logged.
 */
int csperf_hw_init(struct csperf_hw *hw, struct device *dev, const struct resource *regs)
{
	hw->dev = dev;
	hw->clks[0].id = "atclk";
	/* The AMBA bus looks after the register clock of its own devices. */
	hw->clks[1].id = dev->bus == &amba_bustype ? NULL : "apb_pclk";

	for (unsigned int i = 0; i < ARRAY_SIZE(hw->clks) && hw->clks[i].id; i++) {
		struct clk *clk = devm_clk_get_optional_enabled(dev, hw->clks[i].id);

		if (IS_ERR(clk))
			return dev_err_probe(dev, PTR_ERR(clk), "cannot start clock %s\n",
					     hw->clks[i].id);
		hw->clks[i].clk = clk;
	}

	if (regs) {
		if (resource_size(regs) < SZ_4K)
			return dev_err_probe(dev, -EINVAL, "%pfw: refused: reg is below 4 KiB\n",
					     dev_fwnode(dev));
		hw->base = devm_ioremap_resource(dev, regs);
		if (IS_ERR(hw->base))
			return PTR_ERR(hw->base);
	}
	dev_set_drvdata(dev, hw);

	return 0;
}

CSPERF_EXPORT(csperf_hw_init);

static int hw_runtime_suspend(struct device *dev)
{
	struct csperf_hw *hw = dev_get_drvdata(dev);

	clk_bulk_disable_unprepare(ARRAY_SIZE(hw->clks), hw->clks);
	return 0;
}

static int hw_runtime_resume(struct device *dev)
{
	struct csperf_hw *hw = dev_get_drvdata(dev);

	return clk_bulk_prepare_enable(ARRAY_SIZE(hw->clks), hw->clks);
}

/*
 * Given no sleep callbacks, the PM core would mark a suspended device active on
 * resume, with its clocks still off.
 */
const struct dev_pm_ops csperf_pm_ops = {
	SYSTEM_SLEEP_PM_OPS(pm_runtime_force_suspend, pm_runtime_force_resume)
	RUNTIME_PM_OPS(hw_runtime_suspend, hw_runtime_resume, NULL)
};

CSPERF_EXPORT(csperf_pm_ops);

/**
 * csperf_catu_map() - get an ETR's CATU ready for a window
 * @etr: an ETR that has one, and is open and disabled
 * @scattered: the window, if the CATU is to make it contiguous; or NULL
 * @addr: with @scattered, set to where the ETR is to write
 *
 * Return: 0, or -EIO after a fault.
 */
int csperf_catu_map(struct csperf_hw *etr, const struct csperf_window *scattered, dma_addr_t *addr)
{
	struct csperf_node *catu = csperf_node_catu(etr->node);

	if (csperf_node_is_resting(catu))
		return -EIO;

	return catu->desc.catu->map(catu->hw, scattered, addr);
}

CSPERF_EXPORT(csperf_catu_map);

/**
 * csperf_complain() - report a flaw of a device that is no reason to leave it alone
 * @hw: the device
 * @what: what it did, to follow its name
 *
 * Only the first since the device was opened is logged, and none during its probe.
 *
 * Context: any.
 */
void csperf_complain(struct csperf_hw *hw, const char *what)
{
	if (hw->node && !xchg(&hw->node->complained, true))
		csperf_log("%s %s", csperf_node_name(hw->node), what);
}

CSPERF_EXPORT(csperf_complain);

/**
 * csperf_fault() - report that an open device has misbehaved
 * @hw: the device
 * @fmt: what it did, to follow its name
 *
 * Only the first fault since the device was opened is logged.
 *
 * Context: any.
 * Return: -EIO, for the driver to pass on.
 */
int csperf_fault(struct csperf_hw *hw, const char *fmt, ...)
{
	struct csperf_node *node = hw->node;
	struct va_format what = { .fmt = fmt };
	va_list args;

	WRITE_ONCE(node->retry_at, jiffies + REST_JIFFIES);
	if (node->faulted)
		return -EIO;
	WRITE_ONCE(node->faulted, true);

	va_start(args, fmt);
	what.va = &args;
	csperf_log("%s %pV; trace is lost until it recovers", csperf_node_name(node), &what);
	va_end(args);

	return -EIO;
}

CSPERF_EXPORT(csperf_fault);
