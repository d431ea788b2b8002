// SPDX-License-Identifier: GPL-2.0-only
/*
 * The PMU of a DynamIQ Shared Unit. There is no cache or bus to count, so its
 * events are defined by what a program does:
 *
 *	cycles		one for each instruction of the cluster's CPUs
 *	l3d_cache_wb	one for each DC CIVAC at EL0
 *	bus_access	65,536 for each, so that a short program overflows a counter
 */
#include "machine.h"
#include "pmu/dsu.h"

/* From (3,0,15,5,0) on. */
enum dsu_register {
	PMCR, CNTENSET, CNTENCLR, OVSSET, OVSCLR, SELR, INTENSET, INTENCLR,
	CCNTR, XEVTYPER, XEVCNTR, CEID0 = 12, CEID1,
};

#define PMCR_ENABLE		BIT(0)
#define PMCR_RESET_EVENTS	BIT(1)
#define PMCR_RESET_CYCLES	BIT(2)
#define PMCR_ARM_DSU		0x41410000

#define COUNTERS		6
#define CYCLE_COUNTER		31
#define ALL_COUNTERS		((BIT(COUNTERS) - 1) | BIT(CYCLE_COUNTER))

#define EVENT_CYCLES		0x11
#define EVENT_BUS_ACCESS	0x19
#define EVENT_WRITE_BACK	0x2c
#define ACCESSES_PER_LINE	65536

struct dsu {
	struct device dev;
	uint64_t (*executed)(unsigned int cpu);
	unsigned int first_cpu, last_cpu;
	uint64_t cycles_seen;

	bool on;
	uint32_t counting, overflowed, interrupting;
	unsigned int selected;
	uint16_t types[COUNTERS];
	uint32_t counts[COUNTERS];
	uint64_t cycles;
};

static struct dsu *to_dsu(struct device *dev)
{
	return (struct dsu *)dev;
}

void dsu_connect(struct device *dev, uint64_t (*executed)(unsigned int cpu))
{
	struct dsu *dsu = to_dsu(dev);

	dsu->executed = executed;
	dsu->first_cpu = MAX_CPUS;
	for (unsigned int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (pe_unit(&dev->machine->cpus[cpu], DEV_DSU) != dev)
			continue;
		if (cpu < dsu->first_cpu)
			dsu->first_cpu = cpu;
		dsu->last_cpu = cpu;
	}
}

static void count(struct dsu *dsu, unsigned int event, uint64_t amount)
{
	uint32_t counting = dsu->on ? dsu->counting : 0;

	for (unsigned int i = 0; i < COUNTERS; i++)
		if (counting & BIT(i) && dsu->types[i] == event &&
		    __builtin_add_overflow(dsu->counts[i], amount, &dsu->counts[i]))
			dsu->overflowed |= BIT(i);
	if (counting & BIT(CYCLE_COUNTER) && event == EVENT_CYCLES &&
	    __builtin_add_overflow(dsu->cycles, amount, &dsu->cycles))
		dsu->overflowed |= BIT(CYCLE_COUNTER);
}

/* Cycles are added only when somebody looks. */
static void catch_up(struct dsu *dsu)
{
	uint64_t cycles = 0;

	for (unsigned int cpu = dsu->first_cpu; dsu->executed && cpu <= dsu->last_cpu; cpu++)
		cycles += dsu->executed(cpu);
	count(dsu, EVENT_CYCLES, cycles - dsu->cycles_seen);
	dsu->cycles_seen = cycles;
}

static void update_irq(struct dsu *dsu, struct pe *pe)
{
	pe_set_irq(pe, &dsu->dev, dsu->on && dsu->overflowed & dsu->interrupting);
}

void dsu_clean_line(struct device *dev, struct pe *pe)
{
	count(to_dsu(dev), EVENT_WRITE_BACK, 1);
	count(to_dsu(dev), EVENT_BUS_ACCESS, ACCESSES_PER_LINE);
	update_irq(to_dsu(dev), pe);
}

/* The mask that a pair of set and clear registers stands for, or NULL. */
static uint32_t *mask_of(struct dsu *dsu, unsigned int n)
{
	if (n == CNTENSET || n == CNTENCLR)
		return &dsu->counting;
	if (n == OVSSET || n == OVSCLR)
		return &dsu->overflowed;
	return n == INTENSET || n == INTENCLR ? &dsu->interrupting : NULL;
}

static uint64_t read_register(struct dsu *dsu, unsigned int n)
{
	switch (n) {
	case PMCR:
		return PMCR_ARM_DSU | COUNTERS << 11 | dsu->on;
	case SELR:
		return dsu->selected;
	case CCNTR:
		return dsu->cycles;
	case XEVTYPER:
		return dsu->types[dsu->selected];
	case XEVCNTR:
		return dsu->counts[dsu->selected];
	case CEID0:
		return BIT(EVENT_CYCLES) | BIT(EVENT_BUS_ACCESS);
	case CEID1:
		return BIT(EVENT_WRITE_BACK - 32);
	default:
		return *mask_of(dsu, n);
	}
}

static void write_register(struct dsu *dsu, unsigned int n, uint64_t value)
{
	switch (n) {
	case PMCR:
		dsu->on = value & PMCR_ENABLE;
		for (unsigned int i = 0; value & PMCR_RESET_EVENTS && i < COUNTERS; i++)
			dsu->counts[i] = 0;
		if (value & PMCR_RESET_CYCLES)
			dsu->cycles = 0;
		break;
	case SELR:
		dsu->selected = bits(value, 4, 0);
		break;
	case CCNTR:
		dsu->cycles = value;
		break;
	case XEVTYPER:
		dsu->types[dsu->selected] = value;
		break;
	case XEVCNTR:
		dsu->counts[dsu->selected] = value;
		break;
	case CNTENSET:
	case OVSSET:
	case INTENSET:
		*mask_of(dsu, n) |= value & ALL_COUNTERS;
		break;
	default:
		*mask_of(dsu, n) &= ~value;
	}
}

static bool dsu_sysreg(struct device *dev, struct pe *pe, unsigned int reg, bool write,
		       uint64_t *value)
{
	unsigned int n = reg - SYSREG(3, 0, 15, 5, 0);
	struct dsu *dsu = to_dsu(dev);

	if (n > XEVCNTR && (write || (n != CEID0 && n != CEID1)))
		return false;
	if ((n == XEVTYPER || n == XEVCNTR) && dsu->selected >= COUNTERS) {
		device_object(dev, RULE_CONFIG, "there is no counter %u", dsu->selected);
		*value = 0;
		return true;
	}

	catch_up(dsu);
	if (write)
		write_register(dsu, n, *value);
	else
		*value = read_register(dsu, n);
	update_irq(dsu, pe);
	return true;
}

/* The cluster keeps its power, so this happens once, to memory that is still zero. */
static void dsu_reset(struct device *dev)
{
}

const struct device_ops dsu_ops = {
	.size = sizeof(struct dsu),
	.reset = dsu_reset,
	.sysreg = dsu_sysreg,
};
