// SPDX-License-Identifier: GPL-2.0-only
/*
 * csperf-crash: ways to die, for the black box's tests. Write a word to its
 * parameter "by", or load it with "at_init".
 */
#include <linux/arm-smccc.h>
#include <linux/bitfield.h>
#include <linux/module.h>
#include <linux/string.h>
#include <uapi/linux/psci.h>

static int *nowhere;

static noinline int follow_null_pointer(void)
{
	return *READ_ONCE(nowhere) + 1;		/* the line of the fault */
}

/* As a watchdog would, it ends the hang with a reset that the kernel knows nothing of. */
static noinline void hang_and_reset(void)
{
	struct arm_smccc_res result;

	local_irq_disable();
	for (int i = 0; i < 300000; i++)
		isb();
	if (FIELD_GET(ID_AA64PFR0_EL1_EL2_MASK, read_sysreg(id_aa64pfr0_el1)))
		arm_smccc_1_1_smc(PSCI_0_2_FN_SYSTEM_RESET, &result);
	else
		arm_smccc_1_1_hvc(PSCI_0_2_FN_SYSTEM_RESET, &result);
}

static int crash_by(const char *word, const struct kernel_param *param)
{
	if (sysfs_streq(word, "null"))
		pr_info("survived, with %d\n", follow_null_pointer());
	else if (sysfs_streq(word, "hang"))
		hang_and_reset();

	return -EINVAL;
}
module_param_call(by, crash_by, NULL, NULL, 0200);

static bool at_init;
module_param(at_init, bool, 0);

static int __init crash_init(void)
{
	return at_init ? *READ_ONCE(nowhere) : 0;	/* the line of the early fault */
}
module_init(crash_init);

static void __exit crash_exit(void)
{
}
module_exit(crash_exit);

MODULE_DESCRIPTION("Crashes the kernel, to test the black box of coresight-etm-perf");
MODULE_LICENSE("GPL");
