// SPDX-License-Identifier: GPL-2.0-only
/*
 * csperf-tmc: binding trace memory controllers. The hardware says which of
 * the three kinds each one is.
 */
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
		/* Otherwise it would be its CPUs' default sink, in place of one that works. */
		if (FIELD_GET(CS_AUTH_INVASIVE, csperf_read(&tmc->hw, CS_AUTHSTATUS)) !=
		    CS_AUTH_ENABLED)
			return csperf_refuse(dev, "only the secure world may use this ETR");
		desc->kind = CSPERF_ETR;
		return tmc_etr_describe(tmc, devid, desc);
	default:
		dev_err(dev, "%pfw: refused: it is no ETB, ETF or ETR (DEVID %#x)\n",
			dev_fwnode(dev), devid);
		return -ENODEV;
	}
}

static int tmc_probe(struct device *dev, const struct resource *regs, const void *data)
{
	struct tmc *tmc = devm_kzalloc(dev, sizeof(*tmc), GFP_KERNEL);
	struct csperf_desc desc = {};
	int ret;

	if (!tmc)
		return -ENOMEM;

	ret = csperf_need_regs(dev, regs) ?: csperf_hw_init(&tmc->hw, dev, regs);
	if (ret)
		return ret;
	/* The low byte of the part number tells; ACPI's IDs do not. */
	tmc->soc600 = (csperf_read(&tmc->hw, CS_PIDR0) ^ PID_SOC400) & 0xff;

	return tmc_describe(tmc, &desc) ?: csperf_register(&tmc->hw, &desc);
}

static const struct amba_id tmc_amba_ids[] = {
	CSPERF_AMBA_ID(PID_SOC400, NULL),
	CSPERF_AMBA_ID(PID_SOC600_ETR, NULL),
	CSPERF_AMBA_ID(PID_SOC600_ETB, NULL),
	CSPERF_AMBA_ID(PID_SOC600_ETF, NULL),
	{ }
};
MODULE_DEVICE_TABLE(amba, tmc_amba_ids);

static const struct acpi_device_id tmc_acpi_ids[] = {
	{ .id = "ARMHC501" },
	{ .id = "ARMHC97C" },
	{ }
};
MODULE_DEVICE_TABLE(acpi, tmc_acpi_ids);

static struct csperf_driver tmc_driver = {
	.probe = tmc_probe,
	.amba = { .drv.name = "csperf-tmc", .id_table = tmc_amba_ids },
	.platform.driver = { .name = "csperf-tmc", .acpi_match_table = tmc_acpi_ids },
};
module_csperf_driver(tmc_driver);

MODULE_DESCRIPTION("CoreSight TMC (ETB, ETF and ETR) for coresight-etm-perf");
MODULE_LICENSE("GPL");
CSPERF_IMPORT();
