// SPDX-License-Identifier: GPL-2.0-only
/* SPE's addresses, its buffer and its rules. The selftests cover what a driver sees of it. */
#include "pmu/spe.h"
#include "units.h"

#define PMSCR		SYSREG(3, 0, 9, 9, 0)
#define PMSICR		SYSREG(3, 0, 9, 9, 2)
#define PMSIRR		SYSREG(3, 0, 9, 9, 3)
#define PMSFCR		SYSREG(3, 0, 9, 9, 4)
#define PMBLIMITR	SYSREG(3, 0, 9, 10, 0)
#define PMBPTR		SYSREG(3, 0, 9, 10, 1)
#define PMBSR		SYSREG(3, 0, 9, 10, 3)

#define SIZE		4096
#define NOP		0xd503201f
#define PC		0x400000
#define X1		0x10000
#define X2		0x1fffffffeULL
#define SP		0x7000

#define V1		{ .core = CORE_V1 }

static struct device *spe;

static uint64_t read_operand(void *unused, enum cpu_register reg)
{
	return reg == CPU_SP ? SP : reg == CPU_X1 ? X1 : X2;
}

static void addresses(void)
{
	enum { L = OPERATION_LOADS, S = OPERATION_STORES };
	static const struct {
		uint32_t opcode;
		unsigned int access;
		uint64_t address;
	} cases[] = {
		{ 0xf9400820, L, X1 + 16 },		/* ldr x0, [x1, #16] */
		{ 0x39000c20, S, X1 + 3 },		/* strb w0, [x1, #3] */
		{ 0xb9800420, L, X1 + 4 },		/* ldrsw x0, [x1, #4] */
		{ 0x3d800820, S, X1 + 32 },		/* str q0, [x1, #32] */
		{ 0xf85f8020, L, X1 - 8 },		/* ldur x0, [x1, #-8] */
		{ 0xf81f0fe0, S, SP - 16 },		/* str x0, [sp, #-16]! */
		{ 0xf84107e0, L, SP },			/* ldr x0, [sp], #16 */
		{ 0xf8627820, L, X1 + X2 * 8 },		/* ldr x0, [x1, x2, lsl #3] */
		{ 0xb862d820, L, X1 - 8 },		/* ldr w0, [x1, w2, sxtw #2] */
		{ 0x38624820, L, X1 + 0xfffffffeULL },	/* ldrb w0, [x1, w2, uxtw] */
		{ 0xa9be7bfd, S, SP - 32 },		/* stp x29, x30, [sp, #-32]! */
		{ 0xa8c27bfd, L, SP },			/* ldp x29, x30, [sp], #32 */
		{ 0x29410c20, L, X1 + 8 },		/* ldp w0, w3, [x1, #8] */
		{ 0xad410420, L, X1 + 32 },		/* ldp q0, q1, [x1, #32] */
		{ 0x58ffffc0, L, PC - 8 },		/* ldr x0, .-8 */
		{ 0xc85f7c20, L, X1 },			/* ldxr x0, [x1] */
		{ 0xc89ffc20, S, X1 },			/* stlr x0, [x1] */
		{ 0xf8bfc020, L, X1 },			/* ldapr x0, [x1] */
		{ 0xf8230020, L | S, X1 },		/* ldadd x3, x0, [x1] */
		{ 0xc8a37c20, L | S, X1 },		/* cas x3, x0, [x1] */
		{ 0x4c407020, L, X1 },			/* ld1 { v0.16b }, [x1] */
		{ 0xf9800020 },				/* prfm pldl1keep, [x1] */
		{ 0x8b020020 },				/* add x0, x1, x2 */
	};
	const struct pe pe = { .read = read_operand };

	for (unsigned int i = 0; i < ARRAY_SIZE(cases); i++) {
		struct operation op = { .pc = PC, .opcode = cases[i].opcode };

		EXPECT(operation_access(op.opcode), cases[i].access);
		if (cases[i].access)
			EXPECT(operation_address(&op, &pe), cases[i].address);
	}
}

static void program(uint64_t pointer)
{
	spe = machine_add(machine, &(struct device_config){ .kind = DEV_SPE, .irq = TRBE_IRQ });
	msr(PMBPTR, pointer);
	msr(PMBLIMITR, (MAPPED + SIZE) | 1);
	msr(PMSFCR, 0);
	msr(PMSIRR, 256);
	msr(PMSICR, 0);
}

static void start(uint64_t pointer)
{
	program(pointer);
	isb();
	msr(PMSCR, 1);
}

static void sample(unsigned int count)
{
	pe_lock(&machine->cpus[0]);
	while (count--)
		spe_sample(spe, &machine->cpus[0], &(struct operation){ .pc = PC, .opcode = NOP });
	pe_unlock(&machine->cpus[0]);
}

static void interval(void)
{
	start(MAPPED);
	EXPECT(spe_pick(spe, false, 200), -1);
	EXPECT(spe_pick(spe, true, 200), -1);
	EXPECT(spe_pick(spe, false, 200), 56);
	EXPECT(spe_pick(spe, false, 200), 113);
}

static void fills(void)
{
	start(MAPPED);
	sample(SIZE / 64);
	EXPECT(irq_pending, false);
	pe_barrier(&machine->cpus[0], BARRIER_PSB);
	pe_barrier(&machine->cpus[0], BARRIER_DSB);
	EXPECT(irq_pending, true);
	EXPECT(spe_is_profiling(spe), false);
	EXPECT(mrs(PMBSR), 0x20001);
	EXPECT(mrs(PMBPTR), MAPPED + SIZE);
}

static void misaligned(void)
{
	start(MAPPED + 8);
}

static void at_limit(void)
{
	start(MAPPED + SIZE);
}

static void without_isb(void)
{
	program(MAPPED);
	msr(PMSCR, 1);
}

static void while_profiling(void)
{
	start(MAPPED);
	msr(PMSIRR, 512);
}

static void without_psb(void)
{
	start(MAPPED);
	sample(1);
	msr(PMSCR, 0);
	msr(PMBLIMITR, 0);
}

static void without_dsb(void)
{
	start(MAPPED);
	sample(1);
	pe_barrier(&machine->cpus[0], BARRIER_PSB);
	mrs(PMBPTR);
}

const struct test pmu_tests[] = {
	{ "SPE finds the address of each kind of load and store", addresses },
	{ "SPE counts the instructions of the chosen levels", interval, NULL, V1 },
	{ "SPE stops and interrupts when no record fits", fills, NULL, V1 },
	{ "a misaligned PMBPTR", misaligned, "rule config: spe0", V1 },
	{ "a PMBPTR at the limit", at_limit, "rule config: spe0", V1 },
	{ "SPE started with no ISB", without_isb, "rule order: spe0: started", V1 },
	{ "a write while profiling", while_profiling, "rule state: spe0", V1 },
	{ "SPE disabled with no PSB", without_psb, "rule order: spe0: buffer", V1 },
	{ "PMBPTR read with no DSB", without_dsb, "rule order: spe0: pointer", V1 },
	{ }
};
