// SPDX-License-Identifier: GPL-2.0-only
/* TRBE's modes, its interrupt and its errata, and the rules of tracers behind system registers. */
#include <string.h>

#include "bus/power.h"
#include "fault.h"
#include "units.h"

#define SIZE		8192
#define PLAIN		(LIMITR_FILL | LIMITR_TRIGGER_IGNORED)
#define PSCI_SUSPEND	0xc4000001

#define V1	{ .core = CORE_V1 }
#define N2	{ .core = CORE_N2 }
#define V2	{ .core = CORE_V2 }

static uint64_t fed;

/* No byte is zero, and none recurs a power of two later. */
static uint8_t nth(uint64_t n)
{
	return n % 251 + 1;
}

static void feed(unsigned int bytes)
{
	while (bytes--)
		trbe_take(pe_unit(&machine->cpus[0], DEV_TRBE), &(uint8_t){ nth(fed++) }, 1);
}

static uint8_t byte_at(uint64_t offset)
{
	return *(uint8_t *)ram(BUFFER + offset);
}

static uint64_t status(void)
{
	return mrs(TRBE_SYSREG(TRBSR));
}

static uint64_t offset(void)
{
	return mrs(TRBE_SYSREG(TRBPTR)) - MAPPED;
}

static void begin(uint32_t modes)
{
	fed = 0;
	program_trbe(SIZE);
	if ((modes & LIMITR_TRIGGER) != LIMITR_TRIGGER_IGNORED) {
		msr(TRBE_SYSREG(TRBSR), TRBSR_TRIGGERED);
		msr(TRBE_SYSREG(TRBTRG), 1024);
	}
	start_trbe(SIZE, modes);
}

static void expect_irq_after(unsigned int instructions)
{
	pe_execute(&machine->cpus[0], instructions - 1);
	EXPECT(irq_pending, false);
	pe_execute(&machine->cpus[0], 1);
	EXPECT(irq_pending, true);
}

static void fill(void)
{
	begin(PLAIN);
	feed(SIZE - 1);
	EXPECT(status(), 0);
	feed(501);
	EXPECT(status(), TRBSR_IRQ | TRBSR_WRAPPED | TRBSR_STOPPED | TRBSR_FILLED);
	EXPECT(offset(), 0);
	EXPECT(byte_at(0), nth(0));
	EXPECT(byte_at(SIZE - 1), nth(SIZE - 1));
	EXPECT(byte_at(SIZE), 0);
	EXPECT(machine->dropped_bytes, 500);
	expect_irq_after(TRBE_IRQ_DELAY);
}

static void level(void)
{
	begin(PLAIN);
	feed(SIZE);
	pe_barrier(&machine->cpus[0], BARRIER_WAIT);
	EXPECT(irq_pending, true);
	irq_pending = false;
	msr(ICC_EOIR1_EL1, TRBE_IRQ);
	EXPECT(irq_pending, true);
	stop_trbe();
	msr(TRBE_SYSREG(TRBSR), 0);
	msr(ICC_EOIR1_EL1, TRBE_IRQ);
	EXPECT(irq_pending, false);
}

static void wrap(void)
{
	begin(LIMITR_WRAP | LIMITR_TRIGGER_IGNORED);
	feed(SIZE + 10);
	EXPECT(status(), TRBSR_IRQ | TRBSR_WRAPPED);
	EXPECT(offset(), 10);
	EXPECT(byte_at(0), nth(SIZE));
}

static void circular(void)
{
	begin(LIMITR_CIRCULAR | LIMITR_TRIGGER_IGNORED);
	feed(3 * SIZE + 10);
	EXPECT(status(), TRBSR_WRAPPED);
	EXPECT(byte_at(9), nth(3 * SIZE + 9));
	EXPECT(byte_at(10), nth(2 * SIZE + 10));
}

static void trigger_interrupts(void)
{
	fault_add(machine, "late-irq:trbe0", NULL);
	begin(LIMITR_TRIGGER_IRQ);
	feed(1023);
	EXPECT(status(), TRBSR_TRIGGERED);
	feed(101);
	EXPECT(status(), TRBSR_TRIGGERED | TRBSR_IRQ);
	EXPECT(offset(), 1124);
	expect_irq_after(TRBE_LATE_IRQ_DELAY);
}

