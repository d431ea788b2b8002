// SPDX-License-Identifier: GPL-2.0-only
/*
 * The Statistical Profiling Extension, version 1.2. The PC, operation, addresses,
 * context and time of a record are real. Its latencies and cache events are made
 * up from the data's address.
 *
 * A record stays in the CPU for a while, unless a PSB CSYNC pushes it out.
 */
#include <inttypes.h>
#include <string.h>

#include "machine.h"
#include "pmu/spe.h"

#define DFR0_SPE_1_2		(3ULL << 32)
#define PMSCR_EL2		SYSREG(3, 4, 9, 9, 0)
#define PMSCR_EL12		SYSREG(3, 5, 9, 9, 0)

/* From (3,0,9,9,0) on. */
enum spe_register {
	PMSCR, PMSNEVFR, PMSICR, PMSIRR, PMSFCR, PMSEVFR, PMSLATFR, PMSIDR,
	PMBLIMITR, PMBPTR, PMBSR = 11, PMBIDR = 15,
	SPE_REGISTERS
};

#define PMSCR_USER		BIT(0)
#define PMSCR_KERNEL		BIT(1)
#define PMSCR_CONTEXT		BIT(3)
#define PMSCR_PHYSICAL		BIT(4)
#define PMSCR_TIME		BIT(5)
#define PMSIRR_JITTER		BIT(0)
#define PMSIRR_INTERVAL		0xffffff00
#define PMSFCR_EVENTS		BIT(0)
#define PMSFCR_TYPE		BIT(1)
#define PMSFCR_LATENCY		BIT(2)
#define PMSFCR_NOT_EVENTS	BIT(3)
#define PMSFCR_BRANCH		BIT(16)
#define PMSFCR_LOAD		BIT(17)
#define PMSFCR_STORE		BIT(18)
#define LIMITR_ENABLE		BIT(0)
#define LIMITR_DISCARD		(2 << 1)
#define LIMITR_MODE		(3 << 1)
#define LIMITR_LIMIT		(~0xfffULL)
#define PMBSR_FULL		1
#define PMBSR_SERVICE		BIT(17)
#define PMBSR_DATA_LOST		BIT(19)
#define PMBSR_TRANSLATION_FAULT	(0x24U << 26 | 7)

/* All four filters, instructions, data sources, an interval of 1024, 16-bit latencies. */
#define PMSIDR_FEATURES		0x3045f
#define RECORD_ORDER		6
#define RECORD_MOST		BIT(RECORD_ORDER)
#define PACKED_ORDER		3
#define HOLD_INSTRUCTIONS	128

#define EVENT_RETIRED		BIT(1)
#define EVENT_L1_ACCESS		BIT(2)
#define EVENT_L1_REFILL		BIT(3)
#define EVENT_TLB_ACCESS	BIT(4)
#define EVENT_NOT_TAKEN		BIT(6)
#define EVENT_LAST_ACCESS	BIT(8)
#define EVENT_LAST_MISS		BIT(9)
/* What version 1.2 can filter on: retired, refill, walk, not taken, mispredicted, misaligned. */
#define FILTERED_EVENTS		0x8ea

#define SOURCE_L1		0x0
#define SOURCE_L2		0x8
#define SOURCE_DRAM		0xe

#define PACKET_END		0x01
#define PACKET_OTHER		0x48
#define PACKET_ACCESS		0x49
#define PACKET_BRANCH		0x4a
#define PACKET_EVENTS		0x52
#define PACKET_SOURCE		0x53
#define PACKET_CONTEXT		0x64
#define PACKET_TIME		0x71
#define PACKET_LATENCY		0x98
#define PACKET_ISSUE_LATENCY	0x99
#define PACKET_PC		0xb0
#define PACKET_TARGET		0xb1
#define PACKET_ADDRESS		0xb2
#define PACKET_PHYSICAL		0xb3

#define ADDRESS_BITS		((1ULL << 56) - 1)
#define NON_SECURE		BIT_ULL(63)
#define CACHE_LINE		64

struct record {
	uint8_t bytes[RECORD_MOST];
	unsigned int size;
};

struct spe {
	struct device dev;
	uint64_t regs[SPE_REGISTERS];
	uint64_t guest_control;
	unsigned int written;		/* since power-up; a bit for each register */
	uint64_t programmed_at;		/* in the CPU's steps */
	uint64_t stored_at;		/* the same; 0 once that is complete */
	unsigned int seed;
	struct record held;
	unsigned int held_for;		/* profiled instructions */
	struct translation page;
};

/* What the filters see of an operation. */
struct outcome {
	uint32_t type;			/* as in PMSFCR */
	uint16_t events, latency, source;
};

