/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A CPU ("processing element") as the devices inside it see it. These *units*
 * have system registers and no frame; they raise interrupts, write to virtual
 * addresses, and care which barriers have run.
 *
 * Only the CPU's own thread touches a struct pe. A unit's operations run on that
 * thread, under the machine's lock.
 */
#ifndef CSMODEL_PE_H
#define CSMODEL_PE_H

#include "device.h"

/* A system register, as bits 20:5 of MRS and MSR name it. */
#define SYSREG(op0, op1, crn, crm, op2) \
	((op0) << 14 | (op1) << 11 | (crn) << 7 | (crm) << 3 | (op2))

#define MIDR_EL1		SYSREG(3, 0, 0, 0, 0)
#define ID_AA64DFR0_EL1		SYSREG(3, 0, 0, 5, 0)
#define OSLAR_EL1		SYSREG(2, 0, 1, 0, 4)
#define TRFCR_EL1		SYSREG(3, 0, 1, 2, 1)
#define TRFCR_EL2		SYSREG(3, 4, 1, 2, 1)
#define TRFCR_EL12		SYSREG(3, 5, 1, 2, 1)
#define ICC_DIR_EL1		SYSREG(3, 0, 12, 11, 1)
#define ICC_EOIR1_EL1		SYSREG(3, 0, 12, 12, 1)

#define DFR0_TRACE_UNIT		BIT_ULL(4)
#define DFR0_TRACE_FILTER	BIT_ULL(40)
#define DFR0_TRACE_BUFFER	BIT_ULL(44)

#define TRFCR_USER		BIT(0)
#define TRFCR_KERNEL		BIT(1)
#define TRFCR_CONTEXT		BIT(3)	/* at EL2 only */
#define TRFCR_TIME_SOURCE	(3 << 5)

#define GICR_SIZE		0x20000
#define FIRST_PPI		16
#define FIRST_SPI		32
#define MAX_UNITS		4

/* Where there is one for each exception level, that of the kernel's. */
enum cpu_register {
	CPU_X0,
	CPU_X1,
	CPU_LR = CPU_X0 + 30,
	CPU_SP = CPU_X0 + 31,
	CPU_PC,
	CPU_PSTATE,
	CPU_ELR,
	CPU_ESR,
	CPU_VBAR,
	CPU_CONTEXTIDR,
	CPU_TTBR1,
	CPU_TCR,
	CPU_MAIR,
	CPU_DFR0,
	CPU_CNTFRQ,
	CPU_REGISTERS,
};

/* Where the GICv3 is. The first region has room for only so many redistributors. */
struct gic {
	uint64_t distributor, redistributors[2];
	unsigned int in_first_region;
	void (*write)(uint64_t address, uint32_t value);
};

struct pe {
	struct machine *machine;
	unsigned int number;

	/* What the emulator provides. */
	uint64_t (*read)(void *cpu, enum cpu_register reg);
	void *cpu;

	struct unit {
		struct device *dev;	/* NULL ends the list */
		uint64_t alarm;		/* in @executed; 0: none */
		bool irq_changed;	/* and the GIC has not been told */
	} units[MAX_UNITS + 1];
	unsigned int unit_count;

	/* Instructions count only while an alarm is set. */
	uint64_t executed, next_alarm;

	/* Each register access and each barrier is a step. */
	uint64_t step, barriers[BARRIERS];
	bool needs_two_tsbs;		/* erratum 2067961 */
	uint64_t ignored_tsb;

	uint32_t trfcr, guest_trfcr;
	uint64_t trfcr_step;
	bool os_unlocked;
};

/* The last page that a unit wrote to. Zero it when the unit starts. */
struct translation {
	uint64_t page;
	uint8_t *host;
};

/* For units. */
void pe_attach(struct pe *pe, struct device *dev);
struct device *pe_unit(const struct pe *pe, enum device_kind kind);
void pe_set_irq(struct pe *pe, struct device *dev, bool level);
void pe_set_alarm(struct pe *pe, const struct device *dev, uint64_t instructions);
void pe_note_tables(struct pe *pe);
bool *pe_find_uncached(struct machine *m);
bool pe_translate(struct pe *pe, uint64_t address, bool write, uint64_t *physical);
uint8_t *pe_writable(struct pe *pe, struct translation *last, uint64_t address);

/* Has a barrier of this kind run since the moment when pe->step was @step? */
static inline bool pe_barrier_since(const struct pe *pe, enum barrier kind, uint64_t step)
{
	return pe->barriers[kind] > step;
}

/* For the emulator and the machine. These take the machine's lock if they need it. */
bool pe_may_own(const struct machine *m, unsigned int reg);
bool pe_access(struct pe *pe, unsigned int reg, bool write, uint64_t *value);
void pe_barrier(struct pe *pe, enum barrier kind);
void pe_ring(struct pe *pe, unsigned int count);
void pe_power_down(struct pe *pe);

/* Around a direct call into a unit. */
void pe_lock(struct pe *pe);
void pe_unlock(struct pe *pe);
/* Any thread may call this, but not under the machine's lock. */
void pe_set_pending(const struct pe *pe, unsigned int irq, bool pending);

/* A block of @count instructions is about to run. */
static inline void pe_execute(struct pe *pe, unsigned int count)
{
	if (!pe->next_alarm)
		return;
	pe->executed += count;
	if (pe->executed >= pe->next_alarm)
		pe_ring(pe, count);
}

#endif