static void trigger_stops(void)
{
	begin(LIMITR_TRIGGER_STOPS);
	feed(2000);
	EXPECT(status(), TRBSR_TRIGGERED | TRBSR_IRQ | TRBSR_STOPPED | TRBSR_TRIGGER_EVENT);
	EXPECT(offset(), 1024);
}

static void errata(void)
{
	begin(PLAIN);
	feed(SIZE + 500);
	EXPECT(offset(), 192);
	EXPECT(byte_at(SIZE), nth(SIZE));
	EXPECT(byte_at(SIZE + 64), 0);
	EXPECT(byte_at(191), nth(SIZE + 191));
	EXPECT(byte_at(192), nth(192));
}

static void external_abort(void)
{
	fault_add(machine, "mem-error:trbe0", NULL);
	begin(PLAIN);
	feed(SIZE);
	EXPECT(status(), TRBSR_IRQ | TRBSR_STOPPED | TRBSR_ABORT);
}

static void trace_into_trbe(void)
{
	begin(PLAIN);
	program_etm(etm0);
	start_ete(TRFCR_USER);
	spin(etm0, 100);
}

static void idle(void)
{
	uint64_t pointer;

	trace_into_trbe();
	stop_ete();
	stop_trbe();
	pointer = mrs(TRBE_SYSREG(TRBPTR));
	EXPECT(pointer % 64 != 0, true);
	msr(TRFCR_EL1, TRFCR_USER);

	power_psci(machine, 0, PSCI_SUSPEND, BIT(16));
	EXPECT(mrs(TRFCR_EL1) | mrs(TRBE_SYSREG(TRBPTR)) | rd(etm0, TRCVICTLR), 0);
	EXPECT(rd(etm0, CS_CLAIMCLR), 0);
	program_trbe(SIZE);
	msr(TRBE_SYSREG(TRBPTR), pointer);
	start_trbe(SIZE, PLAIN);
}

static void identity(void)
{
	EXPECT(mrs(ID_AA64DFR0_EL1), 0x110000000010);
	EXPECT(mrs(MIDR_EL1), 0x410fd4f0);
	EXPECT(mrs(SYSREG(2, 1, 7, 15, 6)), 0x47705a13);
	EXPECT(mrs(SYSREG(2, 1, 0, 9, 7)), 0x4100fff0);
	EXPECT(mrs(SYSREG(3, 0, 9, 11, 7)), 0x26);
	msr(SYSREG(2, 1, 2, 2, 0), MAPPED);
	EXPECT(reg_get_pair(etm0, TRCACVR(1), TRCACVR(1) + 4), MAPPED);
}

/* The TRBE is programmed and then, after this one write, enabled. */
#define ENABLE_AFTER(name, reg, value)		\
	static void name(void)			\
	{					\
		program_trbe(SIZE);		\
		msr(TRBE_SYSREG(reg), value);	\
		start_trbe(SIZE, PLAIN);	\
	}

ENABLE_AFTER(pointer_at_limit, TRBPTR, MAPPED + SIZE)
ENABLE_AFTER(pointer_below_base, TRBBASER, MAPPED + 4096)
ENABLE_AFTER(pointer_misaligned, TRBPTR, MAPPED + 32)

static void trigger_unwritten(void)
{
	program_trbe(SIZE);
	start_trbe(SIZE, LIMITR_TRIGGER_IRQ);
}

static void unmapped(void)
{
	program_trbe(SIZE);
	msr(TRBE_SYSREG(TRBPTR), MAPPED + BUFFER_SIZE + 4096);
	start_trbe(2ULL * BUFFER_SIZE, PLAIN);
	feed(1);
	EXPECT(status() >> 26, 0x24);
}

static void enable_without_isb(void)
{
	program_trbe(SIZE);
	msr(TRBE_SYSREG(TRBLIMITR), MAPPED + SIZE + PLAIN + LIMITR_ENABLE);
}

static void write_while_enabled(void)
{
	begin(PLAIN);
	msr(TRBE_SYSREG(TRBPTR), MAPPED);
}

static void write_without_isb(void)
{
	begin(PLAIN);
	msr(TRBE_SYSREG(TRBLIMITR), 0);
	msr(TRBE_SYSREG(TRBSR), 0);
}

