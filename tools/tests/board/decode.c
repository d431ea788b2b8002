// SPDX-License-Identifier: GPL-2.0-only
/* What OpenCSD makes of the model's trace is what the CPU executed. */
#include <string.h>

#include "cpu.h"
#include "fault.h"
#include "units.h"

#define ALL_ELS		7
#define VICTLR_NO_EL0	BIT(20)
#define VICTLR_NO_EL1	BIT(21)

static struct history executed, decoded;

static struct seen {
	struct trace_context context;
	uint64_t timestamps, time, cycles, entries, overflows;
	unsigned int els;
} seen;

static uint32_t trfcr;

static ocsd_datapath_resp_t on_element(const void *unused, ocsd_trc_index_t index, uint8_t id,
				       const ocsd_generic_trace_elem *element)
{
	switch (element->elem_type) {
	case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
		seen.context.el = element->context.exception_level;
		seen.els |= BIT(seen.context.el);
		seen.context.id = element->context.vmid_valid && machine->kernel_el == 2 ?
				  element->context.vmid : element->context.context_id;
		break;
	case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
		for (uint64_t at = element->st_addr;
		     at < element->en_addr && decoded.count < MAX_STEPS; at += INSN_SIZE)
			decoded.steps[decoded.count++] = (struct step){ at, seen.context };
		break;
	case OCSD_GEN_TRC_ELEM_EXCEPTION:
		decoded.exceptions++;
		break;
	case OCSD_GEN_TRC_ELEM_TIMESTAMP:
		EXPECT(element->timestamp > seen.time, true);
		seen.time = element->timestamp;
		seen.timestamps++;
		break;
	case OCSD_GEN_TRC_ELEM_CYCLE_COUNT:
		seen.cycles += element->cycle_count;
		break;
	case OCSD_GEN_TRC_ELEM_TRACE_ON:
		seen.entries++;
		break;
	case OCSD_GEN_TRC_ELEM_NO_SYNC:
		seen.overflows += element->unsync_eot_info == UNSYNC_OVERFLOW;
		break;
	default:
		EXPECT(element->elem_type == OCSD_GEN_TRC_ELEM_ADDR_NACC, false);
	}
	return OCSD_RESP_CONT;
}

static void run_and_decode(void)
{
	if (etm0->frame) {
		wr(etm0, TRCPRGCTLR, 1);
		cpu_run(&executed);
	} else {
		start_ete(trfcr);
		cpu_run(&executed);
		stop_ete();
	}
	if (etm_is_ete(etm0))
		stop_trbe();
	else
		finish();
	seen = (struct seen){ };
	decoded.count = 0;
	decoded.exceptions = 0;
	decode(cpu_images, ARRAY_SIZE(cpu_images), on_element);
}

static void expect_exact(unsigned int els)
{
	bool with_id = rd(etm0, TRCCONFIGR) & CONFIGR_CONTEXT_ID;
	size_t matched = 0, wanted = 0;

	run_and_decode();
	for (size_t i = 0; i < executed.count; i++) {
		const struct step *real = &executed.steps[i], *got = &decoded.steps[wanted];

		if (!(els & BIT(real->context.el)))
			continue;
		wanted++;
		matched += got->address == real->address && got->context.el == real->context.el &&
			   (!with_id || got->context.id == real->context.id);
	}
	EXPECT(wanted > MAX_STEPS / 10, true);
	EXPECT(decoded.count, wanted);
	EXPECT(matched, wanted);
	EXPECT(to_etm(etm0)->trace.instructions, wanted);
	if (els == ALL_ELS) {
		EXPECT(decoded.exceptions, executed.exceptions);
		EXPECT(seen.entries, 1);
	}
}

/* Returns the size of the trace. */
static uint64_t exact_with(uint32_t options)
{
	uint64_t before = fifo_written(&to_etm(etm0)->trace.out);

	random_restart();
	wr(etr, TMC_CTL, 0);
	start_tmc(etr, TMC_CIRCULAR);
	wr(etm0, TRCCONFIGR, options);
	to_etm(etm0)->trace.instructions = 0;
	expect_exact(ALL_ELS);
	return fifo_written(&to_etm(etm0)->trace.out) - before;
}

static void prepare_stopped(void)
{
	prepare();
	stop_tmc(etr);
}

static void sizes(void)
{
	uint64_t plain;

	prepare_stopped();
	plain = exact_with(0);
	EXPECT(seen.timestamps + seen.cycles, 0);
	EXPECT(exact_with(CONFIGR_RETURN_STACK) < plain, true);
	EXPECT(exact_with(CONFIGR_BROADCAST) > plain * 3 / 2, true);
}

