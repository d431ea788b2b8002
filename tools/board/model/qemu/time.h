/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts the board's clock in the place of QEMU's counter and timers. */
#ifndef CSMODEL_QEMU_TIME_H
#define CSMODEL_QEMU_TIME_H

#include <qemu-plugin.h>

/* What an access takes: to a device's frame, over the debug bus, and to a system register. */
#define FRAME_ACCESS_NS		150
#define SYSREG_ACCESS_NS	20

void time_install(unsigned int cpus);
void time_init_vcpu(unsigned int cpu);
/* Call it last for a block, as its callbacks may skip an instruction. */
void time_watch(struct qemu_plugin_tb *tb);
/* The CPU's present instruction takes @ns more than others. */
void time_spend(unsigned int cpu, uint64_t ns);
void time_halted(unsigned int cpu);
void time_device_store(const struct qemu_plugin_hwaddr *hwaddr, uint32_t value);

#endif