static struct spe *to_spe(const struct device *dev)
{
	return (struct spe *)dev;
}

static unsigned int alignment(const struct spe *spe)
{
	return BIT(spe->regs[PMBIDR] & 0xf);
}

static bool buffer_runs(const struct spe *spe)
{
	return spe->regs[PMBLIMITR] & LIMITR_ENABLE && !(spe->regs[PMBSR] & PMBSR_SERVICE);
}

static bool discards(const struct spe *spe)
{
	return (spe->regs[PMBLIMITR] & LIMITR_MODE) == LIMITR_DISCARD;
}

static bool has_room(const struct spe *spe)
{
	uint64_t limit = spe->regs[PMBLIMITR] & LIMITR_LIMIT, pointer = spe->regs[PMBPTR];

	return pointer < limit && limit - pointer >= RECORD_MOST && !((pointer ^ limit) >> 56);
}

bool spe_is_profiling(const struct device *dev)
{
	return buffer_runs(to_spe(dev)) && to_spe(dev)->regs[PMSCR] & (PMSCR_USER | PMSCR_KERNEL);
}

/* The counter runs down to zero, and the instruction after that is the one to sample. */
static uint32_t next_interval(struct spe *spe)
{
	uint32_t jitter = spe->regs[PMSIRR] & PMSIRR_JITTER ? rand_r(&spe->seed) & 0xff : 0;

	return (spe->regs[PMSIRR] & PMSIRR_INTERVAL) + jitter + 1;
}

/* One operation is followed at a time, so a second that is due in the block is not. */
int spe_pick(struct device *dev, bool kernel, unsigned int count)
{
	struct spe *spe = to_spe(dev);
	uint32_t left = spe->regs[PMSICR];
	int picked = -1;

	if (!buffer_runs(spe) || !(spe->regs[PMSCR] & (kernel ? PMSCR_KERNEL : PMSCR_USER)))
		return -1;

	spe->held_for += count;
	if (!left)
		left = next_interval(spe);
	if (left <= count) {
		picked = (int)left - 1;
		left += next_interval(spe);
	}
	spe->regs[PMSICR] = left > count ? left - count : 0;
	return picked;
}

static void request_service(struct spe *spe, struct pe *pe, uint32_t cause)
{
	spe->regs[PMBSR] = cause | PMBSR_SERVICE;
	pe_set_irq(pe, &spe->dev, true);
}

bool spe_record_is_due(const struct device *dev)
{
	return to_spe(dev)->held.size && to_spe(dev)->held_for >= HOLD_INSTRUCTIONS;
}

void spe_store_record(struct device *dev, struct pe *pe)
{
	struct spe *spe = to_spe(dev);
	unsigned int size = spe->held.size;

	spe->held.size = 0;
	if (!size || !buffer_runs(spe))
		return;
	for (unsigned int i = 0; i < size; i++, spe->regs[PMBPTR]++) {
		uint8_t *host = pe_writable(pe, &spe->page, spe->regs[PMBPTR]);

		if (!host) {
			device_object(&spe->dev, RULE_DMA, "no writable memory at %#" PRIx64,
				      spe->regs[PMBPTR]);
			request_service(spe, pe, PMBSR_TRANSLATION_FAULT | PMBSR_DATA_LOST);
			return;
		}
		*host = spe->held.bytes[i];
	}
	spe->stored_at = pe->step;
	if (!has_room(spe))
		request_service(spe, pe, PMBSR_FULL);
}

static struct outcome outcome_of(const struct operation *op)
{
	unsigned int access = operation_access(op->opcode);
	struct outcome outcome = { .events = EVENT_RETIRED, .latency = 1, .source = SOURCE_L1 };
	struct insn insn = a64_classify(op->opcode);
	uint64_t line = op->address / CACHE_LINE;

	if (insn.kind == INSN_DIRECT || insn.kind == INSN_INDIRECT) {
		outcome.type = PMSFCR_BRANCH;
		if (insn.conditional && op->next_pc == op->pc + INSN_SIZE)
			outcome.events |= EVENT_NOT_TAKEN;
	}
	if (!access)
		return outcome;

	outcome.type = (access & OPERATION_LOADS ? PMSFCR_LOAD : 0) |
		       (access & OPERATION_STORES ? PMSFCR_STORE : 0);
	outcome.events |= EVENT_L1_ACCESS | EVENT_TLB_ACCESS;
	outcome.latency = 4;
	if (line % 8 == 0) {
		outcome.events |= EVENT_L1_REFILL;
		outcome.latency = 40;
		outcome.source = SOURCE_L2;
	}
	if (line % 64 == 0) {
		outcome.events |= EVENT_LAST_ACCESS | EVENT_LAST_MISS;
		outcome.latency = 400;
		outcome.source = SOURCE_DRAM;
	}
	return outcome;
}