static void atoms_inside_syncs(void)
{
	static const uint8_t before_info[] = { 0, 0, 0x80, 0xf7, 0x01, 0x01, 0x00, 0x85 };
	static const uint8_t after_info[] = { 0, 0, 0x80, 0x01, 0x01, 0x00, 0xf7, 0x85 };
	const struct stream *stream;

	start_tracing();
	spin(etm0, 50000);
	finish();
	stream = deframe(ram(BUFFER), rd_pair(etr, TMC_RWP, TMC_RWPHI) - BUFFER, FIRST_ID);
	EXPECT(!memmem(stream->bytes, stream->len, before_info, sizeof(before_info)), false);
	EXPECT(!memmem(stream->bytes, stream->len, after_info, sizeof(after_info)), false);
}

static void all_options(void)
{
	prepare_stopped();
	exact_with(CONFIGR_CONTEXT_ID | CONFIGR_VMID | CONFIGR_TIMESTAMPS | CONFIGR_CYCLES |
		   CONFIGR_RETURN_STACK | CONFIGR_BROADCAST);
	EXPECT(seen.timestamps > executed.exceptions, true);
	EXPECT(executed.count - seen.cycles < 4, true);
}

static void kernel_at_el2(void)
{
	machine->kernel_el = 2;
	prepare_stopped();
	exact_with(CONFIGR_CONTEXT_ID | CONFIGR_VMID | CONFIGR_VMID_FROM_EL2);
	EXPECT(seen.context.el == 1, false);
}

static void one_level(uint32_t excluded, unsigned int els)
{
	prepare();
	wr(etm0, TRCCONFIGR, CONFIGR_CONTEXT_ID | CONFIGR_RETURN_STACK | CONFIGR_TIMESTAMPS);
	wr(etm0, TRCVICTLR, excluded | VICTLR_STARTED | 1);
	expect_exact(els);
}

static void user_only(void)
{
	one_level(VICTLR_NO_EL1, BIT(0));
}

static void kernel_only(void)
{
	one_level(VICTLR_NO_EL0, BIT(1));
}

static void set_comparator(unsigned int n, uint64_t address)
{
	wr_pair(etm0, TRCACVR(n), TRCACVR(n) + 4, address);
	wr_pair(etm0, TRCACATR(n), TRCACATR(n) + 4, 0);
}

static void range(uint32_t selection, unsigned int els)
{
	prepare();
	set_comparator(6, USER_BASE);
	set_comparator(7, USER_BASE + cpu_images[0].size - INSN_SIZE);
	wr(etm0, TRCVIIECTLR, selection);
	expect_exact(els);
}

static void include_range(void)
{
	range(BIT(3), BIT(0));
}

static void exclude_range(void)
{
	range(BIT(16 + 3), BIT(1));
}

static void start_stop(void)
{
	struct trace *trace = &to_etm(etm0)->trace;

	prepare();
	set_comparator(0, 0x1008);
	set_comparator(1, 0x2000);
	wr(etm0, TRCVISSCTLR, BIT(0) | BIT(16 + 1));
	wr(etm0, TRCVICTLR, 1);
	wr(etm0, TRCPRGCTLR, 1);
	spin(etm0, 10);
	trace_run(trace, 0x1000, 5);
	EXPECT(trace->instructions, 3);

	wr(etm0, TRCPRGCTLR, 0);
	EXPECT(rd(etm0, TRCVICTLR), VICTLR_STARTED | 1);
	wr(etm0, TRCPRGCTLR, 1);
	spin(etm0, 10);
	trace_run(trace, 0x2000, 1);
	spin(etm0, 10);
	/* The trace ends at the first waypoint after the stop. */
	EXPECT(trace->instructions, 3 + 10 + 1 + 1);
}

static void periodic_timestamps(void)
{
	static const uint32_t branch_to_self = 0x14000000;

	prepare();
	wr(etm0, TRCCONFIGR, CONFIGR_TIMESTAMPS);
	wr(etm0, TRCSYNCPR, 0);
	wr(etm0, TRCCNTRLDVR(1), 999);
	wr(etm0, TRCCNTCTLR(1), 0x10001);
	wr(etm0, TRCRSCTLR(2), 0x20002);
	wr(etm0, TRCTSCTLR, 2);
	wr(etm0, TRCPRGCTLR, 1);
	spin(etm0, 50500);
	finish();
	seen = (struct seen){ };
	decode(&(struct image){ 0x400000, &branch_to_self, INSN_SIZE }, 1, on_element);
	/* And one each as trace starts and ends. */
	EXPECT(seen.timestamps, 50 + 2);
}

static void forced_overflow(void)
{
	fault_add(machine, "overflow:etm0", NULL);
	prepare();
	run_and_decode();
	EXPECT(seen.overflows, 1);
	EXPECT(decoded.count < executed.count && decoded.count > executed.count - 1000, true);
	EXPECT(decoded.steps[decoded.count - 1].address,
	       executed.steps[executed.count - 1].address);
}

static void prepare_neoverse(uint32_t options, uint32_t excluded, uint32_t filter)
{
	if (etm_is_ete(etm0)) {
		program_trbe(BUFFER_SIZE);
		start_trbe(BUFFER_SIZE, LIMITR_TRIGGER_IGNORED);
		program_etm(etm0);
	} else {
		prepare();
	}
	wr(etm0, TRCCONFIGR, options);
	wr(etm0, TRCVICTLR, excluded | VICTLR_STARTED | 1);
	trfcr = filter;
}

