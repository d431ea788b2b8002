/* SPDX-License-Identifier: GPL-2.0-only */
/* CPU 0 of a rig whose core is a Neoverse: its system registers, its GIC and its page tables. */
#ifndef TESTS_UNITS_H
#define TESTS_UNITS_H

#include "rig.h"
#include "sink/trbe.h"

/* The rig's usual buffer, and one page more, are mapped here. */
#define MAPPED		0xffff800090000000ULL
#define TRBE_IRQ	22

extern bool irq_pending;

void units_build(enum core core);
uint64_t units_register(enum cpu_register reg);

uint64_t mrs(unsigned int reg);
void msr(unsigned int reg, uint64_t value);
unsigned int tracer_sysreg(unsigned int offset);
void isb(void);
void drain(void);

void program_trbe(uint64_t size);
void start_trbe(uint64_t size, uint32_t modes);
void stop_trbe(void);
void start_ete(uint32_t trfcr);
void stop_ete(void);

#endif
