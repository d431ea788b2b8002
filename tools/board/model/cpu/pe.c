// SPDX-License-Identifier: GPL-2.0-only
/* Passes a CPU's system register accesses and barriers to its units, and their interrupts back. */
#include "cpu/pe.h"
#include "fault.h"
#include "machine.h"
#include "source/etm.h"

#define GIC_ISPENDR		0x200
#define GIC_ICPENDR		0x280
#define GICR_PRIVATE		0x10000

#define MIDR_NEOVERSE_V2	0x410fd4f0

/* A CPU has one unit of each kind. */
void pe_attach(struct pe *pe, struct device *dev)
{
	if (pe_unit(pe, dev->config.kind))
		return;
	pe->units[pe->unit_count++].dev = dev;
	/* Linux wants its CPUs to agree about these. */
	pe->machine->debug_features |= dev->ops->debug_features;
	pe->needs_two_tsbs |= dev->config.core == CORE_N2;
	if (dev->config.core == CORE_V2)
		pe->machine->midr = MIDR_NEOVERSE_V2;
}

struct device *pe_unit(const struct pe *pe, enum device_kind kind)
{
	for (const struct unit *unit = pe->units; unit->dev; unit++)
		if (unit->dev->config.kind == kind)
			return unit->dev;
	return NULL;
}

/* Drives the unit's interrupt line. The GIC hears of it once the lock is dropped. */
void pe_set_irq(struct pe *pe, struct device *dev, bool level)
{
	if (dev->irq_level == level)
		return;
	__atomic_store_n(&dev->irq_level, level, __ATOMIC_RELAXED);
	for (struct unit *unit = pe->units; unit->dev; unit++)
		unit->irq_changed |= unit->dev == dev;
}

/* Writing to the GIC takes the emulator's own lock, which comes before the machine's. */
void pe_set_pending(const struct pe *pe, unsigned int irq, bool pending)
{
	const struct gic *gic = &pe->machine->gic;
	bool second = pe->number >= gic->in_first_region;
	uint64_t index = pe->number - (second ? gic->in_first_region : 0);
	uint64_t base = irq >= FIRST_SPI ? gic->distributor + irq / 32 * 4ULL :
			gic->redistributors[second] + index * GICR_SIZE + GICR_PRIVATE;

	gic->write(base + (pending ? GIC_ISPENDR : GIC_ICPENDR), BIT(irq % 32));
}

static void tell_gic(const struct pe *pe, const struct device *dev)
{
	bool level;

	/* Another CPU may be changing a shared line. */
	do {
		level = __atomic_load_n(&dev->irq_level, __ATOMIC_RELAXED);
		pe_set_pending(pe, dev->config.irq, level);
	} while (level != __atomic_load_n(&dev->irq_level, __ATOMIC_RELAXED));
}

void pe_lock(struct pe *pe)
{
	pthread_mutex_lock(&pe->machine->lock);
}

void pe_unlock(struct pe *pe)
{
	pthread_mutex_unlock(&pe->machine->lock);
	for (struct unit *unit = pe->units; unit->dev; unit++) {
		if (unit->irq_changed)
			tell_gic(pe, unit->dev);
		unit->irq_changed = false;
	}
}

static void pend_again(const struct pe *pe, const struct device *dev, unsigned int irq)
{
	if (dev->config.irq == irq && __atomic_load_n(&dev->irq_level, __ATOMIC_RELAXED))
		tell_gic(pe, dev);
}

/* The GIC's pending bit is a latch. Setting it after each handler makes it a level. */
static void end_interrupt(const struct pe *pe, unsigned int irq)
{
	if (irq >= FIRST_SPI) {
		for (const struct device *dev = pe->machine->devices; dev; dev = dev->next)
			pend_again(pe, dev, irq);
	} else {
		for (const struct unit *unit = pe->units; unit->dev; unit++)
			pend_again(pe, unit->dev, irq);
	}
}

static void find_next_alarm(struct pe *pe)
{
	pe->next_alarm = 0;
	for (struct unit *unit = pe->units; unit->dev; unit++)
		if (unit->alarm && (!pe->next_alarm || unit->alarm < pe->next_alarm))
			pe->next_alarm = unit->alarm;
}

/* Calls the unit's alarm() in so many instructions, at any level. 0 cancels. */
void pe_set_alarm(struct pe *pe, const struct device *dev, uint64_t instructions)
{
	for (struct unit *unit = pe->units; unit->dev; unit++)
		if (unit->dev == dev)
			unit->alarm = instructions ? pe->executed + instructions : 0;
	find_next_alarm(pe);
}

void pe_ring(struct pe *pe, unsigned int count)
{
	pe_lock(pe);
	for (struct unit *unit = pe->units; unit->dev; unit++) {
		uint64_t alarm = unit->alarm;

		if (!alarm || alarm > pe->executed)
			continue;
		unit->alarm = 0;
		unit->dev->ops->alarm(unit->dev, pe, count - 1 - (pe->executed - alarm));
	}
	find_next_alarm(pe);
	pe_unlock(pe);
}

