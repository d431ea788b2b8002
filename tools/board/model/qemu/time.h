/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts the board's clock in the place of QEMU's counter and timers. */
#ifndef CSMODEL_QEMU_TIME_H
#define CSMODEL_QEMU_TIME_H

#include <qemu-plugin.h>

void time_install(unsigned int cpus);
void time_init_vcpu(unsigned int cpu);
/* Call it last for a block, as its callbacks may skip an instruction. */
void time_watch(struct qemu_plugin_tb *tb);
void time_halted(unsigned int cpu);
void time_device_store(const struct qemu_plugin_hwaddr *hwaddr, uint32_t value);

#endif
