// SPDX-License-Identifier: GPL-2.0-only
/*
 * The Trace Buffer Extension. Firmware describes one device, with a per-CPU
 * interrupt. Each of its CPUs gets a sink when it is first online.
 */
#include <linux/cpuhotplug.h>
#include <linux/mod_devicetable.h>
#include <linux/pm_runtime.h>

#include "aux/cpu.h"
#include "trbe.h"

/**
 * struct trbe_device - the TRBEs that share an interrupt
 * @dev: the hardware device
 * @cpus: their CPUs
 * @percpu: the state of each
 * @irq: the interrupt
 * @hotplug: in the list of the hotplug state
 */
struct trbe_device {
	struct device *dev;
	struct cpumask cpus;
	struct trbe __percpu *percpu;
	int irq;
	struct hlist_node hotplug;
};

static enum cpuhp_state hotplug_state;

static ssize_t align_show(struct device *dev, struct device_attribute *attr, char *text)
{
	return sysfs_emit(text, "%zx\n", trbe_align(to_trbe(dev_get_drvdata(dev))));
}
static DEVICE_ATTR_RO(align);

static ssize_t flag_show(struct device *dev, struct device_attribute *attr, char *text)
{
	return sysfs_emit(text, "%d\n", !!(to_trbe(dev_get_drvdata(dev))->id & TRBIDR_EL1_F));
}
static DEVICE_ATTR_RO(flag);

static struct attribute *trbe_attrs[] = { &dev_attr_align.attr, &dev_attr_flag.attr, NULL };
ATTRIBUTE_GROUPS(trbe);

/* There is nothing to claim, and each start writes every register. */
static const struct csperf_ops trbe_ops = { .owner = THIS_MODULE };

/* Returns why this CPU's TRBE cannot be used, or NULL. */
static const char *trbe_survey(struct trbe *trbe)
{
	if (!FIELD_GET(DFR0_TRACE_BUFFER, read_cpuid(ID_AA64DFR0_EL1)))
		return "it has none";
	trbe->id = read_sysreg_s(SYS_TRBIDR_EL1);

	return trbe_refusal(trbe, read_cpuid_id());
}

static void trbe_register(struct trbe_device *device, struct trbe *trbe, unsigned int cpu)
{
	const char *refusal = trbe_survey(trbe);
	struct csperf_desc desc = {
		.kind = CSPERF_TRBE,
		.ops = &trbe_ops,
		.sink = &trbe_sink_ops,
		.groups = trbe_groups,
		.cpu = cpu,
		.size = SZ_1M,
		.align = trbe_align(trbe),
	};

	trbe->surveyed = true;
	if (refusal) {
		dev_err(device->dev, "cannot use the TRBE of CPU %u: %s\n", cpu, refusal);
		return;
	}
	trbe_reset();
	trbe->hw.dev = device->dev;
	csperf_register(&trbe->hw, &desc);
}

/* A TRBE that fails must not keep its CPU from coming up. */
static int trbe_cpu_online(unsigned int cpu, struct hlist_node *node)
{
	struct trbe_device *device = container_of(node, struct trbe_device, hotplug);
	struct trbe *trbe = per_cpu_ptr(device->percpu, cpu);

	if (!cpumask_test_cpu(cpu, &device->cpus))
		return 0;
	if (!trbe->surveyed)
		trbe_register(device, trbe, cpu);
	if (trbe->hw.node)
		enable_percpu_irq(device->irq, irq_get_trigger_type(device->irq));

	return 0;
}

/* The core stops a TRBE that is still running, and flags what did not fit. */
static int trbe_cpu_offline(unsigned int cpu, struct hlist_node *node)
{
	struct trbe_device *device = container_of(node, struct trbe_device, hotplug);

	if (per_cpu_ptr(device->percpu, cpu)->hw.node)
		disable_percpu_irq(device->irq);

	return 0;
}

static void trbe_release(struct trbe_device *device)
{
	int cpu;

	cpus_read_lock();
	for_each_cpu(cpu, &device->cpus)
		if (per_cpu_ptr(device->percpu, cpu)->hw.node)
			csperf_unregister(&per_cpu_ptr(device->percpu, cpu)->hw);
	cpus_read_unlock();
	free_percpu_irq(device->irq, device->percpu);
}

static int trbe_probe(struct platform_device *pdev)
{
	struct device *dev = &pdev->dev;
	struct trbe_device *device;
	int ret;

	if (csperf_aux_kpti()) {
		dev_err(dev, "cannot use TRBE: %s\n", CSPERF_AUX_KPTI);
		return -ENODEV;
	}

	device = devm_kzalloc(dev, sizeof(*device), GFP_KERNEL);
	if (!device)
		return -ENOMEM;
	device->dev = dev;
	device->percpu = devm_alloc_percpu(dev, struct trbe);
	if (!device->percpu)
		return -ENOMEM;
	platform_set_drvdata(pdev, device);

	device->irq = csperf_aux_ppi(pdev, &device->cpus);
	if (device->irq < 0)
		return dev_err_probe(dev, device->irq, "firmware gives it no per-CPU interrupt\n");

	/* A TRBE has its CPU's power, but the core asks for that of every device on a path. */
	pm_runtime_no_callbacks(dev);
	ret = devm_pm_runtime_enable(dev);
	if (ret)
		return ret;

	ret = request_percpu_irq_affinity(device->irq, trbe_interrupt, KBUILD_MODNAME,
					  &device->cpus, device->percpu);
	if (ret)
		return dev_err_probe(dev, ret, "cannot have its interrupt\n");

	ret = cpuhp_state_add_instance(hotplug_state, &device->hotplug);
	if (ret)
		trbe_release(device);

	return ret;
}

static void trbe_remove(struct platform_device *pdev)
{
	struct trbe_device *device = platform_get_drvdata(pdev);

	cpuhp_state_remove_instance(hotplug_state, &device->hotplug);
	trbe_release(device);
}

static const struct of_device_id trbe_of_ids[] = {
	{ .compatible = "arm,trace-buffer-extension" },
	{ }
};
MODULE_DEVICE_TABLE(of, trbe_of_ids);

/* The device that the kernel makes from ACPI's MADT. */
static const struct platform_device_id trbe_ids[] = {
	{ .name = "arm,trbe" },
	{ }
};
MODULE_DEVICE_TABLE(platform, trbe_ids);

static struct platform_driver trbe_driver = {
	.probe = trbe_probe,
	.remove = trbe_remove,
	.id_table = trbe_ids,
	.driver = {
		.name = "csperf-trbe",
		.of_match_table = trbe_of_ids,
	},
};

static int __init trbe_init(void)
{
	int ret;

	ret = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "csperf/trbe:online", trbe_cpu_online,
				      trbe_cpu_offline);
	if (ret < 0)
		return ret;
	hotplug_state = ret;

	ret = platform_driver_register(&trbe_driver);
	if (ret)
		cpuhp_remove_multi_state(hotplug_state);

	return ret;
}
module_init(trbe_init);

static void __exit trbe_exit(void)
{
	platform_driver_unregister(&trbe_driver);
	cpuhp_remove_multi_state(hotplug_state);
}
module_exit(trbe_exit);

MODULE_DESCRIPTION("Arm Trace Buffer Extension sink for coresight-etm-perf");
MODULE_LICENSE("GPL");
CSPERF_IMPORT();