static bool passes_filters(const struct spe *spe, const struct outcome *outcome)
{
	uint64_t filters = spe->regs[PMSFCR];

	return (!(filters & PMSFCR_TYPE) || filters & outcome->type) &&
	       (!(filters & PMSFCR_EVENTS) || !(spe->regs[PMSEVFR] & ~(uint64_t)outcome->events)) &&
	       (!(filters & PMSFCR_NOT_EVENTS) || !(spe->regs[PMSNEVFR] & outcome->events)) &&
	       (!(filters & PMSFCR_LATENCY) || outcome->latency >= spe->regs[PMSLATFR]);
}

/* A header gives the size of its payload. */
static void put(struct record *record, uint8_t header, uint64_t payload)
{
	record->bytes[record->size++] = header;
	for (unsigned int i = 0; i < BIT(bits(header, 5, 4)); i++)
		record->bytes[record->size++] = payload >> 8 * i;
}

static uint64_t code_address(uint64_t address, unsigned int el)
{
	return (address & ADDRESS_BITS) | (uint64_t)el << 61 | NON_SECURE;
}

static void put_operation(struct record *record, const struct operation *op,
			  const struct outcome *outcome, bool physical)
{
	struct insn insn = a64_classify(op->opcode);

	if (!outcome->type) {
		put(record, PACKET_OTHER, 0);
	} else if (outcome->type == PMSFCR_BRANCH) {
		put(record, PACKET_BRANCH, insn.conditional | (insn.kind == INSN_INDIRECT) << 1);
		put(record, PACKET_TARGET, code_address(op->next_pc, op->el));
	} else {
		put(record, PACKET_ACCESS, !!(outcome->type & PMSFCR_STORE));
		put(record, PACKET_ADDRESS, op->address);
		if (physical)
			put(record, PACKET_PHYSICAL, op->physical | NON_SECURE);
		if (outcome->type == PMSFCR_LOAD)
			put(record, PACKET_SOURCE, outcome->source);
	}
}

/* The padding comes before the last packet, as on Arm's cores. */
static void finish(struct spe *spe, struct record *record)
{
	bool timed = spe->regs[PMSCR] & PMSCR_TIME;
	unsigned int last = timed ? 1 + sizeof(uint64_t) : 1;

	record->size += -(record->size + last) % alignment(spe);
	if (timed)
		put(record, PACKET_TIME, spe->dev.machine->counter());
	else
		record->bytes[record->size++] = PACKET_END;
}

void spe_sample(struct device *dev, struct pe *pe, const struct operation *op)
{
	struct outcome outcome = outcome_of(op);
	struct spe *spe = to_spe(dev);
	struct record record = { };

	if (!passes_filters(spe, &outcome) || discards(spe))
		return;
	spe_store_record(dev, pe);
	if (!buffer_runs(spe))
		return;

	put(&record, PACKET_PC, code_address(op->pc, op->el));
	if (spe->regs[PMSCR] & PMSCR_CONTEXT)
		put(&record, PACKET_CONTEXT + (dev->machine->kernel_el == 2), op->context);
	put_operation(&record, op, &outcome, spe->regs[PMSCR] & PMSCR_PHYSICAL);
	put(&record, PACKET_EVENTS, outcome.events);
	put(&record, PACKET_ISSUE_LATENCY, 0);
	put(&record, PACKET_LATENCY, outcome.latency);
	finish(spe, &record);
	spe->held = record;
	spe->held_for = 0;
}

/* Returns what is wrong with the programming, or NULL. */
static const char *check_start(const struct spe *spe)
{
	uint64_t filters = spe->regs[PMSFCR];
	unsigned int needed = BIT(PMSICR) | BIT(PMSIRR) | BIT(PMSFCR) |
			      (filters & PMSFCR_EVENTS ? BIT(PMSEVFR) : 0) |
			      (filters & PMSFCR_NOT_EVENTS ? BIT(PMSNEVFR) : 0) |
			      (filters & PMSFCR_LATENCY ? BIT(PMSLATFR) : 0);

	if (needed & ~spe->written)
		return "a register not written since power-up";
	if (!(spe->regs[PMSIRR] & PMSIRR_INTERVAL))
		return "an interval of 0";
	if (discards(spe))
		return NULL;
	if (spe->regs[PMBLIMITR] & LIMITR_MODE)
		return "a reserved mode";
	if (!has_room(spe))
		return "no room for a record below the limit";
	return spe->regs[PMBPTR] % alignment(spe) ? "a misaligned pointer" : NULL;
}

