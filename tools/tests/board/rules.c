// SPDX-License-Identifier: GPL-2.0-only
/* Each test breaks one of the hardware's rules, and the model must say which. */
#include "bus/power.h"
#include "fault.h"
#include "rig.h"

static void keep_all_rules(void)
{
	start_tracing();
	program_etm(etm1);
	wr(etm1, TRCSTALLCTLR, 0);
	wr(etm1, TRCPRGCTLR, 1);
	spin(etm0, 10000);
	wr(etm1, TRCPRGCTLR, 0);
	finish();
	EXPECT(rd_pair(etr, TMC_RWP, TMC_RWPHI) > BUFFER, true);
	wr(funnel, FUNNEL_CTRL, 0x300);
	wr(etr, TMC_CTL, 0);
	EXPECT(machine->dropped_bytes, 0);
}

static void write_while_locked(void)
{
	wr(funnel, FUNNEL_CTRL, 0x301);
	EXPECT(rd(funnel, FUNNEL_CTRL), 0x300);
}

static void enable_unclaimed(void)
{
	prepare();
	wr(etm0, CS_CLAIMCLR, CLAIM_SELF);
	wr(etm0, TRCPRGCTLR, 1);
}

static void ignore_debugger(void)
{
	fault_add(machine, "claimed:tmc_etr0", NULL);
	prepare();
}

static void evict_debugger(void)
{
	take(replicator);
	wr(replicator, CS_CLAIMCLR, CLAIM_DEBUGGER);
}

/* One write that is wrong while trace is running. */
#define WHILE_TRACING(name, dev, offset, value)	\
	static void name(void)			\
	{					\
		start_tracing();		\
		wr(dev, offset, value);		\
	}

WHILE_TRACING(program_running_etm, etm0, TRCTRACEIDR, 0x20)
WHILE_TRACING(program_running_etr, etr, TMC_DBALO, 0)
WHILE_TRACING(disable_running_etr, etr, TMC_CTL, 0)
WHILE_TRACING(flush_in_one_write, etr, TMC_FFCR, FFCR_STOP_ON_FLUSH | FFCR_FLUSH)
WHILE_TRACING(close_funnel, funnel, FUNNEL_CTRL, 0x302)
WHILE_TRACING(filter_id_out, replicator, IDFILTER(1), BIT(FIRST_ID >> 4))
WHILE_TRACING(use_absent_register, etm0, TRCSTALLCTLR, 0)
WHILE_TRACING(write_status, etr, TMC_STS, 0)

/* One wrong value in a tracer's programming. */
#define ENABLE_WITH(name, options, offset, value)	\
	static void name(void)				\
	{						\
		prepare();				\
		wr(etm0, TRCCONFIGR, options);		\
		wr(etm0, offset, value);		\
		wr(etm0, TRCPRGCTLR, 1);		\
	}

ENABLE_WITH(use_reserved_id, 0, TRCTRACEIDR, 0x70)
ENABLE_WITH(use_low_threshold, CONFIGR_CYCLES, TRCCCCTLR, 3)
ENABLE_WITH(use_short_sync_period, 0, TRCSYNCPR, 7)
ENABLE_WITH(use_absent_option, CONFIGR_RETURN_STACK, TRCSYNCPR, 8)
ENABLE_WITH(use_absent_range, 0, TRCVIIECTLR, BIT(4))
ENABLE_WITH(use_unwritten_range, 0, TRCVIIECTLR, BIT(0))
ENABLE_WITH(use_event_packets, 0, TRCEVENTCTL1R, 1)

static void read_running_pointer(void)
{
	start_tracing();
	rd(etr, TMC_RWP);
}

static void source_before_sink(void)
{
	open_links();
	program_etm(etm0);
	wr(etm0, TRCPRGCTLR, 1);
}

static void sink_between_buffers(void)
{
	start_tracing();
	stop_tmc(etr);
	wr(etr, TMC_CTL, 0);
	spin(etm0, 10000);
	EXPECT(machine->dropped_bytes > 0, true);
}

static void sink_gone_before_source(void)
{
	sink_between_buffers();
	wr(etr, CS_CLAIMCLR, CLAIM_SELF);
}

static void source_between_buffers(void)
{
	sink_between_buffers();
	wr(etm0, TRCPRGCTLR, 0);
	wr(etm0, TRCPRGCTLR, 1);
}

static void share_id(void)
{
	start_tracing();
	program_etm(etm1);
	wr(etm1, TRCTRACEIDR, FIRST_ID);
	wr(etm1, TRCPRGCTLR, 1);
}

static void dma_into_registers(void)
{
	set_buffer(WINDOW - 0x1000, 0x1010);
	start_tracing();
	spin(etm0, 10000);
	EXPECT(rd(etr, TMC_STS) & STS_MEM_ERROR, STS_MEM_ERROR);
	EXPECT(*(uint32_t *)ram(WINDOW - 0x1000), 0);
}

static void dma_without_high_half(void)
{
	set_buffer((uint32_t)BUFFER, BUFFER_SIZE);
	start_tmc(etr, TMC_CIRCULAR);
}

static void dma_unaligned(void)
{
	set_buffer(BUFFER + 8, BUFFER_SIZE);
	prepare();
}

