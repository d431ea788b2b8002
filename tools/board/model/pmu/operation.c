// SPDX-License-Identifier: GPL-2.0-only
/*
 * The addressing modes of A64's loads and stores. The emulator would tell the
 * address too, but only at the price of a call for every access of every CPU.
 */
#include "pmu/operation.h"

#define SIMD		BIT(26)
#define LOAD		BIT(22)

enum form {
	FORM_NONE,
	FORM_BASE,	/* exclusive, ordered, or SIMD structures */
	FORM_ATOMIC,
	FORM_LITERAL,
	FORM_PAIR,
	FORM_UNSIGNED,
	FORM_SIGNED,
	FORM_INDEXED,
};

static enum form form_of(uint32_t opcode)
{
	static const struct {
		uint32_t mask, value;
		enum form form;
	} forms[] = {
		{ 0xffc00000, 0xf9800000, FORM_NONE },		/* prefetches */
		{ 0xffe00c00, 0xf8800000, FORM_NONE },
		{ 0xffe00c00, 0xf8a00800, FORM_NONE },
		{ 0xff000000, 0xd8000000, FORM_NONE },
		{ 0x3fa07c00, 0x08a07c00, FORM_ATOMIC },	/* compare and swap */
		{ 0xbfa07c00, 0x08207c00, FORM_ATOMIC },
		{ 0x3f000000, 0x08000000, FORM_BASE },
		{ 0xbe000000, 0x0c000000, FORM_BASE },
		{ 0x3b000000, 0x18000000, FORM_LITERAL },
		{ 0x3a000000, 0x28000000, FORM_PAIR },
		{ 0x3b000000, 0x39000000, FORM_UNSIGNED },
		{ 0x3b200000, 0x38000000, FORM_SIGNED },
		{ 0x3f200c00, 0x19000000, FORM_SIGNED },	/* ordered, with an offset */
		{ 0x3b200c00, 0x38200800, FORM_INDEXED },
		{ 0x3f200c00, 0x38200000, FORM_ATOMIC },
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(forms); i++)
		if ((opcode & forms[i].mask) == forms[i].value)
			return forms[i].form;
	return FORM_NONE;
}

unsigned int operation_access(uint32_t opcode)
{
	bool is_ldapr = (opcode & 0x3ffffc00) == 0x38bfc000;

	switch (form_of(opcode)) {
	case FORM_NONE:
		return 0;
	case FORM_ATOMIC:
		return is_ldapr ? OPERATION_LOADS : OPERATION_LOADS | OPERATION_STORES;
	case FORM_LITERAL:
		return OPERATION_LOADS;
	case FORM_BASE:
	case FORM_PAIR:
		return opcode & LOAD ? OPERATION_LOADS : OPERATION_STORES;
	default:
		/* Bit 23 makes a SIMD access wider, and any other a load with a sign. */
		return bits(opcode, opcode & SIMD ? 22 : 23, 22) ?
		       OPERATION_LOADS : OPERATION_STORES;
	}
}

static uint64_t signed_bits(uint32_t opcode, unsigned int hi, unsigned int lo)
{
	uint64_t sign = 1ULL << (hi - lo);

	return (bits(opcode, hi, lo) ^ sign) - sign;
}

/* The base 2 logarithm of a single register's size. */
static unsigned int scale_of(uint32_t opcode)
{
	return opcode & SIMD && opcode & BIT(23) ? 4 : bits(opcode, 31, 30);
}

static uint64_t index_of(uint32_t opcode, const struct pe *pe)
{
	unsigned int xm = bits(opcode, 20, 16);
	uint64_t index = xm == 31 ? 0 : pe->read(pe->cpu, CPU_X0 + xm);

	if (!(opcode & BIT(13)))
		index = opcode & BIT(15) ? signed_bits(index, 31, 0) : (uint32_t)index;
	return opcode & BIT(12) ? index << scale_of(opcode) : index;
}

uint64_t operation_address(const struct operation *op, const struct pe *pe)
{
	uint32_t opcode = op->opcode;
	uint64_t base = pe->read(pe->cpu, CPU_X0 + bits(opcode, 9, 5));

	switch (form_of(opcode)) {
	case FORM_LITERAL:
		return op->pc + signed_bits(opcode, 23, 5) * INSN_SIZE;
	case FORM_PAIR:
		if (bits(opcode, 24, 23) == 1)	/* the offset is added afterwards */
			return base;
		return base + (signed_bits(opcode, 21, 15) <<
			       (2 + bits(opcode, 31, opcode & SIMD ? 30 : 31)));
	case FORM_UNSIGNED:
		return base + ((uint64_t)bits(opcode, 21, 10) << scale_of(opcode));
	case FORM_SIGNED:
		return bits(opcode, 11, 10) == 1 ? base : base + signed_bits(opcode, 20, 12);
	case FORM_INDEXED:
		return base + index_of(opcode, pe);
	default:
		return base;
	}
}
