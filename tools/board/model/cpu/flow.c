// SPDX-License-Identifier: GPL-2.0-only
#include "cpu/flow.h"
#include "machine.h"

#define PAGE_OFFSET_MASK	0xfff
#define VECTOR_SIZE		0x80
#define VECTOR_TABLE_SIZE	0x800
#define VECTORS_FROM_EL0	0x400

struct block flow_describe(uint64_t address, unsigned int count, uint32_t last_opcode)
{
	return (struct block){
		.last = a64_classify(last_opcode),
		.count = count,
		.offset = address & PAGE_OFFSET_MASK,
		.may_be_vector = is_kernel_address(address) && address % VECTOR_SIZE == 0,
	};
}

static uint64_t read_cpu(const struct flow *flow, enum cpu_register reg)
{
	return flow->pe->read(flow->pe->cpu, reg);
}

static uint64_t last_address(const struct flow *flow)
{
	return flow->pc + (flow->block->count - 1ULL) * INSN_SIZE;
}

/* A context synchronisation. What was written to TRFCR counts only from here. */
static void set_context(struct flow *flow, unsigned int el)
{
	const struct context_layout *layout = &flow->trace->config.layout;
	uint32_t trfcr = flow->filtered ? flow->pe->trfcr | flow->forced_trfcr : ~0U;
	struct trace_context context = { .el = el };

	if (layout->in_id || (layout->in_vmid && (trfcr & TRFCR_CONTEXT)))
		context.id = read_cpu(flow, CPU_CONTEXTIDR);
	trace_set_context(flow->trace, context);
	trace_prohibit(flow->trace, !(trfcr & (el ? TRFCR_KERNEL : TRFCR_USER)));
}

static unsigned int current_el(struct flow *flow)
{
	return bits(read_cpu(flow, CPU_PSTATE), 3, 2);
}

/* The previous block ran to its end, and the CPU went on to @next. */
static inline void complete(struct flow *flow, uint64_t next)
{
	const struct insn *insn = &flow->block->last;
	uint64_t last = last_address(flow);

	trace_run(flow->trace, flow->pc, flow->block->count);
	if (insn->kind == INSN_FIRMWARE) {
		trace_exception(flow->trace, EXCEPTION_CALL, last + INSN_SIZE);
		trace_break(flow->trace);
	} else if (insn->kind != INSN_PLAIN &&
		   (insn->kind != INSN_WAIT || flow->waits_are_waypoints)) {
		trace_waypoint(flow->trace, insn, last,
			       !insn->conditional || next != last + INSN_SIZE);
	}
}

/* The previous block stopped short, before the instruction at @next. */
static void cut_short(struct flow *flow, uint64_t next)
{
	if (next >= flow->pc && next <= last_address(flow))
		trace_run(flow->trace, flow->pc, (next - flow->pc) / INSN_SIZE);
	else
		trace_break(flow->trace);
}

static enum exception synchronous_type(uint64_t esr)
{
	switch (bits(esr, 31, 26)) {
	case 0x11:
	case 0x15:
		return EXCEPTION_CALL;
	case 0x20:
	case 0x21:
		return EXCEPTION_INSN_FAULT;
	case 0x22:
	case 0x26:
		return EXCEPTION_ALIGNMENT;
	case 0x24:
	case 0x25:
		return EXCEPTION_DATA_FAULT;
	case 0x30 ... 0x33:
	case 0x3c:
		return EXCEPTION_INSN_DEBUG;
	case 0x34:
	case 0x35:
		return EXCEPTION_DATA_DEBUG;
	default:
		return EXCEPTION_TRAP;
	}
}

static void take_exception(struct flow *flow, unsigned int vector, bool reached_last)
{
	static const enum exception asynchronous[] = {
		[1] = EXCEPTION_IRQ, EXCEPTION_FIQ, EXCEPTION_SERROR
	};
	unsigned int slot = vector / VECTOR_SIZE % ARRAY_SIZE(asynchronous);
	unsigned int kernel_el = flow->pe->machine->kernel_el;
	uint64_t elr = read_cpu(flow, CPU_ELR);
	enum insn_kind kind = flow->block->last.kind;

	if (!reached_last || (!slot && elr == last_address(flow))) {
		cut_short(flow, elr);
	} else {
		complete(flow, elr);
		if (kind == INSN_ERET || kind == INSN_ISB)
			set_context(flow, vector < VECTORS_FROM_EL0 ? kernel_el : 0);
		if (kind != INSN_PLAIN)
			trace_run(flow->trace, elr, 0);
	}
	trace_exception(flow->trace,
			slot ? asynchronous[slot] : synchronous_type(read_cpu(flow, CPU_ESR)), elr);
	set_context(flow, kernel_el);
}

static uint64_t enter_anywhere(struct flow *flow, const struct block *block, bool reached_last)
{
	uint64_t pc = read_cpu(flow, CPU_PC);
	uint64_t vector = block->may_be_vector ? pc - read_cpu(flow, CPU_VBAR) : UINT64_MAX;

	if (!flow->block) {
		set_context(flow, current_el(flow));
	} else if (vector < VECTOR_TABLE_SIZE) {
		take_exception(flow, vector, reached_last);
	} else if (!reached_last || (flow->block->last.kind == INSN_PLAIN &&
				     pc == last_address(flow))) {
		/* The emulator starts afresh after a device access or before an atomic one. */
		cut_short(flow, pc);
	} else {
		complete(flow, pc);
		if (flow->block->last.kind == INSN_ERET)
			set_context(flow, current_el(flow));
		else if (flow->block->last.kind == INSN_ISB)
			set_context(flow, flow->trace->context.el);
	}
	return pc;
}

/* Reading the PC is slow. Mostly the offset tells which of two places this is. */
static inline bool infer_pc(const struct flow *flow, const struct block *block, uint64_t *pc)
{
	const struct insn *insn = &flow->block->last;
	uint64_t next = last_address(flow) + INSN_SIZE;
	uint64_t target = last_address(flow) + insn->displacement;
	bool at_next = (next & PAGE_OFFSET_MASK) == block->offset;

	*pc = at_next ? next : target;
	if (insn->kind == INSN_DIRECT)
		return at_next != ((target & PAGE_OFFSET_MASK) == block->offset);
	return insn->kind == INSN_PLAIN && at_next;
}

void flow_enter(struct flow *flow, const struct block *block, bool reached_last)
{
	uint64_t pc;

	if (flow->block && reached_last && !block->may_be_vector && infer_pc(flow, block, &pc))
		complete(flow, pc);
	else
		pc = enter_anywhere(flow, block, reached_last);
	flow->block = block;
	flow->pc = pc;
}
