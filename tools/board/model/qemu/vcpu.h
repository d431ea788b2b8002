/* SPDX-License-Identifier: GPL-2.0-only */
/* What the plugin's files share: a virtual CPU's registers, and the words that its code uses. */
#ifndef CSMODEL_VCPU_H
#define CSMODEL_VCPU_H

#include <qemu-plugin.h>

#include "qemu/setup.h"
#include "time/clock.h"

#if QEMU_PLUGIN_VERSION < 7
#error "the model needs version 7 of the plugin interface, which came with QEMU 11.1"
#elif QEMU_PLUGIN_VERSION > 7
#warning "the model was written for version 7 of QEMU's plugin interface"
#endif

/* The words that translated code reads and writes by itself. */
struct inline_state {
	uint64_t watched;	/* each block is to call the model */
	uint64_t reached_last;
	uint64_t kernel_instructions;
	uint64_t step_count;
	uint64_t measuring;
	uint64_t padding[11];	/* keeps the CPUs out of each other's cache lines */
};

struct vcpu {
	struct inline_state *state;	/* valid while watched */
	struct flow *flow;		/* NULL unless its tracer is on */
	struct pe *pe;
	struct qemu_plugin_register *registers[CPU_REGISTERS];
	GByteArray *buffer;
};

extern struct setup setup;
extern struct vcpu vcpus[MAX_CPUS];
extern struct qemu_plugin_scoreboard *scoreboard;

void vcpu_init(unsigned int cpu, void *unused);
uint64_t vcpu_read(void *vcpu, enum cpu_register reg);
void vcpu_write(unsigned int cpu, enum cpu_register reg, uint64_t value);
unsigned int vcpu_level(unsigned int cpu);
enum cpu_mode vcpu_mode(unsigned int cpu);
void vcpu_follow(unsigned int cpu);

static inline uint32_t opcode_of(const struct qemu_plugin_insn *insn)
{
	uint32_t opcode = 0;

	qemu_plugin_insn_data(insn, &opcode, sizeof(opcode));
	return opcode;
}

/*
 * To stand in for an instruction, register a callback with
 * QEMU_PLUGIN_CB_RW_REGS_PC and vcpu_insn_data(). In it, that data names the
 * instruction to the functions that follow.
 */
void *vcpu_insn_data(const struct qemu_plugin_insn *insn, uint32_t opcode);

static inline uint32_t vcpu_opcode(const void *data)
{
	return (uintptr_t)data;
}

uint64_t vcpu_read_xt(unsigned int cpu, const void *data);
void vcpu_write_xt(unsigned int cpu, const void *data, uint64_t value);
/* Goes on to the next instruction, by a long jump: hold no lock. Later callbacks do not run. */
_Noreturn void vcpu_skip(unsigned int cpu, const void *data);
/* The same, but back to this instruction, which then starts a block. */
_Noreturn void vcpu_repeat(unsigned int cpu, const void *data);

/* In sysreg.c. */
void sysreg_install(qemu_plugin_id_t id);
void sysreg_watch(struct qemu_plugin_insn *insn, uint32_t opcode);

#endif
