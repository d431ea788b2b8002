// SPDX-License-Identifier: GPL-2.0-only
/*
 * csperf-link: funnels and replicators, programmable or static, and the TPIU.
 *
 * We never trace to a TPIU. But one that is running with nothing plugged in
 * stalls the replicator in front of it, and with that the sink beside it.
 */
#include <linux/amba/bus.h>
#include <linux/csperf-mgmt.h>
#include <linux/of.h>
#include <linux/platform_device.h>
#include <linux/pm_runtime.h>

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

static int link_probe(struct device *dev, const struct resource *regs,
		      const struct csperf_desc *desc)
{
	struct csperf_hw *hw = devm_kzalloc(dev, sizeof(*hw), GFP_KERNEL);
	int ret;

	if (!hw)
		return -ENOMEM;

	ret = csperf_hw_init(hw, dev, regs);
	if (ret)
		return ret;
	link_quiesce(hw, desc);

	ret = csperf_register(hw, desc);
	if (!ret)
		pm_runtime_put(dev);

	return ret;
}

static int link_amba_probe(struct amba_device *adev, const struct amba_id *id)
{
	return link_probe(&adev->dev, &adev->res, ((const struct amba_cs_uci_id *)id->data)->data);
}

static void link_amba_remove(struct amba_device *adev)
{
	csperf_unregister(dev_get_drvdata(&adev->dev));
	pm_runtime_get_noresume(&adev->dev);
}

/* The bus takes the data of a CoreSight ID for an amba_cs_uci_id. */
#define LINK_ID(pid, desc) {						\
	.id = (pid),							\
	.mask = CS_PID_MASK,						\
	.data = &(struct amba_cs_uci_id) { .data = (void *)(desc) },	\
}

static const struct amba_id link_amba_ids[] = {
	LINK_ID(0x000bb908, &funnel),
	LINK_ID(0x000bb909, &replicator),
	LINK_ID(0x000bb912, &tpiu),
	LINK_ID(0x0004b912, &tpiu),
	/* SoC-600 */
	LINK_ID(0x000bb9eb, &funnel),
	LINK_ID(0x000bb9ec, &replicator),
	LINK_ID(0x000bb9e7, &tpiu),
	{ }
};
MODULE_DEVICE_TABLE(amba, link_amba_ids);

static struct amba_driver link_amba_driver = {
	.drv = {
		.name = "csperf-link",
		.pm = pm_ptr(&csperf_pm_ops),
	},
	.probe = link_amba_probe,
	.remove = link_amba_remove,
	.id_table = link_amba_ids,
};

static void static_pm_disable(struct device *dev)
{
	pm_runtime_disable(dev);
	pm_runtime_set_suspended(dev);
	pm_runtime_put_noidle(dev);
}

/* A static link has no registers, but may have clocks and a power domain. */
static int static_probe(struct platform_device *pdev)
{
	struct device *dev = &pdev->dev;
	int ret;

	pm_runtime_get_noresume(dev);
	pm_runtime_set_active(dev);
	pm_runtime_enable(dev);

	ret = link_probe(dev, NULL, device_get_match_data(dev));
	if (ret)
		static_pm_disable(dev);

	return ret;
}

static void static_remove(struct platform_device *pdev)
{
	/* The clocks must be running for their managed release. */
	pm_runtime_get_sync(&pdev->dev);
	csperf_unregister(platform_get_drvdata(pdev));
	static_pm_disable(&pdev->dev);
}

static const struct of_device_id static_ids[] = {
	{ .compatible = "arm,coresight-static-funnel", .data = &static_funnel },
	{ .compatible = "arm,coresight-static-replicator", .data = &static_replicator },
	{ }
};
MODULE_DEVICE_TABLE(of, static_ids);

static struct platform_driver static_driver = {
	.driver = {
		.name = "csperf-static-link",
		.of_match_table = static_ids,
		.pm = pm_ptr(&csperf_pm_ops),
	},
	.probe = static_probe,
	.remove = static_remove,
};

static int __init link_init(void)
{
	int ret = amba_driver_register(&link_amba_driver);

	if (ret)
		return ret;

	ret = platform_driver_register(&static_driver);
	if (ret)
		amba_driver_unregister(&link_amba_driver);

	return ret;
}
module_init(link_init);

static void __exit link_exit(void)
{
	platform_driver_unregister(&static_driver);
	amba_driver_unregister(&link_amba_driver);
}
module_exit(link_exit);

MODULE_DESCRIPTION("CoreSight funnels and replicators for coresight-etm-perf");
MODULE_LICENSE("GPL");
CSPERF_IMPORT();
