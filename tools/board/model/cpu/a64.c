// SPDX-License-Identifier: GPL-2.0-only
#include "cpu/a64.h"

#define REG_FP		29
#define REG_SP		31
#define LDR_X_NO_OFFSET	0xf9400000
#define LDAR_X		0xc8dffc00

static struct insn direct(uint32_t opcode, unsigned int hi, unsigned int lo)
{
	uint32_t sign = BIT(hi - lo);

	return (struct insn){
		.kind = INSN_DIRECT,
		.conditional = lo,
		.link = !lo && (opcode & BIT(31)),
		.displacement = (int32_t)((bits(opcode, hi, lo) ^ sign) - sign) * INSN_SIZE,
	};
}

struct insn a64_classify(uint32_t opcode)
{
	if ((opcode & 0x7c000000) == 0x14000000)	/* B, BL */
		return direct(opcode, 25, 0);
	if ((opcode & 0xff000000) == 0x54000000 ||	/* B.cond */
	    (opcode & 0x7e000000) == 0x34000000)	/* CBZ, CBNZ */
		return direct(opcode, 23, 5);
	if ((opcode & 0x7e000000) == 0x36000000)	/* TBZ, TBNZ */
		return direct(opcode, 18, 5);
	if ((opcode & 0xfffff000) == 0xd69f0000)
		return (struct insn){ .kind = INSN_ERET };
	if ((opcode & 0xfe9f0000) == 0xd61f0000)	/* BR, BLR, RET */
		return (struct insn){ .kind = INSN_INDIRECT, .link = opcode & BIT(21) };
	if ((opcode & 0xfffff0ff) == 0xd50330df)
		return (struct insn){ .kind = INSN_ISB };
	if ((opcode & 0xffe0001e) == 0xd4000002)
		return (struct insn){ .kind = INSN_FIRMWARE };
	if ((opcode & 0xffffffdf) == 0xd503205f)
		return (struct insn){ .kind = INSN_WAIT };
	return (struct insn){ .kind = INSN_PLAIN };
}

enum barrier a64_barrier(uint32_t opcode)
{
	/* A DSB that waits for loads alone, or an SSBB, says nothing of a unit's stores. */
	if ((opcode & 0xfffff2ff) == 0xd503329f)
		return BARRIER_DSB;
	if ((opcode & 0xfffff0ff) == 0xd50330df || (opcode & 0xfffff000) == 0xd69f0000)
		return BARRIER_ISB;

	switch (opcode) {
	case 0xd503225f:
		return BARRIER_TSB;
	case 0xd503223f:
		return BARRIER_PSB;
	case 0xd503207f:	/* WFI */
		return BARRIER_WAIT;
	default:
		return BARRIERS;
	}
}

/*
 * True for a load or store of one general register in any addressing mode,
 * with or without ordering. Watching costs time, so this leaves out the stack,
 * and the loads that no register reacts to: narrow ones, and 64-bit ones but
 * for the form that readq() has.
 */
bool a64_may_access_device(uint32_t opcode)
{
	unsigned int base = bits(opcode, 9, 5);
	bool load;

	if (base == REG_SP || base == REG_FP)
		return false;
	if ((opcode & 0x3fa00000) == 0x08800000)	/* LDAR, STLR */
		load = opcode & BIT(22);
	else if ((opcode & 0x3e000000) == 0x38000000 ||	/* LDR, STR, LDAPR */
		 (opcode & 0x3f200c00) == 0x19000000)	/* LDAPUR, STLUR */
		load = bits(opcode, 23, 22);
	else
		return false;
	return !load || bits(opcode, 31, 30) == 2 || (opcode & ~0x3ffU) == LDR_X_NO_OFFSET ||
	       (opcode & ~0x3ffU) == LDAR_X;
}
