// SPDX-License-Identifier: GPL-2.0-only
/*
 * csperf-tmc: binding trace memory controllers. The hardware says which of
 * the three kinds each one is.
 */
#include <linux/amba/bus.h>
#include <linux/pm_runtime.h>
#include <linux/property.h>

#include "tmc.h"

#define PID_SOC400	0x000bb961
#define PID_SOC600_ETR	0x000bb9e8
#define PID_SOC600_ETB	0x000bb9e9
#define PID_SOC600_ETF	0x000bb9ea

static int tmc_describe(struct tmc *tmc, struct csperf_desc *desc)
{
	u32 devid = csperf_read(&tmc->hw, CS_DEVID);
	struct device *dev = tmc->hw.dev;

	switch (FIELD_GET(TMC_DEVID_CONFIG, devid)) {
	case TMC_CONFIG_ETB:
		desc->kind = CSPERF_ETB;
		return tmc_sram_describe(tmc, desc);
	case TMC_CONFIG_ETF:
		desc->kind = CSPERF_ETF;
		return tmc_sram_describe(tmc, desc);
	case TMC_CONFIG_ETR:
		desc->kind = CSPERF_ETR;
		return tmc_etr_describe(tmc, devid, desc);
	default:
		dev_err(dev, "%pfw: refused: it is no ETB, ETF or ETR (DEVID %#x)\n",
			dev_fwnode(dev), devid);
		return -ENODEV;
	}
}

static int tmc_probe(struct amba_device *adev, const struct amba_id *id)
{
	struct device *dev = &adev->dev;
	struct tmc *tmc = devm_kzalloc(dev, sizeof(*tmc), GFP_KERNEL);
	struct csperf_desc desc = {};
	int ret;

	if (!tmc)
		return -ENOMEM;
	tmc->soc600 = id->id != PID_SOC400;

	ret = csperf_hw_init(&tmc->hw, dev, &adev->res) ?: tmc_describe(tmc, &desc) ?:
	      csperf_register(&tmc->hw, &desc);
	if (!ret)
		pm_runtime_put(dev);

	return ret;
}

/* Also at shutdown: an ETR must not go on writing into the next kernel's memory. */
static void tmc_shutdown(struct amba_device *adev)
{
	csperf_unregister(dev_get_drvdata(&adev->dev));
}

static void tmc_remove(struct amba_device *adev)
{
	tmc_shutdown(adev);
	pm_runtime_get_noresume(&adev->dev);
}

static const struct amba_id tmc_ids[] = {
	{ .id = PID_SOC400, .mask = CS_PID_MASK },
	{ .id = PID_SOC600_ETR, .mask = CS_PID_MASK },
	{ .id = PID_SOC600_ETB, .mask = CS_PID_MASK },
	{ .id = PID_SOC600_ETF, .mask = CS_PID_MASK },
	{ }
};
MODULE_DEVICE_TABLE(amba, tmc_ids);

static struct amba_driver tmc_driver = {
	.drv = {
		.name = "csperf-tmc",
		.pm = pm_ptr(&csperf_pm_ops),
	},
	.probe = tmc_probe,
	.remove = tmc_remove,
	.shutdown = tmc_shutdown,
	.id_table = tmc_ids,
};
module_amba_driver(tmc_driver);

MODULE_DESCRIPTION("CoreSight TMC (ETB, ETF and ETR) for coresight-etm-perf");
MODULE_LICENSE("GPL");
CSPERF_IMPORT();
