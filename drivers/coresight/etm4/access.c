// SPDX-License-Identifier: GPL-2.0-only
/*
 * A system register's number is part of the instruction, so the compiler is made
 * to lay out one instruction for each. The registers for the software lock and
 * for power have no such number: they read as zero, and ignore writes.
 */
#include <asm/barrier.h>

#include "access.h"

static __always_inline u32 get(const unsigned int reg)
{
	u64 value;

	asm volatile("mrs %0, S2_1_C%c1_C%c2_%c3"
		     : "=r" (value) : "i" (reg >> 9), "i" ((reg >> 2) & 15), "i" ((reg >> 6) & 7));

	return value;
}

static __always_inline void set(const unsigned int reg, u64 value)
{
	asm volatile("msr S2_1_C%c1_C%c2_%c3, %0"
		     : : "r" (value), "i" (reg >> 9), "i" ((reg >> 2) & 15), "i" ((reg >> 6) & 7));
}

/* @reg is one of the four registers from @first on. */
static __always_inline void set_of_4(const unsigned int first, unsigned int reg, u64 value)
{
	switch (reg & 0xc) {
	case 0x0: return set(first, value);
	case 0x4: return set(first + 0x4, value);
	case 0x8: return set(first + 0x8, value);
	case 0xc: return set(first + 0xc, value);
	}
}

static __always_inline void set_of_16(const unsigned int first, unsigned int reg, u64 value)
{
	switch (reg & 0x30) {
	case 0x00: return set_of_4(first, reg, value);
	case 0x10: return set_of_4(first + 0x10, reg, value);
	case 0x20: return set_of_4(first + 0x20, reg, value);
	case 0x30: return set_of_4(first + 0x30, reg, value);
	}
}

u32 etm4_read_sysreg(unsigned int reg)
{
	/* Unlike a load from a device, the read could overtake earlier accesses. */
	isb();

	switch (reg) {
	case TRCSTATR:		return get(TRCSTATR);
	case TRCVICTLR:		return get(TRCVICTLR);
	case TRCCNTVR(0):	return get(TRCCNTVR(0));
	case TRCCNTVR(1):	return get(TRCCNTVR(1));
	case TRCIDR(0):		return get(TRCIDR(0));
	case TRCIDR(1):		return get(TRCIDR(1));
	case TRCIDR(2):		return get(TRCIDR(2));
	case TRCIDR(3):		return get(TRCIDR(3));
	case TRCIDR(4):		return get(TRCIDR(4));
	case TRCIDR(5):		return get(TRCIDR(5));
	case TRCIDR8:		return get(TRCIDR8);
	case TRCIDR8 + 4:	return get(TRCIDR8 + 4);
	case TRCIDR8 + 8:	return get(TRCIDR8 + 8);
	case TRCIDR8 + 12:	return get(TRCIDR8 + 12);
	case TRCIDR8 + 16:	return get(TRCIDR8 + 16);
	case TRCIDR8 + 20:	return get(TRCIDR8 + 20);
	case TRCOSLSR:		return get(TRCOSLSR);
	case CS_CLAIMCLR:	return get(CS_CLAIMCLR);
	case CS_AUTHSTATUS:	return get(CS_AUTHSTATUS);
	case CS_DEVARCH:	return get(CS_DEVARCH);
	default:		return 0;
	}
}

void etm4_write_sysreg(unsigned int reg, u64 value)
{
	switch (reg) {
	/* Control */
	case 0x000 ... 0x03c:	return set_of_16(0x000, reg, value);
	case TRCTRACEIDR:	return set(TRCTRACEIDR, value);
	case 0x080 ... 0x08c:	return set_of_4(0x080, reg, value);
	/* The sequencer, inputs, counters, selectors and single shots */
	case 0x100 ... 0x13c:	return set_of_16(0x100, reg, value);
	case 0x140 ... 0x17c:	return set_of_16(0x140, reg, value);
	case 0x200 ... 0x23c:	return set_of_16(0x200, reg, value);
	case 0x240 ... 0x27c:	return set_of_16(0x240, reg, value);
	case 0x280 ... 0x2bc:	return set_of_16(0x280, reg, value);
	/* Comparators */
	case 0x400 ... 0x43c:	return set_of_16(0x400, reg, value);
	case 0x440 ... 0x47c:	return set_of_16(0x440, reg, value);
	case 0x480 ... 0x4bc:	return set_of_16(0x480, reg, value);
	case 0x4c0 ... 0x4fc:	return set_of_16(0x4c0, reg, value);
	case 0x600 ... 0x63c:	return set_of_16(0x600, reg, value);
	case 0x640 ... 0x67c:	return set_of_16(0x640, reg, value);
	case 0x680 ... 0x68c:	return set_of_4(0x680, reg, value);
	/* Management */
	case TRCOSLAR:		return set(TRCOSLAR, value);
	case CS_CLAIMSET:	return set(CS_CLAIMSET, value);
	case CS_CLAIMCLR:	return set(CS_CLAIMCLR, value);
	}
}
