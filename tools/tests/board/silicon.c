// SPDX-License-Identifier: GPL-2.0-only
/* What silicon punishes: haste, forgotten caches, lost power and short address buses. */
#include "bus/cache.h"
#include "bus/power.h"
#include "fault.h"
#include "rig.h"

#define CLUSTER_STATE	(PSCI_STATE_POWER_DOWN | BIT(24))

static uint64_t now;

static uint64_t set_clock(void)
{
	return now;
}

/* How many reads it takes to see @wanted. */
static unsigned int polls(struct device *dev, unsigned int offset, uint32_t mask, uint32_t wanted)
{
	unsigned int count = 1;

	while (count < 100 && (rd(dev, offset) & mask) != wanted)
		count++;
	return count;
}

static void stops_take_polls(void)
{
	start_tracing();
	wr(etm0, TRCPRGCTLR, 0);
	EXPECT(polls(etm0, TRCSTATR, STATR_IDLE, STATR_IDLE), 4);
	stop_tmc(etr);
	EXPECT(polls(etr, TMC_FFCR, FFCR_FLUSH, 0), 4);
	EXPECT(polls(etr, TMC_STS, STS_READY, STS_READY), 3);
	EXPECT(rd(etr, TMC_RWP) > (uint32_t)BUFFER, true);
	wr(etr, TMC_CTL, 0);
}

static void pointer_while_stopping(void)
{
	start_tracing();
	finish();
	polls(etr, TMC_FFCR, FFCR_FLUSH, 0);
	rd(etr, TMC_RWP);
}

static void tracer_while_stopping(void)
{
	start_tracing();
	wr(etm0, TRCPRGCTLR, 0);
	wr(etm0, TRCTRACEIDR, 1);
}

static void slow_flush(void)
{
	machine->clock = set_clock;
	EXPECT(!fault_add(machine, "slow-flush:tmc_etr0", NULL), true);
	start_tracing();
	finish();
	now += 4999999;
	EXPECT(polls(etr, TMC_STS, STS_READY, STS_READY), 100);
	now++;
	EXPECT(polls(etr, TMC_STS, STS_READY, STS_READY), 2);
	EXPECT(rd(etr, TMC_RWP) > (uint32_t)BUFFER, true);
}

static void tpiu_hangs(void)
{
	EXPECT(!fault_add(machine, "flush-hang:tpiu0", NULL), true);
	take(tpiu);
	stop_tmc(tpiu);
	EXPECT(polls(tpiu, TMC_FFSR, FFSR_STOPPED, FFSR_STOPPED), 100);
}

static void maintain(bool invalidate)
{
	for (unsigned int at = 0; at < FRAME_SIZE; at += CACHE_LINE)
		cache_maintain(machine, ram(BUFFER + at), invalidate);
}

static void record(void)
{
	start_tracing();
	spin(etm0, 1000);
	finish();
}

static void needs_invalidating(void)
{
	const uint8_t *first = ram(BUFFER);

	maintain(true);
	record();
	EXPECT(*first, 0);
	maintain(false);
	EXPECT(*first, 0);
	maintain(true);
	EXPECT(*first, FIRST_ID << 1 | 1);
}

static void late_store_wins(void)
{
	uint8_t *first = ram(BUFFER);

	record();
	first[CACHE_LINE - 1] = 1;
	maintain(true);
	EXPECT(*first, 0);
}

static void dirty_line(void)
{
	maintain(false);
	*(uint8_t *)ram(BUFFER) = 1;
	record();
}

static void cluster_power(void)
{
	funnel->config.cluster_power = true;
	etf->config.cluster_power = true;
	power_cpu_runs(machine, 0);
	power_cpu_runs(machine, 1);
	prepare();
	power_psci(machine, 0, PSCI_CPU_SUSPEND, CLUSTER_STATE);
	power_psci(machine, 1, PSCI_CPU_SUSPEND, PSCI_STATE_POWER_DOWN);
	EXPECT(rd(funnel, FUNNEL_CTRL), 0x303);

	power_psci(machine, 1, PSCI_CPU_OFF, 0);
	EXPECT(rd(funnel, FUNNEL_CTRL), 0x300);
	EXPECT(rd(funnel, CS_CLAIMCLR), 0);
	EXPECT(rd(etf, TMC_CTL), 0);
	EXPECT(rd(etr, TMC_CTL), 1);

	open_links();
	power_cpu_runs(machine, 0);
	EXPECT(rd(funnel, FUNNEL_CTRL), 0x300);
	EXPECT(rd(etf, TMC_STS) & STS_READY, STS_READY);
}

static void says_its_width(void)
{
	EXPECT(bits(rd(etr, CS_DEVID), 23, 16), 32 << 1 | 1);
}

static void off_a_page(void)
{
	set_buffer(BUFFER + 64, FRAME_SIZE);
	start_tmc(etr, TMC_CIRCULAR);
}

const struct test silicon_tests[] = {
	{ "a stop and a flush take several polls", stops_take_polls, NULL, { .slow = true } },
	{ "a pointer read before TMCReady", pointer_while_stopping,
	  "rule state: tmc_etr0: a pointer read while still stopping", { .slow = true } },
	{ "programming a tracer that is still stopping", tracer_while_stopping,
	  "rule state: etm0", { .slow = true } },
	{ "fault: a flush takes 5 ms", slow_flush },
	{ "fault: a TPIU does not stop", tpiu_hangs },
	{ "a CPU sees a non-coherent ETR's trace only after invalidating", needs_invalidating, NULL,
	  { .noncoherent = true, .write_back = true } },
	{ "a store to such a line destroys the trace in it", late_store_wins, NULL,
	  { .noncoherent = true } },
	{ "a buffer that was not cleaned", dirty_line, "rule cache: tmc_etr0: wrote",
	  { .noncoherent = true, .write_back = true } },
	{ "the last CPU takes its cluster's power with it", cluster_power },
	{ "DEVID gives an ETR's address width", says_its_width, NULL, { .dma32 = true } },
	{ "a buffer beyond an ETR's address lines", record,
	  "rule dma: tmc_etr0: 0x100000 bytes at 0x880010000 are beyond", { .dma32 = true } },
	{ "SoC-400 takes a buffer inside a page", off_a_page },
	{ "that on SoC-600", off_a_page,
	  "rule dma: tmc_etr0: 0x1000 bytes at 0x880010040 are not at", { .soc600 = true } },
	{ }
};
