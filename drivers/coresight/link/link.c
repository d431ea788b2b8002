// SPDX-License-Identifier: GPL-2.0-only
/*
 * csperf-link: funnels and replicators, programmable or static, and the TPIU.
 *
 * We never trace to a TPIU. But one that is running with nothing plugged in
 * stalls the replicator in front of it, and with that the sink beside it.
 */
#include <linux/csperf-driver.h>

#define FUNNEL_CTRL		0x000
#define FUNNEL_CTRL_HOLD	GENMASK(11, 8)
#define FUNNEL_PRIORITY		0x004

/* Eight transfers from one input at a time, as each switch costs an ID byte. */
#define FUNNEL_HOLD		7

#define REPLICATOR_IDFILTER(n)	(4 * (n))
#define REPLICATOR_PASS		0x00
#define REPLICATOR_BLOCK	0xff

#define TPIU_FFSR		0x300
#define TPIU_FFSR_STOPPED	BIT(1)
#define TPIU_FFCR		0x304
#define TPIU_FFCR_FLUSH		BIT(6)
#define TPIU_FFCR_STOP_ON_FLUSH	BIT(12)

static int link_open(struct csperf_hw *hw, bool as_sink)
{
	return csperf_claim(hw);
}

static void funnel_steer(struct csperf_hw *hw, u32 inputs, unsigned int output)
{
	csperf_write(hw, FUNNEL_CTRL, FIELD_PREP(FUNNEL_CTRL_HOLD, FUNNEL_HOLD) | inputs);
}

static int funnel_open(struct csperf_hw *hw, bool as_sink)
{
	int ret = csperf_claim(hw);

	if (ret)
		return ret;
	/* Priorities may change only while all inputs are off. Equal ones take turns. */
	funnel_steer(hw, 0, 0);
	csperf_write(hw, FUNNEL_PRIORITY, 0);

	return 0;
}

/* Both filters are written each time, as some replicators forget them when idle. */
static void replicator_steer(struct csperf_hw *hw, u32 inputs, unsigned int output)
{
	csperf_write(hw, REPLICATOR_IDFILTER(!output), REPLICATOR_BLOCK);
	csperf_write(hw, REPLICATOR_IDFILTER(output), inputs ? REPLICATOR_PASS : REPLICATOR_BLOCK);
}

static int tpiu_open(struct csperf_hw *hw, bool as_sink)
{
	int ret = csperf_claim(hw);
	u32 status;

	if (ret)
		return ret;

	csperf_write(hw, TPIU_FFCR, TPIU_FFCR_STOP_ON_FLUSH);
	csperf_write(hw, TPIU_FFCR, TPIU_FFCR_STOP_ON_FLUSH | TPIU_FFCR_FLUSH);
	/* It may only be idle for want of a clock, and the sink beside it then works. */
	if (csperf_wait(hw, TPIU_FFSR, TPIU_FFSR_STOPPED, TPIU_FFSR_STOPPED, &status))
		csperf_complain(hw, "does not stop, and may stall the sink beside it");

	return 0;
}

#define LINK_OPS(open_it) (&(const struct csperf_ops) {	\
	.owner = THIS_MODULE,				\
	.open = (open_it),				\
	.close = csperf_release,			\
	.lost = csperf_claim_lost,			\
})

static const struct csperf_ops static_ops = { THIS_MODULE };
static const struct csperf_link_ops funnel_ops = { funnel_steer };
static const struct csperf_link_ops replicator_ops = { replicator_steer };

static const struct csperf_desc funnel = {
	CSPERF_FUNNEL, LINK_OPS(funnel_open), .link = &funnel_ops
};

static const struct csperf_desc replicator = {
	CSPERF_REPLICATOR, LINK_OPS(link_open), .link = &replicator_ops
};

static const struct csperf_desc tpiu = { CSPERF_TPIU, LINK_OPS(tpiu_open) };
static const struct csperf_desc static_funnel = { CSPERF_FUNNEL, &static_ops };
static const struct csperf_desc static_replicator = { CSPERF_REPLICATOR, &static_ops };

/* Replicators come out of reset open and TPIUs running. Shut them, unless a debugger has them. */
static void link_quiesce(struct csperf_hw *hw, const struct csperf_desc *desc)
{
	if ((desc != &replicator && desc != &tpiu) || desc->ops->open(hw, false))
		return;
	if (desc->link)
		desc->link->steer(hw, 0, 0);
	desc->ops->close(hw);
}

/* A static link has no registers, but may have clocks and a power domain. */
static int link_probe(struct device *dev, const struct resource *regs, const void *data)
{
	struct csperf_hw *hw = devm_kzalloc(dev, sizeof(*hw), GFP_KERNEL);
	const struct csperf_desc *desc = data;
	int ret;

	if (!hw)
		return -ENOMEM;

	ret = desc->ops == &static_ops ? csperf_hw_init(hw, dev, NULL) :
	      csperf_need_regs(dev, regs) ?: csperf_hw_init(hw, dev, regs);
	if (ret)
		return ret;
	link_quiesce(hw, desc);

	return csperf_register(hw, desc);
}

static const struct amba_id link_amba_ids[] = {
	CSPERF_AMBA_ID(0x000bb908, &funnel),
	CSPERF_AMBA_ID(0x000bb909, &replicator),
	CSPERF_AMBA_ID(0x000bb912, &tpiu),
	CSPERF_AMBA_ID(0x0004b912, &tpiu),
	/* SoC-600 */
	CSPERF_AMBA_ID(0x000bb9eb, &funnel),
	CSPERF_AMBA_ID(0x000bb9ec, &replicator),
	CSPERF_AMBA_ID(0x000bb9e7, &tpiu),
	{ }
};
MODULE_DEVICE_TABLE(amba, link_amba_ids);

static const struct of_device_id static_ids[] = {
	{ .compatible = "arm,coresight-static-funnel", .data = &static_funnel },
	{ .compatible = "arm,coresight-static-replicator", .data = &static_replicator },
	{ }
};
MODULE_DEVICE_TABLE(of, static_ids);

static const struct acpi_device_id link_acpi_ids[] = {
	{ .id = "ARMHC9FF", .driver_data = (kernel_ulong_t)&funnel },
	{ .id = "ARMHC9FE", .driver_data = (kernel_ulong_t)&static_funnel },
	{ .id = "ARMHC98D", .driver_data = (kernel_ulong_t)&replicator },
	{ .id = "ARMHC985", .driver_data = (kernel_ulong_t)&static_replicator },
	{ .id = "ARMHC979", .driver_data = (kernel_ulong_t)&tpiu },
	{ }
};
MODULE_DEVICE_TABLE(acpi, link_acpi_ids);

static struct csperf_driver link_driver = {
	.probe = link_probe,
	.amba = { .drv.name = "csperf-link", .id_table = link_amba_ids },
	.platform.driver = {
		.name = "csperf-static-link",
		.of_match_table = static_ids,
		.acpi_match_table = link_acpi_ids,
	},
};
module_csperf_driver(link_driver);

MODULE_DESCRIPTION("CoreSight funnels and replicators for coresight-etm-perf");
MODULE_LICENSE("GPL");
CSPERF_IMPORT();
