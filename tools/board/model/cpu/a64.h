/* SPDX-License-Identifier: GPL-2.0-only */
/* The little that the model must know about A64 instructions. */
#ifndef CSMODEL_A64_H
#define CSMODEL_A64_H

#include "util.h"

#define INSN_SIZE	4

enum insn_kind {
	INSN_PLAIN,
	INSN_DIRECT,
	INSN_ISB,
	INSN_INDIRECT,
	INSN_ERET,
	INSN_FIRMWARE,	/* HVC or SMC, which the emulator answers out of sight */
};

struct insn {
	enum insn_kind kind;
	bool conditional, link;
	int32_t displacement;	/* of a direct branch, in bytes */
};

struct insn a64_classify(uint32_t opcode);
bool a64_may_access_device(uint32_t opcode);

#endif
