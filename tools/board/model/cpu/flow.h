/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Works out a CPU's path from the starts of the blocks that it executes.
 *
 * A block is a run of instructions in one page, of which only the last can
 * branch. It is shared by every mapping of that page, so only its offset in the
 * page is known beforehand. What became of a block shows when the next starts.
 */
#ifndef CSMODEL_FLOW_H
#define CSMODEL_FLOW_H

#include "cpu/pe.h"
#include "source/trace.h"

struct block {
	struct insn last;
	uint16_t count;
	uint16_t offset;
	bool may_be_vector;
};

struct flow {
	struct trace *trace;
	const struct block *block;	/* NULL when tracing has just begun */
	uint64_t pc;			/* of @block */
	struct pe *pe;
	bool filtered;			/* by TRFCR */
	uint32_t forced_trfcr;		/* bits that a fault has set */
	bool waits_are_waypoints;
};

struct block flow_describe(uint64_t address, unsigned int count, uint32_t last_opcode);

/* @reached_last: the previous block got as far as starting its last instruction. */
void flow_enter(struct flow *flow, const struct block *block, bool reached_last);

static inline bool is_kernel_address(uint64_t address)
{
	return address >> 63;
}

#endif
