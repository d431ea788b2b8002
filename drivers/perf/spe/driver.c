// SPDX-License-Identifier: GPL-2.0-only
/*
 * The Statistical Profiling Extension: finding it, and following its CPUs as they
 * come, go and idle.
 *
 * The module has no device table, so it takes the in-tree driver's place only
 * when it is loaded by name.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/bitfield.h>
#include <linux/cpu_pm.h>
#include <linux/cpuhotplug.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/mod_devicetable.h>
#include <linux/platform_device.h>

#include <asm/sysreg.h>

#include "aux/cpu.h"
#include "spe.h"

static enum cpuhp_state hotplug_state;
static unsigned int nr_pmus;

struct survey {
	struct spe *spe;
	const char *refusal;
};

static void survey_cpu(void *data)
{
	struct survey *survey = data;
	struct spe *spe = survey->spe;
	u64 pmbidr;

	survey->refusal = "the CPU has no SPE";
	spe->version = FIELD_GET(DFR0_SPE_VERSION, read_cpuid(ID_AA64DFR0_EL1));
	if (!spe->version)
		return;

	survey->refusal = "firmware or the hypervisor keeps the profiling buffer to itself";
	pmbidr = read_sysreg_s(SYS_PMBIDR_EL1);
	if (pmbidr & PMBIDR_EL1_P)
		return;

	survey->refusal = "its records or their alignment exceed 2 KiB";
	spe->pmsidr = read_sysreg_s(SYS_PMSIDR_EL1);
	spe->device.align = BIT(FIELD_GET(PMBIDR_EL1_ALIGN, pmbidr));
	/* A limit goes by the CPU's smallest page. A buffer of two large ones needs that. */
	spe->device.granule = system_supports_4kb_granule() ? SZ_4K : PAGE_SIZE;
	spe->device.least = BIT(FIELD_GET(PMSIDR_EL1_MAXSIZE, spe->pmsidr));
	if (max(spe->device.align, spe->device.least) > SZ_2K)
		return;
	/* Each record is padded to the alignment, which makes most CPUs' all one size. */
	spe->device.ragged = spe->device.least > spe->device.align;

	/* The bits of events that cannot be filtered on read as zero. */
	survey->refusal = NULL;
	write_sysreg_s(U64_MAX, SYS_PMSEVFR_EL1);
	spe->events = read_sysreg_s(SYS_PMSEVFR_EL1);
}

static int spe_survey(struct spe *spe)
{
	struct survey survey = { .spe = spe, .refusal = "none of its CPUs is online" };

	if (csperf_aux_kpti())
		survey.refusal = CSPERF_AUX_KPTI;
	else
		smp_call_function_any(&spe->cpus, survey_cpu, &survey, true);
	if (!survey.refusal)
		return 0;

	dev_err(spe->dev, "cannot use SPE: %s\n", survey.refusal);
	return -ENODEV;
}

static int spe_cpu_online(unsigned int cpu, struct hlist_node *node)
{
	struct spe *spe = container_of(node, struct spe, hotplug);

	if (!cpumask_test_cpu(cpu, &spe->cpus))
		return 0;

	/* perf lets an event start here before this runs. */
	scoped_guard(irqsave) {
		struct spe_cpu *state = this_cpu_ptr(spe->percpu);

		spe_cpu_halt(state);
		spe_cpu_reset();
		spe_cpu_run(state);
	}
	enable_percpu_irq(spe->irq, irq_get_trigger_type(spe->irq));

	return 0;
}

/* perf stops the CPU's event a little later, and that publishes its samples. */
static int spe_cpu_offline(unsigned int cpu, struct hlist_node *node)
{
	struct spe *spe = container_of(node, struct spe, hotplug);

	if (cpumask_test_cpu(cpu, &spe->cpus))
		disable_percpu_irq(spe->irq);

	return 0;
}

static int spe_cpu_idle(struct notifier_block *block, unsigned long action, void *unused)
{
	struct spe *spe = container_of(block, struct spe, idle);
	struct spe_cpu *cpu = this_cpu_ptr(spe->percpu);

	if (!cpumask_test_cpu(smp_processor_id(), &spe->cpus))
		return NOTIFY_DONE;

	if (action == CPU_PM_ENTER) {
		spe_cpu_halt(cpu);
	} else if (action == CPU_PM_EXIT || action == CPU_PM_ENTER_FAILED) {
		spe_cpu_reset();
		spe_cpu_run(cpu);
	}

	return NOTIFY_OK;
}

