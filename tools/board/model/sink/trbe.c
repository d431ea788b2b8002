// SPDX-License-Identifier: GPL-2.0-only
/*
 * TRBE. Its interrupt is always somewhat late, and that of a Neoverse N2 has the
 * core's errata: 2139208 and 2253138.
 */
#include <inttypes.h>
#include <string.h>

#include "fault.h"
#include "machine.h"
#include "sink/trbe.h"
#include "source/etm.h"

#define TRBE_PAGE		4096
#define ALIGN_ORDER		6
#define TRBIDR_UPDATES_FLAGS	BIT(5)
#define TRBSR_CAUSE		0xfc00ffffULL
#define TRANSLATION_FAULT	7

/* What an N2 writes past a full buffer, and past any buffer's limit. */
#define FILL_OVERRUN		192
#define STRAY_BYTES		64

struct trbe {
	struct device dev;
	uint64_t regs[TRBE_REGISTERS];
	unsigned int written;			/* since power-up; a bit for each register */
	uint64_t programmed_at, switched_at;	/* in the CPU's steps */
	uint64_t stored_at;			/* the same; 0 once that is complete */
	uint64_t left_pointer, left_count;	/* which need not be aligned to be put back */
	unsigned int wraps, overrun, stray;
	struct translation page;
};

static struct trbe *to_trbe(const struct device *dev)
{
	return (struct trbe *)dev;
}

static struct pe *pe_of(const struct trbe *trbe)
{
	return &trbe->dev.machine->cpus[trbe->dev.config.cpu];
}

static uint64_t page_field(const struct trbe *trbe, enum trbe_register reg)
{
	return trbe->regs[reg] & -(uint64_t)TRBE_PAGE;
}

static uint64_t irq_delay(const struct trbe *trbe)
{
	if (fault_active(&trbe->dev, FAULT_HELD_IRQ))
		return TRBE_HELD_IRQ_DELAY;
	return fault_active(&trbe->dev, FAULT_LATE_IRQ) ? TRBE_LATE_IRQ_DELAY : TRBE_IRQ_DELAY;
}

static void request_service(struct trbe *trbe)
{
	if (!(trbe->regs[TRBSR] & TRBSR_IRQ))
		pe_set_alarm(pe_of(trbe), &trbe->dev, irq_delay(trbe));
	trbe->regs[TRBSR] |= TRBSR_IRQ;
}

static void stop(struct trbe *trbe, uint32_t cause)
{
	request_service(trbe);
	trbe->regs[TRBSR] = (trbe->regs[TRBSR] & ~TRBSR_CAUSE) | TRBSR_STOPPED | cause;
	trbe->overrun = 0;
}

static void wrap(struct trbe *trbe)
{
	unsigned int mode = trbe->regs[TRBLIMITR] & LIMITR_MODE;

	trbe->regs[TRBPTR] = page_field(trbe, TRBBASER);
	trbe->regs[TRBSR] |= TRBSR_WRAPPED;
	if (mode == LIMITR_FILL)
		stop(trbe, TRBSR_FILLED);
	else if (mode == LIMITR_WRAP)
		request_service(trbe);

	if (trbe->dev.config.core == CORE_N2) {
		trbe->overrun = mode == LIMITR_FILL ? FILL_OVERRUN : 0;
		trbe->stray = ++trbe->wraps % 2 ? STRAY_BYTES : 0;
	}
}

static void count_down(struct trbe *trbe)
{
	unsigned int mode = trbe->regs[TRBLIMITR] & LIMITR_TRIGGER;

	if (!(trbe->regs[TRBSR] & TRBSR_TRIGGERED) || !trbe->regs[TRBTRG])
		return;
	if (--trbe->regs[TRBTRG])
		return;
	if (mode == LIMITR_TRIGGER_STOPS)
		stop(trbe, TRBSR_TRIGGER_EVENT);
	else if (mode == LIMITR_TRIGGER_IRQ)
		request_service(trbe);
}

