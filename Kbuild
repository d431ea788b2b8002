# SPDX-License-Identifier: GPL-2.0-only

# Out of tree there is no Kconfig to ask.
ifneq ($(KBUILD_EXTMOD),)
export CONFIG_CORESIGHT_ETM_PERF := m
export CONFIG_CSPERF_ETM4 := m
export CONFIG_CSPERF_LINK := m
export CONFIG_CSPERF_TMC := m
export CONFIG_CSPERF_TRBE := m
export CONFIG_CSPERF_CATU := m
export CONFIG_CSPERF_SPE := m
export CONFIG_PMU_LOOKUP := m
export CONFIG_PMU_LOOKUP_SAMPLE := m
endif

subdir-ccflags-y += -I$(src)/include

obj-y += drivers/coresight/ drivers/perf/
obj-y += $(if $(wildcard $(src)/kunit/Kbuild),kunit/)