static void start_with_table(uint64_t second_page, unsigned int type)
{
	set_table((uint32_t[]){ sg_entry(BUFFER, 2), sg_entry(second_page, type) }, 2);
	prepare();
}

static void scatter_outside_ram(void)
{
	start_with_table(WINDOW, 1);
}

static void scatter_without_end(void)
{
	start_with_table(RAM_BASE, 3);
}

static void scatter_reserved_entry(void)
{
	start_with_table(BUFFER, 0);
}

static void scatter(void)
{
	start_with_table(BUFFER, 1);
}

static void use_other_cpu(void)
{
	machine_access(machine, 1, etm0->config.base + TRCSTATR, 4, false, 0);
}

static void store_byte(void)
{
	take(funnel);
	machine_access(machine, 0, funnel->config.base, 1, true, 1);
}

static void forget_power_down(void)
{
	prepare();
	power_psci(machine, 0, 0x84000002, 0);
	take(etm0);
	wr(etm0, TRCOSLAR, 0);
	wr(etm0, TRCPRGCTLR, 1);
}

static void read_tags_after_reset(void)
{
	rd(etm0, CS_CLAIMCLR);
}

static void stop_below_start(void)
{
	prepare();
	for (unsigned int n = 0; n < 2; n++) {
		wr(etm0, TRCACVR(n), 0x2000 - n * 0x1000);
		wr(etm0, TRCACVR(n) + 4, 0);
		wr(etm0, TRCACATR(n), 0);
	}
	wr(etm0, TRCVISSCTLR, BIT(0) | BIT(16 + 1));
	wr(etm0, TRCPRGCTLR, 1);
}

const struct test rule_tests[] = {
	{ "a run that keeps the rules draws no objection", keep_all_rules },
	{ "a write while locked", write_while_locked, "rule lock: funnel0" },
	{ "claim tags read under a reset's OS lock", read_tags_after_reset, "rule lock: etm0" },
	{ "enabling without the claim", enable_unclaimed, "rule claim: etm0" },
	{ "using a debugger's device", ignore_debugger, "rule claim: tmc_etr0" },
	{ "clearing a debugger's claim", evict_debugger, "rule claim: replicator0" },
	{ "programming a tracer that is not idle", program_running_etm, "rule state: etm0" },
	{ "programming an enabled TMC", program_running_etr, "rule state: tmc_etr0" },
	{ "disabling a TMC that has not stopped", disable_running_etr, "rule state: tmc_etr0" },
	{ "stop and flush in one write", flush_in_one_write, "rule state: tmc_etr0" },
	{ "reading RWP while Running", read_running_pointer, "rule state: tmc_etr0" },
	{ "a source before its sink", source_before_sink, "rule order: etm0" },
	{ "a sink that is off between buffers only loses trace", sink_between_buffers },
	{ "a sink given up before its source", sink_gone_before_source, "rule order: etm0" },
	{ "a source started between buffers", source_between_buffers, "rule order: etm0" },
	{ "a funnel closed under a source", close_funnel, "rule order: etm0" },
	{ "a replicator closed under a source", filter_id_out, "rule order: etm0" },
	{ "two sources with one ID on a sink", share_id, "rule trace-id: tmc_etr0" },
	{ "a reserved ID", use_reserved_id, "rule trace-id: etm0" },
	{ "a buffer that runs past RAM", dma_into_registers, "rule dma: tmc_etr0" },
	{ "a buffer without DBAHI", dma_without_high_half, "rule dma: tmc_etr0" },
	{ "a buffer that is not aligned", dma_unaligned, "rule dma: tmc_etr0" },
	{ "a scattered page outside RAM", scatter_outside_ram, "rule dma: tmc_etr0" },
	{ "a table with no last entry", scatter_without_end, "rule dma: tmc_etr0" },
	{ "a reserved table entry", scatter_reserved_entry, "rule dma: tmc_etr0" },
	{ "SoC-600 pointers left unset", prepare, "rule dma: tmc_etr0", { .soc600 = true } },
	{ "a tracer used from another CPU", use_other_cpu, "rule cpu: etm0" },
	{ "TRCSTALLCTLR on an A57", use_absent_register, "rule access: etm0" },
	{ "a write to a status register", write_status, "rule access: tmc_etr0" },
	{ "a byte store", store_byte, "rule access: funnel0" },
	{ "scatter-gather where absent", scatter, "rule config: tmc_etr0", { .no_sg = true } },
	{ "a cycle threshold below the least", use_low_threshold, "rule config: etm0: cycle" },
	{ "a reserved sync period", use_short_sync_period, "rule config: etm0: sync" },
	{ "an absent option", use_absent_option, "rule config: etm0: TRC", { .basic = true } },
	{ "an absent comparator", use_absent_range, "rule config: etm0: a comparator" },
	{ "start and stop out of order", stop_below_start, "rule config: etm0: start and stop" },
	{ "a comparator never written", use_unwritten_range, "rule config: etm0: enabled" },
	{ "programming lost in a power-down", forget_power_down, "rule config: etm0: enabled" },
	{ "what it does not model", use_event_packets, "rule unmodelled: etm0" },
	{ }
};