static bool store(struct trbe *trbe, uint8_t byte)
{
	uint64_t address = trbe->regs[TRBPTR];
	uint8_t *host;

	if (fault_active(&trbe->dev, FAULT_MEM_ERROR) && address % TRBE_PAGE == TRBE_PAGE / 2) {
		stop(trbe, TRBSR_ABORT);
		return false;
	}
	if (trbe->stray)
		address = page_field(trbe, TRBLIMITR) + STRAY_BYTES - trbe->stray--;
	host = trbe->regs[TRBLIMITR] & LIMITR_PHYSICAL ?
	       machine_dma(trbe->dev.machine, address, 1) :
	       pe_writable(pe_of(trbe), &trbe->page, address);
	if (!host) {
		device_object(&trbe->dev, RULE_DMA, "no writable memory at %#" PRIx64, address);
		stop(trbe, TRBSR_STAGE1_FAULT | TRANSLATION_FAULT);
		return false;
	}
	*host = byte;
	trbe->stored_at = pe_of(trbe)->step;
	return true;
}

/* While it is stopped, it discards. */
void trbe_take(struct device *dev, const uint8_t *data, size_t len)
{
	struct trbe *trbe = to_trbe(dev);

	for (; len; len--) {
		bool stopped = trbe->regs[TRBSR] & TRBSR_STOPPED;

		if ((stopped && !trbe->overrun) || !store(trbe, *data++))
			break;
		if (stopped)
			trbe->overrun--;
		else
			count_down(trbe);
		if (++trbe->regs[TRBPTR] == page_field(trbe, TRBLIMITR))
			wrap(trbe);
	}
	dev->machine->dropped_bytes += len;
}

bool trbe_ready(const struct device *dev)
{
	const struct trbe *trbe = to_trbe(dev);

	return dev->enabled && pe_barrier_since(pe_of(trbe), BARRIER_ISB, trbe->switched_at);
}

static bool aligned(uint64_t value, uint64_t left_so)
{
	return value % BIT(ALIGN_ORDER) == 0 || value == left_so;
}

/* Returns what is wrong with the programming, or NULL. */
static const char *check_window(const struct trbe *trbe)
{
	uint64_t base = page_field(trbe, TRBBASER), limit = page_field(trbe, TRBLIMITR);
	uint64_t pointer = trbe->regs[TRBPTR], control = trbe->regs[TRBLIMITR];
	unsigned int needed = BIT(TRBPTR) | BIT(TRBBASER) | BIT(TRBSR);

	if ((control & LIMITR_TRIGGER) != LIMITR_TRIGGER_IGNORED)
		needed |= BIT(TRBTRG);
	if (control & LIMITR_PHYSICAL)
		needed |= BIT(TRBMAR);

	if (needed & ~trbe->written)
		return "a register not written since power-up";
	if (bits(control, 2, 1) == 2 || bits(control, 4, 3) == 2)
		return "a reserved mode";
	if (pointer < base || pointer >= limit || (base ^ limit) >> 56)
		return "its pointer outside base and limit";
	if (!aligned(pointer, trbe->left_pointer))
		return "a misaligned pointer";
	if ((needed & BIT(TRBTRG)) && !aligned(trbe->regs[TRBTRG], trbe->left_count))
		return "a misaligned trigger count";
	return NULL;
}

static void enable(struct trbe *trbe, struct pe *pe)
{
	const char *wrong = check_window(trbe);

	if (!pe_barrier_since(pe, BARRIER_ISB, trbe->programmed_at))
		device_object(&trbe->dev, RULE_ORDER, "enabled with no ISB after its programming");
	if (wrong) {
		device_object(&trbe->dev, RULE_CONFIG, "enabled with %s", wrong);
		trbe->regs[TRBSR] |= TRBSR_STOPPED;
	}
	trbe->page = (struct translation){ };
	trbe->overrun = 0;
	trbe->stray = 0;
}

static void disable(struct trbe *trbe, struct pe *pe)
{
	const struct etm *etm = pe->machine->tracers[pe->number];

	if (etm && !(trbe->regs[TRBSR] & TRBSR_STOPPED) && etm_holds_trace(etm))
		device_object(&trbe->dev, RULE_ORDER,
			      "disabled with trace on its way: prohibit it, then TSB CSYNC");
	trbe->left_pointer = trbe->regs[TRBPTR];
	trbe->left_count = trbe->regs[TRBTRG];
}

