// SPDX-License-Identifier: GPL-2.0-only
/*
 * csperf-etm4: binding ETMv4 and ETE tracers, and following their CPUs' comings
 * and goings.
 *
 * A tracer has power only while its CPU does, so it is touched only from that
 * CPU. One whose CPU is offline is bound, and registered when the CPU comes up.
 */
#include <linux/acpi.h>
#include <linux/cpu.h>
#include <linux/csperf-driver.h>
#include <linux/pm_runtime.h>

#include "etm4.h"

DEFINE_PER_CPU(struct etm4 *, etm4_of_cpu);
static enum cpuhp_state hotplug_state;

struct etm4_call {
	struct etm4 *etm;
	const char *problem;
};

static void identify_here(void *data)
{
	struct etm4_call *call = data;

	call->problem = etm4_identify(call->etm);
}

/* The CPU must be online and stay so, and the device must be powered. */
static int etm4_register(struct etm4 *etm)
{
	struct etm4_call call = { etm, "its CPU does not answer" };

	smp_call_function_single(etm->cpu, identify_here, &call, true);
	if (call.problem)
		return csperf_refuse(etm->hw.dev, call.problem);

	return csperf_register(&etm->hw, &(struct csperf_desc) {
		.kind = CSPERF_TRACER,
		.name = etm4_is_ete(etm) ? "ete" : NULL,
		.ops = &etm4_ops,
		.source = &etm4_source_ops,
		.groups = etm4_groups,
		.cpu = etm->cpu,
		.features = etm4_features(&etm->caps),
		.comparators = etm4_nr_comparators(&etm->caps),
		.min_cc_threshold = FIELD_GET(TRCIDR3_CCITMIN, etm->caps.idr[3]),
	});
}

/* A tracer that fails must not keep its CPU from coming up. */
static int etm4_cpu_online(unsigned int cpu)
{
	struct etm4 *etm = per_cpu(etm4_of_cpu, cpu);

	if (etm && !etm->hw.node && !pm_runtime_resume_and_get(etm->hw.dev)) {
		etm4_register(etm);
		pm_runtime_put(etm->hw.dev);
	}

	return 0;
}

/* The next enable claims the tracer again. An idle state may have taken the claim already. */
static int etm4_cpu_offline(unsigned int cpu)
{
	struct etm4 *etm = per_cpu(etm4_of_cpu, cpu);

	guard(irqsave)();
	if (etm) {
		etm4_ops.lost(&etm->hw);
		etm4_ops.close(&etm->hw);
	}

	return 0;
}

/* A device tree points to a tracer's CPU. In ACPI it is the tracer's parent. */
static int find_cpu(struct device *dev)
{
	struct fwnode_handle *own = dev_fwnode(dev);
	struct fwnode_handle *node __free(fwnode_handle) =
		is_acpi_node(own) ? fwnode_get_parent(own) : fwnode_find_reference(own, "cpu", 0);
	int cpu;

	for_each_possible_cpu(cpu)
		if (get_cpu_device(cpu) && device_match_fwnode(get_cpu_device(cpu), node))
			return cpu;

	return csperf_refuse(dev, is_acpi_node(own) ? "its parent is no usable CPU" :
			     "its cpu property is missing or names no usable CPU");
}

static void forget_here(void *unused)
{
	this_cpu_write(etm4_of_cpu, NULL);
}

/* guests.c uses the pointer with interrupts off, so an online CPU clears its own. */
static void etm4_forget(struct etm4 *etm)
{
	if (smp_call_function_single(etm->cpu, forget_here, NULL, true))
		WRITE_ONCE(per_cpu(etm4_of_cpu, etm->cpu), NULL);
}

/* Where firmware gives a frame, the system registers may not work. */
static int etm4_probe(struct device *dev, const struct resource *regs, const void *compatible)
{
	struct etm4 *etm = devm_kzalloc(dev, sizeof(*etm), GFP_KERNEL);
	int ret;

	if (!etm)
		return -ENOMEM;
	if (compatible && !device_is_compatible(dev, compatible))
		return -ENODEV;

	/* Under ACPI, power is the firmware's business. */
	etm->skip_power_up = has_acpi_companion(dev) ||
			     device_property_present(dev, "arm,coresight-loses-context-with-cpu") ||
			     device_property_present(dev, "qcom,skip-power-up");
	etm->cpu = find_cpu(dev);
	ret = etm->cpu < 0 ? etm->cpu : csperf_hw_init(&etm->hw, dev, regs);
	if (ret)
		return ret;

	guard(cpus_read_lock)();
	if (cmpxchg(per_cpu_ptr(&etm4_of_cpu, etm->cpu), NULL, etm)) {
		dev_err(dev, "%pfw: refused: CPU %d already has a tracer\n", dev_fwnode(dev),
			etm->cpu);
		return -ENODEV;
	}

	ret = cpu_online(etm->cpu) ? etm4_register(etm) : 0;
	if (ret)
		etm4_forget(etm);

	return ret;
}

static void etm4_remove(struct csperf_hw *hw)
{
	guard(cpus_read_lock)();
	csperf_unregister(hw);
	etm4_forget(to_etm4(hw));
}

/* The bus lets through PrimeCells that have no DEVARCH to compare, so the name counts too. */
static struct amba_cs_uci_id etm4_uci = {
	.devarch = TRCDEVARCH_ETM4,
	.devarch_mask = TRCDEVARCH_MASK,
	.devtype = TRCDEVTYPE_PE_TRACE,
	.data = "arm,coresight-etm4x",
};

/* Each core has a part number of its own, so take any with a JEDEC designer code. */
#define PID_JEDEC	BIT(19)

static const struct amba_id etm4_amba_ids[] = {
	{ .id = PID_JEDEC, .mask = PID_JEDEC, .data = &etm4_uci },
	{ }
};
MODULE_DEVICE_TABLE(amba, etm4_amba_ids);

static const struct of_device_id etm4_of_ids[] = {
	{ .compatible = "arm,coresight-etm4x-sysreg" },
	{ .compatible = "arm,embedded-trace-extension" },
	{ }
};
MODULE_DEVICE_TABLE(of, etm4_of_ids);

static const struct acpi_device_id etm4_acpi_ids[] = {
	{ .id = "ARMHC500" },
	{ }
};
MODULE_DEVICE_TABLE(acpi, etm4_acpi_ids);

static struct csperf_driver etm4_driver = {
	.probe = etm4_probe,
	.remove = etm4_remove,
	.amba = { .drv.name = "csperf-etm4", .id_table = etm4_amba_ids },
	.platform.driver = {
		.name = "csperf-etm4",
		.of_match_table = etm4_of_ids,
		.acpi_match_table = etm4_acpi_ids,
	},
};

static int __init etm4_init(void)
{
	int ret = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "csperf/etm4:online",
					    etm4_cpu_online, etm4_cpu_offline);

	if (ret < 0)
		return ret;
	hotplug_state = ret;

	etm4_guests_init();
	ret = csperf_driver_register(&etm4_driver);
	if (ret) {
		etm4_guests_exit();
		cpuhp_remove_state_nocalls(hotplug_state);
	}

	return ret;
}
module_init(etm4_init);

static void __exit etm4_exit(void)
{
	csperf_driver_unregister(&etm4_driver);
	etm4_guests_exit();
	cpuhp_remove_state_nocalls(hotplug_state);
}
module_exit(etm4_exit);

MODULE_DESCRIPTION("CoreSight ETMv4 and ETE tracers for coresight-etm-perf");
MODULE_LICENSE("GPL");
CSPERF_IMPORT();