static void spe_release_cpus(void *data)
{
	struct spe *spe = data;
	int cpu;

	cpu_pm_unregister_notifier(&spe->idle);
	cpuhp_state_remove_instance(hotplug_state, &spe->hotplug);
	free_percpu_irq(spe->irq, spe->percpu);
	for_each_cpu(cpu, &spe->cpus)
		irq_work_sync(&per_cpu_ptr(spe->percpu, cpu)->complaint);
}

static int spe_take_cpus(struct spe *spe)
{
	int ret;

	ret = request_percpu_irq_affinity(spe->irq, spe_interrupt, KBUILD_MODNAME, &spe->cpus,
					  spe->percpu);
	if (ret)
		return dev_err_probe(spe->dev, ret, "cannot have its interrupt\n");

	ret = cpuhp_state_add_instance(hotplug_state, &spe->hotplug);
	if (ret) {
		free_percpu_irq(spe->irq, spe->percpu);
		return ret;
	}
	spe->idle.notifier_call = spe_cpu_idle;
	cpu_pm_register_notifier(&spe->idle);

	return devm_add_action_or_reset(spe->dev, spe_release_cpus, spe);
}

static void spe_unregister(void *pmu)
{
	perf_pmu_unregister(pmu);
}

static int spe_probe(struct platform_device *pdev)
{
	struct device *dev = &pdev->dev;
	struct spe *spe = devm_kzalloc(dev, sizeof(*spe), GFP_KERNEL);
	const char *name = devm_kasprintf(dev, GFP_KERNEL, "arm_spe_%u", nr_pmus);
	int ret;

	if (!spe || !name)
		return -ENOMEM;
	spe->dev = dev;
	spe->percpu = devm_alloc_percpu(dev, struct spe_cpu);
	if (!spe->percpu)
		return -ENOMEM;

	spe->irq = csperf_aux_ppi(pdev, &spe->cpus);
	if (spe->irq < 0)
		return dev_err_probe(dev, spe->irq, "firmware gives it no per-CPU interrupt\n");

	spe_pmu_init(spe);
	ret = spe_survey(spe) ?: spe_take_cpus(spe) ?: perf_pmu_register(&spe->pmu, name, -1);
	if (ret)
		return ret;
	nr_pmus++;

	return devm_add_action_or_reset(dev, spe_unregister, &spe->pmu);
}

static const struct of_device_id spe_of_ids[] = {
	{ .compatible = "arm,statistical-profiling-extension-v1" },
	{ }
};

/* The device that the kernel makes from ACPI's MADT. */
static const struct platform_device_id spe_ids[] = {
	{ .name = "arm,spe-v1" },
	{ }
};

/* It cannot be unbound, and each event pins the module, so no event outlives its PMU. */
static struct platform_driver spe_driver = {
	.probe = spe_probe,
	.id_table = spe_ids,
	.driver = {
		.name = "csperf-spe",
		.of_match_table = spe_of_ids,
		.suppress_bind_attrs = true,
	},
};

static int __init spe_init(void)
{
	int ret;

	if (driver_find("arm_spe_pmu", &platform_bus_type)) {
		pr_err("the in-tree driver is loaded; first run: modprobe -r arm_spe_pmu\n");
		return -EBUSY;
	}

	ret = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "perf/csperf-spe:online",
				      spe_cpu_online, spe_cpu_offline);
	if (ret < 0)
		return ret;
	hotplug_state = ret;

	ret = platform_driver_register(&spe_driver);
	if (ret)
		cpuhp_remove_multi_state(hotplug_state);

	return ret;
}
module_init(spe_init);

static void __exit spe_exit(void)
{
	platform_driver_unregister(&spe_driver);
	cpuhp_remove_multi_state(hotplug_state);
}
module_exit(spe_exit);

MODULE_DESCRIPTION("Arm Statistical Profiling Extension, with a true AUX head");
MODULE_LICENSE("GPL");
