/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A CPU that wanders through a random program and feeds etm0, as QEMU would:
 * with interrupts, faults, system calls, restarted blocks and context switches.
 */
#ifndef TESTS_CPU_H
#define TESTS_CPU_H

#include "opencsd.h"

#define USER_BASE	0x0000aaaaaaa00000ULL
#define KERNEL_BASE	0xffff800080000000ULL
#define CODE_WORDS	0x10000
#define MAX_STEPS	200000

struct step {
	uint64_t address;
	struct trace_context context;
};

struct history {
	size_t count, exceptions;
	struct step steps[MAX_STEPS];
};

extern const struct image cpu_images[2];

/* Leaves in @history what was really executed. */
void cpu_run(struct history *history);

#endif
