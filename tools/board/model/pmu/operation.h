/* SPDX-License-Identifier: GPL-2.0-only */
/* An instruction that the profiler has picked, and what became of it. */
#ifndef CSMODEL_OPERATION_H
#define CSMODEL_OPERATION_H

#include "cpu/pe.h"

/* An atomic instruction both loads and stores. */
#define OPERATION_LOADS		BIT(0)
#define OPERATION_STORES	BIT(1)

struct operation {
	uint64_t pc;
	uint32_t opcode;
	unsigned int el;
	uint32_t context;
	uint64_t address, physical;	/* of a load or store */
	uint64_t next_pc;		/* of a branch */
};

/* Returns 0 if it is no load or store. */
unsigned int operation_access(uint32_t opcode);
/* Where a load or store goes, from the registers as they are just before it. */
uint64_t operation_address(const struct operation *op, const struct pe *pe);

#endif
