# SPDX-License-Identifier: GPL-2.0-only

# Out of tree there is no Kconfig to ask.
ifneq ($(KBUILD_EXTMOD),)
export CONFIG_CORESIGHT_ETM_PERF := m
export CONFIG_CSPERF_ETM4 := m
export CONFIG_CSPERF_LINK := m
export CONFIG_CSPERF_TMC := m
export CONFIG_CSPERF_TRBE := m
export CONFIG_CSPERF_CATU := m
export CONFIG_CSPERF_SYSCFG := $(if $(CONFIG_CONFIGFS_FS),m)
export CONFIG_CSPERF_SYSFS := m
export CONFIG_CSPERF_BLACKBOX := $(if $(and $(CONFIG_KALLSYMS),$(CONFIG_CRC32)),m)
export CONFIG_CSPERF_SPE := m
export CONFIG_PMU_LOOKUP := m
export CONFIG_PMU_LOOKUP_SAMPLE := m
endif

subdir-ccflags-y += -I$(src)/include

# What the kernel offers, for linux/csperf-compat.h. Distributions backport these to
# kernels of any version, so the headers are asked.

# $(call csperf-probe,NAME,PATTERN,HEADER): defines CSPERF_HAS_NAME if HEADER has PATTERN.
csperf-probe = $(if $(shell grep -lE '$(2)' $(srctree)/$(3)),-DCSPERF_HAS_$(1))

csperf-kvm-h := arch/arm64/include/asm/kvm_host.h

csperf-features := \
	$(call csperf-probe,BARE_NAMESPACES,MODULE_IMPORT_NS.*__stringify,include/linux/module.h) \
	$(call csperf-probe,HRTIMER_SETUP,\<hrtimer_setup\>,include/linux/hrtimer.h) \
	$(call csperf-probe,IRQ_AFFINITY,\<platform_get_irq_affinity\>,include/linux/platform_device.h) \
	$(call csperf-probe,KVM_TRBE,\<kvm_enable_trbe\>,$(csperf-kvm-h)) \
	$(call csperf-probe,KVM_FILTER,\<kvm_tracing_set_el1_configuration\>,$(csperf-kvm-h))
subdir-ccflags-y += $(csperf-features)

obj-y += drivers/coresight/ drivers/perf/
obj-y += $(if $(wildcard $(src)/kunit/Kbuild),kunit/)
