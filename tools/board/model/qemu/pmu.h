/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CSMODEL_QEMU_PMU_H
#define CSMODEL_QEMU_PMU_H

#include "qemu/vcpu.h"

void pmu_install(void);
void pmu_watch(struct qemu_plugin_tb *tb);
void pmu_follow(unsigned int cpu);

#endif
