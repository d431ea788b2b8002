/* SPDX-License-Identifier: GPL-2.0-only */
/* The little that the model must know about A64 instructions. */
#ifndef CSMODEL_A64_H
#define CSMODEL_A64_H

#include "util.h"

#define INSN_SIZE	4

#define OPCODE_YIELD	0xd503203f
#define OPCODE_WFE	0xd503205f
#define OPCODE_WFI	0xd503207f
#define OPCODE_RT	0x1fU

enum insn_kind {
	INSN_PLAIN,
	INSN_DIRECT,
	INSN_ISB,
	INSN_WAIT,	/* WFI or WFE, which only newer tracers take for waypoints */
	INSN_INDIRECT,
	INSN_ERET,
	INSN_FIRMWARE,	/* HVC or SMC, which the emulator answers out of sight */
};

enum barrier {
	BARRIER_ISB,	/* or any other context synchronisation */
	BARRIER_DSB,
	BARRIER_TSB,
	BARRIER_PSB,
	BARRIER_WAIT,	/* the CPU is about to sleep */
	BARRIERS,
};

struct insn {
	enum insn_kind kind;
	bool conditional, link;
	int32_t displacement;	/* of a direct branch, in bytes */
};

struct insn a64_classify(uint32_t opcode);
bool a64_may_access_device(uint32_t opcode);
/* Returns BARRIERS if it is none. */
enum barrier a64_barrier(uint32_t opcode);

static inline bool a64_is_sysreg_access(uint32_t opcode)
{
	return (opcode & 0xffd00000) == 0xd5100000;
}

#endif