void pe_barrier(struct pe *pe, enum barrier kind)
{
	if (kind == BARRIER_TSB && pe->needs_two_tsbs && pe->ignored_tsb != pe->step) {
		pe->ignored_tsb = ++pe->step;
		return;
	}
	pe->barriers[kind] = ++pe->step;
	if (kind == BARRIER_ISB || kind == BARRIER_DSB)
		return;

	pe_lock(pe);
	for (struct unit *unit = pe->units; unit->dev; unit++)
		if (unit->dev->ops->barrier)
			unit->dev->ops->barrier(unit->dev, pe, kind);
	pe_unlock(pe);
}

/* The emulator must ask about these registers, and need not about others. */
bool pe_may_own(const struct machine *m, unsigned int reg)
{
	switch (reg) {
	case MIDR_EL1:
		return m->midr;
	case ID_AA64DFR0_EL1:
	case OSLAR_EL1:
	case TRFCR_EL1:
	case TRFCR_EL2:
	case TRFCR_EL12:
	case ICC_DIR_EL1:
	case ICC_EOIR1_EL1:
	case SYSREG(2, 1, 0, 0, 0) ... SYSREG(2, 1, 7, 15, 7):		/* the tracer */
	case SYSREG(3, 0, 9, 9, 0) ... SYSREG(3, 0, 9, 11, 7):		/* SPE and TRBE */
	case SYSREG(3, 4, 9, 9, 0):					/* PMSCR_EL2 */
	case SYSREG(3, 5, 9, 9, 0):					/* PMSCR_EL12 */
	case SYSREG(3, 0, 15, 5, 0) ... SYSREG(3, 0, 15, 6, 7):		/* the DSU */
		return true;
	default:
		return false;
	}
}

/* A kernel at EL2 reaches TRFCR_EL2 by either name. No guest is traced. */
static bool access_filter(struct pe *pe, unsigned int reg, bool write, uint64_t *value)
{
	uint32_t *filter = reg == TRFCR_EL12 ? &pe->guest_trfcr : &pe->trfcr;
	struct etm *etm = pe->machine->tracers[pe->number];
	uint64_t present = TRFCR_USER | TRFCR_KERNEL | TRFCR_TIME_SOURCE;

	if (!(pe->machine->debug_features & DFR0_TRACE_FILTER))
		return false;
	if (!write) {
		*value = *filter;
		return true;
	}
	if (pe->machine->kernel_el == 2 && reg != TRFCR_EL12)
		present |= TRFCR_CONTEXT;
	if (etm && (*value & ~present))
		device_object(&etm->dev, RULE_CONFIG, "reserved bits of TRFCR are set");
	*filter = *value & present;
	if (reg != TRFCR_EL12)
		pe->trfcr_step = pe->step;
	return true;
}

static bool access_unit(struct pe *pe, unsigned int reg, bool write, uint64_t *value)
{
	if (reg == TRFCR_EL1 || reg == TRFCR_EL2 || reg == TRFCR_EL12)
		return access_filter(pe, reg, write, value);
	for (struct unit *unit = pe->units; unit->dev; unit++)
		if (unit->dev->ops->sysreg(unit->dev, pe, reg, write, value))
			return true;
	return false;
}

/* An MRS or MSR by the kernel. Returns false if the emulator is to execute it. */
bool pe_access(struct pe *pe, unsigned int reg, bool write, uint64_t *value)
{
	struct machine *m = pe->machine;
	bool done;

	switch (reg) {
	case MIDR_EL1:
		*value = m->midr;
		return !write;
	case ID_AA64DFR0_EL1:
		*value = pe->read(pe->cpu, CPU_DFR0) | m->debug_features;
		return !write;
	case ICC_DIR_EL1:
	case ICC_EOIR1_EL1:
		end_interrupt(pe, bits(*value, 23, 0));
		return false;
	case OSLAR_EL1:
		pe->os_unlocked = !(*value & 1);
		break;
	default:
		break;
	}

	pe_lock(pe);
	pe->step++;
	done = access_unit(pe, reg, write, value);
	m->writes += done && write;
	m->reads += done && !write;
	pe_unlock(pe);
	return done;
}

/* The registers of the CPU's own units are lost. The tracer may have power of its own. */
void pe_power_down(struct pe *pe)
{
	pe_lock(pe);
	pe->trfcr = 0;
	pe->guest_trfcr = 0;
	for (struct unit *unit = pe->units; unit->dev; unit++) {
		if (unit->dev->config.kind == DEV_ETM || unit->dev->config.irq >= FIRST_SPI)
			continue;
		pe_set_alarm(pe, unit->dev, 0);
		pe_set_irq(pe, unit->dev, false);
		device_reset(unit->dev);
	}
	pe_unlock(pe);
}
