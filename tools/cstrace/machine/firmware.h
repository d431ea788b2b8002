/* SPDX-License-Identifier: GPL-2.0-only */
/* Which of our modules a machine needs, by what its device tree or ACPI tables describe. */
#ifndef CSTRACE_FIRMWARE_H
#define CSTRACE_FIRMWARE_H

#include "machine/machine.h"

enum driver {
	DRIVER_TRACER, DRIVER_LINK, DRIVER_TMC, DRIVER_TRBE, DRIVER_CATU,
	DRIVER_IN_TREE,		/* no module of ours: STM, CTI and CPU debug */
	NR_DRIVERS
};

const char *driver_module(enum driver driver);
unsigned int firmware_drivers(const struct machine *machine);

#endif
