// SPDX-License-Identifier: GPL-2.0-only
/*
 * csperf-etm4: binding ETMv4 tracers, and following their CPUs' comings and
 * goings.
 *
 * A tracer has power only while its CPU does, so it is touched only from that
 * CPU. One whose CPU is offline is bound, and registered when the CPU comes up.
 */
#include <linux/amba/bus.h>
#include <linux/cpu.h>
#include <linux/cpu_pm.h>
#include <linux/csperf-mgmt.h>
#include <linux/of.h>
#include <linux/pm_runtime.h>
#include <linux/rcupdate.h>

#include "etm4.h"

/* Set and cleared atomically, with the CPU hotplug lock held for reading. */
static DEFINE_PER_CPU(struct etm4 *, cpu_tracer);
static enum cpuhp_state hotplug_state;

struct etm4_call {
	struct etm4 *etm;
	int (*function)(struct etm4 *etm);
	int result;
};

static void call_here(void *data)
{
	struct etm4_call *call = data;

	call->result = call->function(call->etm);
}

static int call_on_cpu(struct etm4 *etm, int (*function)(struct etm4 *etm))
{
	struct etm4_call call = { etm, function, -ENODEV };

	smp_call_function_single(etm->cpu, call_here, &call, true);
	return call.result;
}

static int release_if_idle(struct etm4 *etm)
{
	if (!etm->config)
		etm4_release(etm);

	return 0;
}

static int open_here(struct etm4 *etm)
{
	int ret = etm4_claim(etm);

	/* No hotplug callback may be left to drop the claim. */
	if (!cpu_active(etm->cpu))
		etm4_release(etm);

	return ret;
}

static int etm4_open(struct csperf_hw *hw, bool as_sink)
{
	return open_here(to_etm4(hw));
}

/* If the CPU is offline, the claim went with it. */
static void etm4_close(struct csperf_hw *hw)
{
	release_if_idle(to_etm4(hw));
}

static const struct csperf_ops etm4_ops = {
	.owner = THIS_MODULE,
	.open = etm4_open,
	.close = etm4_close,
};

static const struct csperf_source_ops etm4_source_ops = {
	.enable = etm4_enable,
	.disable = etm4_disable,
};

/* The CPU must be online and stay so, and the device must be powered. */
static int etm4_register(struct etm4 *etm)
{
	struct csperf_desc desc = {
		.kind = CSPERF_TRACER,
		.ops = &etm4_ops,
		.source = &etm4_source_ops,
		.groups = etm4_groups,
		.cpu = etm->cpu,
	};

	if (call_on_cpu(etm, etm4_identify)) {
		dev_err(etm->hw.dev, "%pOF: refused: it is not an ETMv4 (TRCIDR1 %#x)\n",
			dev_of_node(etm->hw.dev), etm->caps.idr[1]);
		return -ENODEV;
	}
	desc.features = etm4_features(&etm->caps);
	desc.comparators = etm4_nr_comparators(&etm->caps);
	desc.min_cc_threshold = FIELD_GET(TRCIDR3_CCITMIN, etm->caps.idr[3]);

	return csperf_register(&etm->hw, &desc);
}

/* A tracer that fails must not keep its CPU from coming up. */
static int etm4_cpu_online(unsigned int cpu)
{
	struct etm4 *etm = per_cpu(cpu_tracer, cpu);

	if (etm && !etm->hw.node && !pm_runtime_resume_and_get(etm->hw.dev)) {
		etm4_register(etm);
		pm_runtime_put(etm->hw.dev);
	}

	return 0;
}

/* A tracer that is still running is released when it is disabled. */
static int etm4_cpu_offline(unsigned int cpu)
{
	struct etm4 *etm = per_cpu(cpu_tracer, cpu);

	return etm ? call_on_cpu(etm, release_if_idle) : 0;
}

static int etm4_cpu_pm(struct notifier_block *block, unsigned long action, void *data)
{
	struct etm4 *etm = this_cpu_read(cpu_tracer);

	if (!etm)
		return NOTIFY_DONE;

	if (action == CPU_PM_ENTER)
		etm4_power_down(etm);
	else if (action == CPU_PM_EXIT || action == CPU_PM_ENTER_FAILED)
		etm4_power_up(etm);

	return NOTIFY_OK;
}

static struct notifier_block cpu_pm_notifier = {
	.notifier_call = etm4_cpu_pm,
};