static void start(struct spe *spe, struct pe *pe)
{
	const char *wrong = check_start(spe);

	if (!pe_barrier_since(pe, BARRIER_ISB, spe->programmed_at))
		device_object(&spe->dev, RULE_ORDER, "started with no ISB after its programming");
	if (wrong) {
		device_object(&spe->dev, RULE_CONFIG, "started with %s", wrong);
		spe->regs[PMBLIMITR] = 0;
	}
	spe->page = (struct translation){ };
	spe->dev.enables++;
}

static void write_register(struct spe *spe, struct pe *pe, unsigned int n, uint64_t value)
{
	static const uint64_t present[SPE_REGISTERS] = {
		[PMSCR] = 0xfb, [PMSNEVFR] = FILTERED_EVENTS, [PMSICR] = UINT32_MAX,
		[PMSIRR] = PMSIRR_INTERVAL | PMSIRR_JITTER, [PMSFCR] = 0x7000f,
		[PMSEVFR] = FILTERED_EVENTS, [PMSLATFR] = UINT16_MAX,
		[PMBLIMITR] = LIMITR_LIMIT | 0x27, [PMBPTR] = UINT64_MAX, [PMBSR] = 0xfc0fffff,
	};
	bool was_profiling = spe_is_profiling(&spe->dev);

	if (was_profiling && n != PMSCR && n != PMBSR)
		device_object(&spe->dev, RULE_STATE, "register %u written while profiling", n);
	if ((n == PMBLIMITR || n == PMBPTR) && spe->held.size) {
		device_object(&spe->dev, RULE_ORDER,
			      "buffer changed with a record on its way: PSB CSYNC first");
		spe->held.size = 0;
	}

	spe->regs[n] = value & present[n];
	spe->written |= BIT(n);
	if (n == PMBSR)
		pe_set_irq(pe, &spe->dev, value & PMBSR_SERVICE);
	if (!was_profiling && spe_is_profiling(&spe->dev))
		start(spe, pe);
	if (n != PMSCR && n != PMBSR)
		spe->programmed_at = pe->step;
}

/* Writes to memory, and with them the pointer, are final after PSB CSYNC and then DSB. */
static void need_writes_complete(struct spe *spe, struct pe *pe)
{
	if (spe->stored_at && !(pe_barrier_since(pe, BARRIER_PSB, spe->stored_at - 1) &&
				pe_barrier_since(pe, BARRIER_DSB, pe->barriers[BARRIER_PSB])))
		device_object(&spe->dev, RULE_ORDER,
			      "pointer read with no PSB CSYNC and DSB after the last record");
	spe->stored_at = 0;
}

/* A kernel at EL2 reaches PMSCR_EL2 by either name. No guest is profiled. */
static bool spe_sysreg(struct device *dev, struct pe *pe, unsigned int reg, bool write,
		       uint64_t *value)
{
	unsigned int n = reg == PMSCR_EL2 ? PMSCR : reg - SYSREG(3, 0, 9, 9, 0);
	struct spe *spe = to_spe(dev);

	if (reg == PMSCR_EL12) {
		if (write)
			spe->guest_control = *value;
		*value = spe->guest_control;
		return true;
	}
	if (n > PMBPTR && n != PMBSR && n != PMBIDR)
		return false;
	if (write && (n == PMSIDR || n == PMBIDR))
		return false;

	if (write)
		write_register(spe, pe, n, *value);
	else if (n == PMBPTR)
		need_writes_complete(spe, pe);
	*value = spe->regs[n];
	return true;
}

static void spe_barrier(struct device *dev, struct pe *pe, enum barrier barrier)
{
	if (barrier == BARRIER_PSB)
		spe_store_record(dev, pe);
}

static void spe_reset(struct device *dev)
{
	struct spe *spe = to_spe(dev);

	memset(spe->regs, 0, sizeof(spe->regs));
	spe->regs[PMSIDR] = PMSIDR_FEATURES | RECORD_ORDER << 12;
	spe->regs[PMBIDR] = dev->config.packed ? PACKED_ORDER : RECORD_ORDER;
	spe->written = 0;
	spe->stored_at = 0;
	spe->held.size = 0;
}

const struct device_ops spe_ops = {
	.size = sizeof(struct spe),
	.debug_features = DFR0_SPE_1_2,
	.reset = spe_reset,
	.sysreg = spe_sysreg,
	.barrier = spe_barrier,
};