static void neoverse(void)
{
	prepare_neoverse(CONFIGR_CONTEXT_ID | CONFIGR_TIMESTAMPS | CONFIGR_CYCLES |
			 CONFIGR_RETURN_STACK, 0, TRFCR_USER | TRFCR_KERNEL);
	expect_exact(ALL_ELS);
}

static void excluded_level_shows(void)
{
	prepare_neoverse(0, VICTLR_NO_EL1, TRFCR_USER | TRFCR_KERNEL);
	expect_exact(BIT(0));
	EXPECT(seen.els, BIT(0) | BIT(1));
}

static void prohibited_level_hides(void)
{
	prepare_neoverse(0, 0, TRFCR_USER);
	expect_exact(BIT(0));
	EXPECT(seen.els, BIT(0));
}

static void el2_context_hides(void)
{
	machine->kernel_el = 2;
	prepare_neoverse(CONFIGR_VMID | CONFIGR_VMID_FROM_EL2, 0, TRFCR_USER | TRFCR_KERNEL);
	run_and_decode();
	EXPECT(executed.steps[executed.count - 1].context.id != 0, true);
	EXPECT(seen.context.id, 0);
}

/* As Linux programs it: 100 cycles in every 1000, and a timestamp at the end of each. */
static void program_strobe(void)
{
	static const uint32_t writes[][2] = {
		{ TRCRSCTLR(2), 0x20001 }, { TRCRSCTLR(3), 0x20002 },
		{ TRCCNTRLDVR(0), 99 }, { TRCCNTCTLR(0), 0x10001 }, { TRCCNTVR(0), 99 },
		{ TRCCNTRLDVR(1), 9 }, { TRCCNTCTLR(1), 0x8102 }, { TRCCNTVR(1), 0 },
		{ TRCVICTLR, VICTLR_STARTED | 3 }, { TRCTSCTLR, 0x81 },
	};

	prepare();
	for (size_t i = 0; i < ARRAY_SIZE(writes); i++)
		wr(etm0, writes[i][0], writes[i][1]);
}

static void strobe_counts(void)
{
	static const uint32_t branch_to_self = 0x14000000;

	program_strobe();
	wr(etm0, TRCCONFIGR, CONFIGR_TIMESTAMPS);
	wr(etm0, TRCSYNCPR, 0);
	wr(etm0, TRCPRGCTLR, 1);
	spin(etm0, 20330);
	finish();
	EXPECT(rd(etm0, TRCCNTVR(0)), 69);
	EXPECT(rd(etm0, TRCCNTVR(1)), 7);
	seen = (struct seen){ };
	decoded.count = 0;
	decode(&(struct image){ 0x400000, &branch_to_self, INSN_SIZE }, 1, on_element);
	EXPECT(decoded.count, 21ULL * 100);
	EXPECT(seen.entries, 21);
	EXPECT(seen.timestamps, 2ULL * 21);
}

static void strobe_windows(void)
{
	size_t at = 0;

	program_strobe();
	run_and_decode();
	EXPECT(seen.entries, (executed.count + 999) / 1000);
	EXPECT(decoded.count > executed.count * 9 / 100, true);
	EXPECT(decoded.count < executed.count * 11 / 100, true);
	for (size_t i = 0; i < executed.count && at < decoded.count; i++)
		at += executed.steps[i].address == decoded.steps[at].address;
	EXPECT(at, decoded.count);
}

const struct test decode_tests[] = {
	{ "exact trace; the return stack shrinks it and broadcast grows it", sizes },
	{ "some syncs have an atom before Trace Info, and some after", atoms_inside_syncs },
	{ "exact trace, context IDs and cycles with all options on", all_options },
	{ "exact trace and IDs of a kernel at EL2", kernel_at_el2, NULL, { .core = CORE_A55 } },
	{ "exact trace of user space alone", user_only },
	{ "exact trace of the kernel alone", kernel_only },
	{ "exact trace inside a range", include_range },
	{ "exact trace outside a range", exclude_range },
	{ "start and stop points, whose state outlives a disable", start_stop },
	{ "a counter spaces the timestamps", periodic_timestamps },
	{ "two counters strobe, and can be read back", strobe_counts },
	{ "each window is what the CPU ran", strobe_windows },
	{ "exact trace from an ETE in its TRBE", neoverse, NULL, { .core = CORE_N2 } },
	{ "exact trace by ETMv4's system registers", neoverse, NULL, { .core = CORE_V1 } },
	{ "ViewInst lets out where an excluded level is entered", excluded_level_shows, NULL,
	  { .core = CORE_N2 } },
	{ "TRFCR does not", prohibited_level_hides, NULL, { .core = CORE_N2 } },
	{ "TRFCR hides the context ID of EL2", el2_context_hides, NULL, { .core = CORE_N2 } },
	{ "fault: an overflow loses a stretch, and says so", forced_overflow },
	{ }
};