static int read_firmware(struct etm4 *etm, struct device *dev)
{
	struct device_node *np = dev_of_node(dev);
	struct device_node *cpu __free(device_node) = of_parse_phandle(np, "cpu", 0);

	etm->loses_context = of_property_read_bool(np, "arm,coresight-loses-context-with-cpu");
	etm->skip_power_up = of_property_read_bool(np, "qcom,skip-power-up");
	etm->cpu = cpu ? of_cpu_node_to_id(cpu) : -ENODEV;
	if (etm->cpu >= 0)
		return 0;

	dev_err(dev, "%pOF: refused: its cpu property is missing or names no usable CPU\n", np);
	return -ENODEV;
}

static void etm4_detach(struct etm4 *etm)
{
	WRITE_ONCE(per_cpu(cpu_tracer, etm->cpu), NULL);
	/* The power notifier runs with interrupts off. */
	synchronize_rcu();
}

static int etm4_attach(struct etm4 *etm)
{
	struct device *dev = etm->hw.dev;
	int ret;

	guard(cpus_read_lock)();

	if (cmpxchg(per_cpu_ptr(&cpu_tracer, etm->cpu), NULL, etm)) {
		dev_err(dev, "%pOF: refused: CPU %d already has a tracer\n", dev_of_node(dev),
			etm->cpu);
		return -ENODEV;
	}

	ret = cpu_online(etm->cpu) ? etm4_register(etm) : 0;
	if (ret)
		etm4_detach(etm);

	return ret;
}

static int etm4_probe(struct amba_device *adev, const struct amba_id *id)
{
	struct device *dev = &adev->dev;
	struct etm4 *etm;
	int ret;

	/* The ID table lets through PrimeCells that have no DEVARCH to compare. */
	if (!of_device_is_compatible(dev_of_node(dev), "arm,coresight-etm4x"))
		return -ENODEV;

	etm = devm_kzalloc(dev, sizeof(*etm), GFP_KERNEL);
	if (!etm)
		return -ENOMEM;

	ret = read_firmware(etm, dev) ?: csperf_hw_init(&etm->hw, dev, &adev->res) ?:
	      etm4_attach(etm);
	if (!ret)
		pm_runtime_put(dev);

	return ret;
}

static void etm4_remove(struct amba_device *adev)
{
	struct etm4 *etm = to_etm4(dev_get_drvdata(&adev->dev));

	guard(cpus_read_lock)();
	csperf_unregister(&etm->hw);
	etm4_detach(etm);
	pm_runtime_get_noresume(&adev->dev);
}

static struct amba_cs_uci_id etm4_uci = {
	.devarch = TRCDEVARCH_ETM4,
	.devarch_mask = TRCDEVARCH_MASK,
	.devtype = TRCDEVTYPE_PE_TRACE,
};

/* Each core has a part number of its own, so take any with a JEDEC designer code. */
#define PID_JEDEC	BIT(19)

static const struct amba_id etm4_ids[] = {
	{ .id = PID_JEDEC, .mask = PID_JEDEC, .data = &etm4_uci },
	{ }
};
MODULE_DEVICE_TABLE(amba, etm4_ids);

static struct amba_driver etm4_driver = {
	.drv = {
		.name = "csperf-etm4",
		.pm = pm_ptr(&csperf_pm_ops),
	},
	.probe = etm4_probe,
	.remove = etm4_remove,
	.id_table = etm4_ids,
};

static int __init etm4_init(void)
{
	int ret = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "csperf/etm4:online",
					    etm4_cpu_online, etm4_cpu_offline);

	if (ret < 0)
		return ret;
	hotplug_state = ret;

	ret = cpu_pm_register_notifier(&cpu_pm_notifier);
	if (ret)
		goto remove_state;

	ret = amba_driver_register(&etm4_driver);
	if (ret)
		goto unregister_notifier;

	return 0;

unregister_notifier:
	cpu_pm_unregister_notifier(&cpu_pm_notifier);
remove_state:
	cpuhp_remove_state_nocalls(hotplug_state);
	return ret;
}
module_init(etm4_init);

static void __exit etm4_exit(void)
{
	amba_driver_unregister(&etm4_driver);
	cpu_pm_unregister_notifier(&cpu_pm_notifier);
	/* Unregistering does not wait for a CPU that is inside the notifier. */
	synchronize_rcu();
	cpuhp_remove_state_nocalls(hotplug_state);
}
module_exit(etm4_exit);

MODULE_DESCRIPTION("CoreSight ETMv4 tracer for coresight-etm-perf");
MODULE_LICENSE("GPL");
CSPERF_IMPORT();