static void disable_while_tracing(void)
{
	trace_into_trbe();
	stop_trbe();
}

static void one_tsb(void)
{
	begin(PLAIN);
	feed(1);
	isb();
	pe_barrier(&machine->cpus[0], BARRIER_TSB);
	pe_barrier(&machine->cpus[0], BARRIER_DSB);
	msr(TRBE_SYSREG(TRBLIMITR), 0);
	isb();
	EXPECT(offset(), 1);
}

static void no_sink(void)
{
	program_etm(etm0);
	start_ete(TRFCR_USER);
}

static void tracer_without_isb(void)
{
	begin(PLAIN);
	program_etm(etm0);
	wr(etm0, TRCRSR, 0);
	wr(etm0, TRCPRGCTLR, 1);
}

static void tracer_without_tsb(void)
{
	trace_into_trbe();
	wr(etm0, TRCPRGCTLR, 0);
}

static void status_without_isb(void)
{
	wr(etm0, TRCPRGCTLR, 0);
	rd(etm0, TRCSTATR);
}

static void stale_resource_status(void)
{
	trace_into_trbe();
	stop_ete();
	wr(etm0, TRCPRGCTLR, 1);
}

static void power_request(void)
{
	wr(etm0, TRCPDCR, 0);
}

static void own_os_lock(void)
{
	wr(etm0, TRCOSLAR, 0);
}

const struct test trbe_tests[] = {
	{ "a core tells of its ETE and TRBE", identity, NULL, V2 },
	{ "TRBE: fill mode stops, interrupts late and discards", fill, NULL, V2 },
	{ "TRBE: the interrupt is a level, and wakes a CPU", level, NULL, V2 },
	{ "TRBE: wrap mode goes on, and interrupts", wrap, NULL, V2 },
	{ "TRBE: circular mode goes on in silence", circular, NULL, V2 },
	{ "TRBE: a trigger interrupts, very late on request", trigger_interrupts, NULL, V2 },
	{ "TRBE: a trigger stops it", trigger_stops, NULL, V2 },
	{ "TRBE: an N2 writes on at the base and past the limit", errata, NULL, N2 },
	{ "TRBE: one TSB is enough for a V2", one_tsb, NULL, V2 },
	{ "fault: a TRBE's write is aborted", external_abort, NULL, V2 },
	{ "idle takes all registers, and the pointer may be put back", idle, NULL, N2 },
	{ "a pointer at the limit", pointer_at_limit, "rule config: trbe0: enabled with its", V2 },
	{ "a pointer below the base", pointer_below_base,
	  "rule config: trbe0: enabled with its", V2 },
	{ "a misaligned pointer", pointer_misaligned,
	  "rule config: trbe0: enabled with a mis", V2 },
	{ "an unknown trigger count", trigger_unwritten,
	  "rule config: trbe0: enabled with a r", V2 },
	{ "an unmapped buffer", unmapped, "rule dma: trbe0", V2 },
	{ "a TRBE enabled with no ISB", enable_without_isb, "rule order: trbe0: enabled", V2 },
	{ "a write to an enabled TRBE", write_while_enabled, "rule state: trbe0", V2 },
	{ "a write with no ISB after the disable", write_without_isb, "rule state: trbe0", V2 },
	{ "a TRBE disabled under trace", disable_while_tracing, "rule order: trbe0: disabled", V2 },
	{ "a single TSB on an N2", one_tsb, "rule order: trbe0: pointer", N2 },
	{ "an ETE with no sink", no_sink, "rule order: ete0: enabled with no path", V2 },
	{ "an ETE enabled with no ISB", tracer_without_isb,
	  "rule order: ete0: enabled with no I", V2 },
	{ "an ETE disabled with no TSB", tracer_without_tsb, "rule order: ete0: disabled", V2 },
	{ "TRCSTATR read with no ISB", status_without_isb, "rule order: etm0: TRCSTATR", V1 },
	{ "an enable without TRCRSR", stale_resource_status, "rule config: ete0", V2 },
	{ "TRCPDCR as a system register", power_request, "rule access: etm0", V1 },
	{ "TRCOSLAR on an ETE", own_os_lock, "rule access: ete0", V2 },
	{ }
};
