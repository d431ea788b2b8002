// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "bus/atb.h"
#include "units.h"

#define RAM_END		(WINDOW + 0x10000)

struct machine *machine;
struct device *etm0, *etm1, *funnel, *etf, *replicator, *tpiu, *etr;

/* Time passes unevenly, so that timestamps have every length. */
static uint64_t erratic_clock(void)
{
	static uint64_t now = 0xf0e0d0c0b0a09080;

	now += 1ULL << random_below(36);
	return now;
}

static struct device *add(struct device_config config, enum device_kind kind, int cpu)
{
	config.kind = kind;
	config.cpu = cpu;
	if (cpu)
		config.core = CORE_A53;
	if (kind != DEV_ETM || config.core < CORE_V1)
		config.base = machine->devices && machine->devices->config.base ?
			      machine->devices->config.base + FRAME_SIZE : WINDOW;
	return machine_add(machine, &config);
}

void rig_build(const struct device_config *hardware, FILE *report)
{
	machine = machine_create(must(calloc(1, RAM_END - RAM_BASE)), RAM_BASE, WINDOW, RAM_END,
				 report);
	machine->clock = erratic_clock;
	machine->counter = erratic_clock;
	etm0 = add(*hardware, DEV_ETM, 0);
	etm1 = add(*hardware, DEV_ETM, 1);
	funnel = add(*hardware, DEV_FUNNEL, 0);
	etf = add(*hardware, DEV_ETF, 0);
	replicator = add(*hardware, DEV_REPLICATOR, 0);
	tpiu = add(*hardware, DEV_TPIU, 0);
	etr = add(*hardware, DEV_ETR, 0);
	if (!etm0->frame)
		units_build(hardware->core);
	atb_connect(etm0, 0, funnel, 0);
	atb_connect(etm1, 0, funnel, 1);
	atb_connect(funnel, 0, etf, 0);
	atb_connect(etf, 0, replicator, 0);
	atb_connect(replicator, 0, tpiu, 0);
	atb_connect(replicator, 1, etr, 0);
}

void rig_destroy(void)
{
	free(machine->ram);
	machine_destroy(machine);
}

void *ram(uint64_t address)
{
	return machine->ram + (address - RAM_BASE);
}

/* As in QEMU, an access goes to memory first, and the model hears of it afterwards. */
uint32_t rd(struct device *dev, unsigned int offset)
{
	uint32_t value;

	if (!dev->frame)
		return mrs(tracer_sysreg(offset));
	value = dev->frame[offset / 4];
	machine_access(machine, dev->config.cpu, dev->config.base + offset, 4, false, value);
	return value;
}

void wr(struct device *dev, unsigned int offset, uint32_t value)
{
	if (!dev->frame) {
		msr(tracer_sysreg(offset), value);
		return;
	}
	dev->frame[offset / 4] = value;
	machine_access(machine, dev->config.cpu, dev->config.base + offset, 4, true, value);
}

uint64_t rd_pair(struct device *dev, unsigned int lo, unsigned int hi)
{
	return (uint64_t)rd(dev, hi) << 32 | rd(dev, lo);
}

void wr_pair(struct device *dev, unsigned int lo, unsigned int hi, uint64_t value)
{
	wr(dev, lo, value);
	wr(dev, hi, value >> 32);
}

void take(struct device *dev)
{
	if (dev->frame)
		wr(dev, CS_LAR, CS_UNLOCK_KEY);
	wr(dev, CS_CLAIMSET, CLAIM_SELF);
}

void set_buffer(uint64_t base, uint32_t size)
{
	take(etr);
	wr(etr, TMC_RSZ, size / 4);
	wr_pair(etr, TMC_DBALO, TMC_DBAHI, base);
}

uint32_t sg_entry(uint64_t page, unsigned int type)
{
	return page >> 12 << 4 | type;
}

/* Puts a scatter-gather table at the start of RAM. */
void set_table(const uint32_t *entries, size_t count)
{
	memcpy(ram(RAM_BASE), entries, count * sizeof(*entries));
	set_buffer(RAM_BASE, 0);
	wr(etr, TMC_AXICTL, AXICTL_SG);
}

void start_tmc(struct device *dev, enum tmc_mode mode)
{
	take(dev);
	wr(dev, TMC_MODE, mode);
	wr(dev, TMC_FFCR, FFCR_FORMAT);
	wr(dev, TMC_CTL, 1);
}

void stop_tmc(struct device *dev)
{
	wr(dev, TMC_FFCR, FFCR_FORMAT | FFCR_STOP_ON_FLUSH);
	wr(dev, TMC_FFCR, FFCR_FORMAT | FFCR_STOP_ON_FLUSH | FFCR_FLUSH);
}

void open_links(void)
{
	take(replicator);
	wr(replicator, IDFILTER(0), 0xff);
	start_tmc(etf, TMC_HARDWARE_FIFO);
	take(funnel);
	wr(funnel, FUNNEL_CTRL, 0x303);
}

/* Leaves a tracer ready to trace everything. */
void program_etm(struct device *dev)
{
	static const unsigned int cleared[] = {
		TRCCONFIGR, TRCEVENTCTL1R, TRCTSCTLR, TRCBBCTLR, TRCVIIECTLR, TRCVISSCTLR,
	};

	take(dev);
	if (!etm_is_ete(dev))
		wr(dev, TRCOSLAR, 0);
	for (size_t i = 0; i < ARRAY_SIZE(cleared); i++)
		wr(dev, cleared[i], 0);
	wr(dev, TRCSYNCPR, 8);
	wr(dev, TRCCCCTLR, 4);
	wr(dev, TRCTRACEIDR, FIRST_ID + dev->config.cpu);
	wr(dev, TRCVICTLR, VICTLR_STARTED | 1);
}

/* Everything but enabling etm0. An ETR that has no buffer yet gets the usual one. */
void prepare(void)
{
	if (!rd(etr, TMC_DBAHI))
		set_buffer(BUFFER, BUFFER_SIZE);
	start_tmc(etr, TMC_CIRCULAR);
	open_links();
	program_etm(etm0);
}

void start_tracing(void)
{
	prepare();
	wr(etm0, TRCPRGCTLR, 1);
}

/* Runs a one-instruction loop, which makes a byte of trace in 24 turns. */
void spin(struct device *dev, unsigned int turns)
{
	static const struct insn branch = { .kind = INSN_DIRECT };
	struct etm *etm = to_etm(dev);

	while (etm->generating && turns--) {
		trace_run(&etm->trace, 0x400000, 1);
		trace_waypoint(&etm->trace, &branch, 0x400000, true);
	}
}

void finish(void)
{
	wr(etm0, TRCPRGCTLR, 0);
	stop_tmc(etr);
}
