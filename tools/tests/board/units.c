// SPDX-License-Identifier: GPL-2.0-only
#include "units.h"

#define REDISTRIBUTORS	0x80a0000
#define TCR_48_BITS_4K	0x80100000
#define TABLE_ENTRY	0x3
#define PAGE_ENTRY	0x403

bool irq_pending;

static void write_gic(uint64_t address, uint32_t value)
{
	EXPECT(address & ~0x80ULL, REDISTRIBUTORS + 0x10200);
	EXPECT(value, BIT(TRBE_IRQ));
	irq_pending = !(address & 0x80);
}

uint64_t units_register(enum cpu_register reg)
{
	if (reg == CPU_TCR)
		return TCR_48_BITS_4K;
	return reg == CPU_TTBR1 ? RAM_BASE : 0;
}

static uint64_t read_register(void *unused, enum cpu_register reg)
{
	return units_register(reg);
}

/* Four tables at the start of RAM, one for each level. */
static void map_buffer(void)
{
	uint64_t table = RAM_BASE;

	for (unsigned int shift = 39; shift > 12; shift -= 9, table += 4096)
		((uint64_t *)ram(table))[(MAPPED >> shift) % 512] = (table + 4096) | TABLE_ENTRY;
	for (uint64_t at = 0; at <= BUFFER_SIZE; at += 4096)
		((uint64_t *)ram(table))[at / 4096] = (BUFFER + at) | PAGE_ENTRY;
}

void units_build(enum core core)
{
	machine->gic = (struct gic){ 0, { REDISTRIBUTORS }, 1, write_gic };
	machine->cpus[0].read = read_register;
	irq_pending = false;
	map_buffer();
	if (core >= CORE_N2)
		machine_add(machine, &(struct device_config){
			.kind = DEV_TRBE, .core = core, .irq = TRBE_IRQ
		});
	msr(OSLAR_EL1, 0);
}

uint64_t mrs(unsigned int reg)
{
	uint64_t value = 0;

	EXPECT(pe_access(&machine->cpus[0], reg, false, &value), true);
	return value;
}

void msr(unsigned int reg, uint64_t value)
{
	pe_access(&machine->cpus[0], reg, true, &value);
}

unsigned int tracer_sysreg(unsigned int offset)
{
	return SYSREG(2, 1, offset / 512, offset / 4 % 16, offset / 64 % 8);
}

void isb(void)
{
	pe_barrier(&machine->cpus[0], BARRIER_ISB);
}

void drain(void)
{
	pe_barrier(&machine->cpus[0], BARRIER_TSB);
	pe_barrier(&machine->cpus[0], BARRIER_TSB);
	pe_barrier(&machine->cpus[0], BARRIER_DSB);
}

/* Everything but the enable. */
void program_trbe(uint64_t size)
{
	msr(TRBE_SYSREG(TRBSR), 0);
	msr(TRBE_SYSREG(TRBBASER), MAPPED);
	msr(TRBE_SYSREG(TRBPTR), MAPPED);
	msr(TRBE_SYSREG(TRBLIMITR), MAPPED + size);
}

void start_trbe(uint64_t size, uint32_t modes)
{
	isb();
	msr(TRBE_SYSREG(TRBLIMITR), MAPPED + size + modes + LIMITR_ENABLE);
	isb();
}

void stop_trbe(void)
{
	drain();
	msr(TRBE_SYSREG(TRBLIMITR), mrs(TRBE_SYSREG(TRBLIMITR)) - LIMITR_ENABLE);
	isb();
}

void start_ete(uint32_t trfcr)
{
	if (etm_is_ete(etm0))
		wr(etm0, TRCRSR, BIT(12));
	msr(TRFCR_EL1, trfcr);
	isb();
	wr(etm0, TRCPRGCTLR, 1);
	isb();
}

void stop_ete(void)
{
	msr(TRFCR_EL1, 0);
	isb();
	drain();
	wr(etm0, TRCPRGCTLR, 0);
	isb();
}
