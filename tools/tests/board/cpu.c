// SPDX-License-Identifier: GPL-2.0-only
#include "cpu.h"
#include "units.h"

#define VECTOR_WORDS	0x200
#define CALL_DEPTH	32

enum {
	OP_NOP, OP_B, OP_BL, OP_B_NE, OP_CBZ, OP_TBZ, OP_RET, OP_BLR, OP_ISB, OP_WFI,
	OP_SVC, OP_ERET
};

static uint32_t code[2][CODE_WORDS];
static struct {
	uint8_t op;
	int32_t words;	/* that a direct branch jumps */
} program[2][CODE_WORDS];

const struct image cpu_images[2] = {
	{ USER_BASE, code[0], sizeof(code[0]) },
	{ KERNEL_BASE, code[1], sizeof(code[1]) },
};

static struct {
	unsigned int el, at;	/* @at counts words from the start of the level's image */
	uint64_t registers[CPU_REGISTERS];
	unsigned int calls[2][CALL_DEPTH], depth[2];
	struct block blocks[2];
	unsigned int entered;
	bool reached_last;
	struct history *history;
} cpu;

static unsigned int random_place(void)
{
	return VECTOR_WORDS + random_below(CODE_WORDS - VECTOR_WORDS);
}

static void assemble(unsigned int el, unsigned int at, unsigned int op, unsigned int target)
{
	static const struct {
		uint32_t opcode, mask, shift;
	} forms[] = {
		[OP_NOP] = { 0xd503201f }, [OP_B] = { 0x14000000, 0x3ffffff },
		[OP_BL] = { 0x94000000, 0x3ffffff }, [OP_B_NE] = { 0x54000001, 0x7ffff, 5 },
		[OP_CBZ] = { 0xb4000000, 0x7ffff, 5 }, [OP_TBZ] = { 0x36000000, 0x3fff, 5 },
		[OP_RET] = { 0xd65f03c0 }, [OP_BLR] = { 0xd63f0000 }, [OP_ISB] = { 0xd5033fdf },
		[OP_WFI] = { 0xd503207f }, [OP_SVC] = { 0xd4000001 }, [OP_ERET] = { 0xd69f03e0 },
	};

	program[el][at].op = op;
	program[el][at].words = (int32_t)(target - at);
	code[el][at] = forms[op].opcode | ((target - at) & forms[op].mask) << forms[op].shift;
}

static void write_program(unsigned int el)
{
	/* Into the same block, and a whole page on, where the offset tells nothing. */
	static const int near[] = { -2, -1, 0, 2, 7, 1025, -1023, 300 };

	for (unsigned int at = 0; at < CODE_WORDS; at++) {
		unsigned int op = random_below(3) ? OP_NOP : OP_B + random_below(OP_SVC);
		unsigned int target = at + near[random_below(ARRAY_SIZE(near))];

		if (op == OP_SVC && el)
			op = OP_ERET;
		if (at < VECTOR_WORDS)
			op = at % 2 ? OP_B : OP_NOP;
		else if (at == CODE_WORDS - 1 || target < VECTOR_WORDS || target >= CODE_WORDS)
			op = OP_B;
		assemble(el, at, op, op <= OP_BL ? random_place() : target);
	}
}

static uint64_t address_of(unsigned int at)
{
	return cpu_images[cpu.el].address + (uint64_t)at * INSN_SIZE;
}

static unsigned int level(void)
{
	return cpu.el ? machine->kernel_el : 0;
}

static uint64_t read_register(void *unused, enum cpu_register reg)
{
	if (reg == CPU_PC)
		return address_of(cpu.at);
	if (reg == CPU_TTBR1 || reg == CPU_TCR)
		return units_register(reg);
	return reg == CPU_PSTATE ? level() << 2 : cpu.registers[reg];
}

static unsigned int enter_block(void)
{
	struct block *block = &cpu.blocks[cpu.entered++ % 2];
	unsigned int last = cpu.at;

	while (program[cpu.el][last].op == OP_NOP && (last + 1) % 1024)
		last++;
	*block = flow_describe(address_of(cpu.at), last - cpu.at + 1, code[cpu.el][last]);
	flow_enter(&to_etm(etm0)->flow, block, cpu.reached_last);
	return block->count;
}

static void execute(unsigned int count)
{
	while (count--)
		cpu.history->steps[cpu.history->count++] = (struct step){
			address_of(cpu.at++), { level(), cpu.registers[CPU_CONTEXTIDR] }
		};
}

/* A class of 0 is an interrupt. */
static void take_exception(unsigned int class)
{
	cpu.registers[CPU_ELR] = address_of(cpu.at);
	cpu.registers[CPU_ESR] = class << 26;
	cpu.at = ((cpu.el ? 0x200 : 0x400) + (class ? 0 : 0x80)) / INSN_SIZE;
	cpu.el = 1;
	cpu.history->exceptions++;
}

/* Does what the instruction just executed asks for. */
static void branch(void)
{
	unsigned int op = program[cpu.el][cpu.at - 1].op;
	unsigned int *depth = &cpu.depth[cpu.el];

	if (op == OP_BL || op == OP_BLR)
		cpu.calls[cpu.el][++*depth % CALL_DEPTH] = cpu.at;

	if (op == OP_B || op == OP_BL || (op >= OP_B_NE && op <= OP_TBZ && random_below(4))) {
		cpu.at += program[cpu.el][cpu.at - 1].words - 1;
	} else if (op == OP_RET && *depth && random_below(4)) {
		cpu.at = cpu.calls[cpu.el][(*depth)-- % CALL_DEPTH];
	} else if (op == OP_RET || op == OP_BLR) {
		cpu.at = random_place();
	} else if (op == OP_SVC) {
		take_exception(0x15);
	} else if (op == OP_ERET) {
		cpu.el = !random_below(4);
		cpu.at = random_place();
	} else if (op == OP_ISB && cpu.el) {
		cpu.registers[CPU_CONTEXTIDR] = random_below(~0U);
	}
}

static void run_block(void)
{
	unsigned int count = enter_block();
	unsigned int stop = random_below(count);
	unsigned int luck = random_below(40);

	if (luck == 0) {
		execute(stop);
		cpu.reached_last = stop == count - 1;
		take_exception(0x24);
	} else if (luck == 1 && stop) {
		execute(stop);
		cpu.reached_last = false;
	} else {
		execute(count);
		cpu.reached_last = true;
		branch();
	}
	if (cpu.at >= VECTOR_WORDS && !random_below(luck == 1 ? 3 : 40))
		take_exception(0);
}

void cpu_run(struct history *history)
{
	write_program(0);
	write_program(1);
	cpu = (typeof(cpu)){
		.at = VECTOR_WORDS,
		.registers[CPU_VBAR] = KERNEL_BASE,
		.history = history,
	};
	history->count = 0;
	history->exceptions = 0;
	machine->cpus[0].read = read_register;

	while (history->count < MAX_STEPS - 2048 || cpu.at < VECTOR_WORDS)
		run_block();
	/* A last exception accounts for the instructions since the last waypoint. */
	take_exception(0);
	enter_block();
}