static void write_limit(struct trbe *trbe, struct pe *pe, uint64_t value)
{
	struct device *dev = &trbe->dev;
	bool wanted = value & LIMITR_ENABLE;

	if (dev->enabled && wanted) {
		if (value != trbe->regs[TRBLIMITR])
			device_object(dev, RULE_STATE, "TRBLIMITR changed while enabled");
		return;
	}
	trbe->regs[TRBLIMITR] = value;
	if (wanted == dev->enabled)
		return;
	(wanted ? enable : disable)(trbe, pe);
	trbe->switched_at = pe->step;
	dev->enabled = wanted;
	dev->enables += wanted;
	fault_update(dev);
}

/* Writes to memory, and with them the pointer, are final after TSB CSYNC and then DSB. */
static void need_writes_complete(struct trbe *trbe, struct pe *pe)
{
	if (trbe->stored_at && !(pe_barrier_since(pe, BARRIER_TSB, trbe->stored_at - 1) &&
				 pe_barrier_since(pe, BARRIER_DSB, pe->barriers[BARRIER_TSB])))
		device_object(&trbe->dev, RULE_ORDER,
			      "pointer used with no TSB CSYNC and DSB after the last trace");
	trbe->stored_at = 0;
}

static void write_register(struct trbe *trbe, struct pe *pe, unsigned int n, uint64_t value)
{
	struct device *dev = &trbe->dev;

	if (dev->enabled || !pe_barrier_since(pe, BARRIER_ISB, trbe->switched_at)) {
		device_object(dev, RULE_STATE, "register %u written while enabled%s", n,
			      dev->enabled ? "" : ", for lack of an ISB");
		return;
	}
	if (n == TRBPTR)
		need_writes_complete(trbe, pe);
	trbe->regs[n] = n == TRBTRG ? (uint32_t)value : value;
	trbe->written |= BIT(n);
	trbe->programmed_at = pe->step;
	if (n == TRBSR) {
		pe_set_alarm(pe, dev, 0);
		pe_set_irq(pe, dev, value & TRBSR_IRQ);
	}
}

static bool trbe_sysreg(struct device *dev, struct pe *pe, unsigned int reg, bool write,
			uint64_t *value)
{
	struct trbe *trbe = to_trbe(dev);
	unsigned int n = reg - TRBE_SYSREG(0);

	if (n >= TRBE_REGISTERS || (n > TRBMAR && n < TRBTRG) || (write && n == TRBIDR))
		return false;
	fault_update(dev);
	if (!write) {
		if (n == TRBPTR && !dev->enabled)
			need_writes_complete(trbe, pe);
		*value = trbe->regs[n];
	} else if (n == TRBLIMITR) {
		write_limit(trbe, pe, *value);
	} else {
		write_register(trbe, pe, n, *value);
	}
	return true;
}

static void trbe_alarm(struct device *dev, struct pe *pe, unsigned int index)
{
	pe_set_irq(pe, dev, to_trbe(dev)->regs[TRBSR] & TRBSR_IRQ);
}

/* The delay is counted in instructions, of which a CPU that waits runs none. */
static void trbe_barrier(struct device *dev, struct pe *pe, enum barrier barrier)
{
	struct etm *etm = pe->machine->tracers[pe->number];

	if (barrier != BARRIER_WAIT)
		return;
	if (etm)
		etm_flush(etm);
	pe_set_alarm(pe, dev, 0);
	trbe_alarm(dev, pe, 0);
}

static void trbe_reset(struct device *dev)
{
	struct trbe *trbe = to_trbe(dev);

	memset(trbe->regs, 0, sizeof(trbe->regs));
	trbe->regs[TRBIDR] = TRBIDR_UPDATES_FLAGS | ALIGN_ORDER;
	trbe->written = 0;
	trbe->stored_at = 0;
}

const struct device_ops trbe_ops = {
	.size = sizeof(struct trbe),
	.debug_features = DFR0_TRACE_BUFFER,
	.reset = trbe_reset,
	.sysreg = trbe_sysreg,
	.barrier = trbe_barrier,
	.alarm = trbe_alarm,
};
