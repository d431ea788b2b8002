// SPDX-License-Identifier: GPL-2.0-only
/* The ETM's programming model: which registers exist, enabling, idling and power. */
#include <string.h>

#include "bus/atb.h"
#include "fault.h"
#include "machine.h"
#include "sink/trbe.h"
#include "source/etm.h"

#define ETM_DEVARCH		0x47704a13
#define ETM_IDR0		0x28000ea1
#define ETE_DEVARCH		0x47705a13
#define ETE_IDR0		0x28000aa1
#define ETE_IDR1		0x4100fff0
#define IDR2_WAITS_TRACED	BIT(31)
#define IDR0_OPTIONAL		(BIT(5) | BIT(7) | BIT(9))
#define IDR3_STALLCTL		BIT(26)
#define OSLSR_PRESENT		BIT(3)
#define OSLSR_OF_CPU		BIT(4)
#define OSLSR_LOCKED		BIT(1)
#define AUTH_TRACE_ENABLED	0xcc
#define AUTH_TRACE_DISABLED	0x88

static const struct {
	uint32_t part, minor, idr2, idr3, idr5;
} cores[] = {
	[CORE_A53] = { 0x95d, 0, 0x00000488, 0x0d7b0004, 0x28c7081e },
	[CORE_A55] = { 0xd05, 2, 0x20001088, 0x0d7b0004, 0x28c7081e },
	[CORE_A57] = { 0x95e, 0, 0x00000488, 0x017b0004, 0x2847086e },
	[CORE_A72] = { 0x95a, 0, 0x00000488, 0x017b0004, 0x2847086e },
	[CORE_V1] = { 0xd40, 5, 0xa0001088, 0x017b0004, 0x284708d6 },
	[CORE_N2] = { 0xd49, 0, 0xd0001088, 0x017b0004, 0x284709ff },
	[CORE_V2] = { 0xd4f, 0, 0xd0001088, 0x017b0004, 0x284709ff },
};

/* The registers that hold a tracer's programming; both ends are inclusive. */
static const struct {
	unsigned int first, last;
} programming[] = {
	{ TRCCONFIGR, TRCCONFIGR },
	{ TRCAUXCTLR, TRCAUXCTLR },
	{ TRCEVENTCTL0R, TRCEVENTCTL1R },
	{ TRCSTALLCTLR, TRCTRACEIDR },
	{ TRCVICTLR, TRCVISSCTLR },
	{ TRCSEQEVR(0), TRCSEQEVR(2) },
	{ TRCSEQRSTEVR, TRCEXTINSELR(0) },
	{ TRCRSCTLR(2), TRCRSCTLR(ETM_SELECTORS - 1) },
	{ TRCSSCCR0, TRCSSCCR0 },
	{ TRCSSCSR0, TRCSSCSR0 },
	{ TRCACVR(0), TRCACVR(COMPARATORS) - 4 },
	{ TRCACATR(0), TRCACATR(COMPARATORS) - 4 },
	{ TRCCIDCVR0, TRCCIDCVR0 + 4 },
	{ TRCVMIDCVR0, TRCVMIDCVR0 + 4 },
	{ TRCCIDCCTLR0, TRCCIDCCTLR0 },
	{ TRCVMIDCCTLR0, TRCVMIDCCTLR0 },
};

static bool is_programming(const struct device *dev, unsigned int offset)
{
	if (offset == TRCSTALLCTLR)
		return reg_get(dev, TRCIDR(3)) & IDR3_STALLCTL;
	if (offset >= TRCCNTRLDVR(0) && offset < TRCCNTVR(MAX_COUNTERS))
		return offset / 4 % MAX_COUNTERS < etm_counters(dev);
	if (offset == TRCRSR || (offset >= TRCEXTINSELR(1) && offset <= TRCEXTINSELR(3)))
		return etm_is_ete(dev);
	for (size_t i = 0; i < ARRAY_SIZE(programming); i++)
		if (offset >= programming[i].first && offset <= programming[i].last)
			return true;
	return false;
}

static void etm_reset(struct device *dev)
{
	struct etm *etm = to_etm(dev);
	enum core core = dev->config.core;
	/* A tracer that is wired to no CPU is never enabled. */
	struct pe *pe = &dev->machine->cpus[dev->config.cpu < 0 ? 0 : dev->config.cpu];

	device_identify(dev, cores[core].part, 0x13);
	reg_set(dev, CS_DEVARCH, ETM_DEVARCH | cores[core].minor << 16);
	reg_set(dev, TRCIDR(0), dev->config.basic ? ETM_IDR0 & ~IDR0_OPTIONAL : ETM_IDR0);
	reg_set(dev, TRCIDR(1), 0x4100f400 | cores[core].minor << 4);
	if (etm_is_ete(dev)) {
		reg_set(dev, CS_DEVARCH, ETE_DEVARCH);
		reg_set(dev, TRCIDR(0), ETE_IDR0);
		reg_set(dev, TRCIDR(1), ETE_IDR1);
	}
	reg_set(dev, TRCIDR(2), cores[core].idr2);
	reg_set(dev, TRCIDR(3), cores[core].idr3);
	reg_set(dev, TRCIDR(4), 0x11170004);
	reg_set(dev, TRCIDR(5), cores[core].idr5 + (dev->config.four_counters ? 2 << 28 : 0));
	reg_set(dev, TRCCONFIGR, CONFIGR_RES1);
	memset(etm->written, 0, sizeof(etm->written));
	etm->os_locked = !etm_is_ete(dev) || !pe->os_unlocked;
	etm->locked_by_reset = true;
	etm->state_lost = true;
	etm->generating = false;
	etm->stuck = false;
	etm->polls = 0;
	etm->flow.trace = &etm->trace;
	etm->flow.pe = pe;
	etm->flow.filtered = !dev->frame;
	etm->flow.waits_are_waypoints = cores[core].idr2 & IDR2_WAITS_TRACED;
}

static bool is_idle(const struct etm *etm)
{
	return !etm->dev.enabled && !etm->dev.stalled && !etm->stuck && !etm->polls;
}

static void etm_refresh(struct device *dev)
{
	struct etm *etm = to_etm(dev);

	etm->stuck &= fault_active(dev, FAULT_NEVER_IDLE);
	reg_set(dev, CS_AUTHSTATUS,
		fault_active(dev, FAULT_FUSED) ? AUTH_TRACE_DISABLED : AUTH_TRACE_ENABLED);
	reg_set(dev, TRCOSLSR, (etm_is_ete(dev) ? OSLSR_OF_CPU : OSLSR_PRESENT) |
			       (etm->os_locked ? OSLSR_LOCKED : 0));
	reg_set(dev, TRCPDSR, PDSR_POWERED | (etm->state_lost ? PDSR_STATE_LOST : 0) |
			      (etm->os_locked ? PDSR_OS_LOCKED : 0));
	reg_set(dev, TRCSTATR, (is_idle(etm) ? STATR_IDLE : 0) |
			       (dev->enabled || etm->stuck || etm->polls ? 0 : STATR_PMSTABLE));
}

/* An enabled TRBE takes the trace away from the bus. */
static struct device *enabled_trbe(const struct etm *etm)
{
	struct device *trbe = pe_unit(etm->flow.pe, DEV_TRBE);

	return trbe && trbe->enabled ? trbe : NULL;
}

static void send(struct etm *etm)
{
	struct device *dev = &etm->dev, *trbe = enabled_trbe(etm);
	struct encoder *out = &etm->trace.out;
	uint64_t left = fifo_level(out);

	while (left) {
		size_t at = out->tail % FIFO_SIZE;
		size_t len = ATB_BURST - at % ATB_BURST;

		if (len > left)
			len = left;
		if (trbe)
			trbe_take(trbe, &out->fifo[at], len);
		else if (etm->into_trbe)
			dev->machine->dropped_bytes += len;
		else if (!atb_send(dev, etm->id, &out->fifo[at], len))
			break;
		fifo_consume(out, len);
		left -= len;
	}
	if (dev->stalled != !!left) {
		atb_set_stalled(dev, left);
		etm_refresh(dev);
	}
}

/* Any thread may ask, but only the CPU's own can write to its TRBE. */
static void etm_drain(struct device *dev, bool flush)
{
	if (!enabled_trbe(to_etm(dev)))
		send(to_etm(dev));
}

static void drain_unlocked(void *owner)
{
	struct device *dev = owner;

	pthread_mutex_lock(&dev->machine->lock);
	send(to_etm(dev));
	pthread_mutex_unlock(&dev->machine->lock);
}

static void discard_fifo(struct etm *etm)
{
	struct encoder *out = &etm->trace.out;

	packet_flush_atoms(out);
	etm->dev.machine->dropped_bytes += fifo_level(out);
	fifo_consume(out, fifo_level(out));
	atb_set_stalled(&etm->dev, false);
}

static void enable(struct etm *etm)
{
	struct device *dev = &etm->dev, *trbe = enabled_trbe(etm);
	struct trace_config config = {
		.ete = etm_is_ete(dev),
		.sends_last_target = etm->flow.filtered,
		.clock = etm->flow.filtered ? dev->machine->counter : dev->machine->clock,
		.drain = drain_unlocked,
		.owner = dev,
	};

	if (dev->stalled || etm->polls) {
		etm->polls = 0;
		device_object(dev, RULE_STATE, "enabled again before it was idle");
		discard_fifo(etm);
	}
	if (trbe && !trbe_ready(trbe))
		device_object(dev, RULE_ORDER, "enabled with no ISB after its TRBE was");
	etm->into_trbe = trbe;
	device_set_enabled(dev, true);
	etm_read_config(etm, &config);
	atb_audit(dev->machine, dev);
	/* A thread's stays on two CPUs must not tie while the host starves a third. */
	if (config.timestamps && dev->machine->tick)
		dev->machine->tick();

	config.force_overflow = fault_active(dev, FAULT_OVERFLOW);
	etm->generating = !fault_active(dev, FAULT_FUSED);
	etm->flow.block = NULL;
	etm->flow.forced_trfcr = fault_active(dev, FAULT_WIDE_FILTER) ?
				 TRFCR_USER | TRFCR_KERNEL : 0;
	if (etm->generating)
		trace_start(&etm->trace, &config);
}

static void disable(struct etm *etm)
{
	struct device *dev = &etm->dev;
	const struct resources *resources = &etm->trace.config.resources;
	uint32_t victlr = reg_get(dev, TRCVICTLR) & ~VICTLR_STARTED;

	if (etm->generating) {
		trace_stop(&etm->trace);
		send(etm);
		if (etm->trace.config.view.started)
			victlr |= VICTLR_STARTED;
		reg_set(dev, TRCVICTLR, victlr);
		for (unsigned int n = 0; n < resources->counter_count; n++)
			reg_set(dev, TRCCNTVR(n), resources->counters[n].value);
	}
	etm->generating = false;
	etm->stuck = fault_active(dev, FAULT_NEVER_IDLE);
	etm->polls = device_polls(dev);
	device_set_enabled(dev, false);
}

static void update_enable(struct etm *etm)
{
	bool wanted = reg_get(&etm->dev, TRCPRGCTLR) && !etm->os_locked;

	if (wanted && !etm->dev.enabled)
		enable(etm);
	else if (!wanted && etm->dev.enabled)
		disable(etm);
}

void etm_set_os_lock(struct etm *etm, bool locked)
{
	etm->os_locked = locked;
	etm->locked_by_reset = false;
	update_enable(etm);
	etm_refresh(&etm->dev);
}

static void program(struct etm *etm, unsigned int offset, uint32_t value)
{
	struct device *dev = &etm->dev;

	if (!is_programming(dev, offset)) {
		device_no_register(dev, offset);
	} else if (!is_idle(etm)) {
		device_object(dev, RULE_STATE, "register %#05x written while not idle", offset);
	} else {
		if (dev->claim & CLAIM_DEBUGGER)
			device_object(dev, RULE_CLAIM, "programmed while a debugger has it");
		reg_set(dev, offset, offset == TRCCONFIGR ? value | CONFIGR_RES1 : value);
		etm->written[offset / 4] = true;
	}
}

static void etm_write(struct device *dev, unsigned int offset, uint32_t value)
{
	struct etm *etm = to_etm(dev);

	switch (offset) {
	case TRCPRGCTLR:
		/* A driver that finds the tracer stuck gets no further, so count the attempt. */
		if (etm->stuck && !(value & 1)) {
			dev->enables++;
			fault_update(dev);
		}
		reg_set(dev, offset, value & 1);
		update_enable(etm);
		break;
	case TRCOSLAR:
		if (etm_is_ete(dev))
			device_no_register(dev, offset);
		else
			etm_set_os_lock(etm, value & 1);
		break;
	case TRCPDCR:
		reg_set(dev, offset, value & PDCR_POWER_UP);
		break;
	default:
		program(etm, offset, value);
	}
	etm_refresh(dev);
}

static void etm_read(struct device *dev, unsigned int offset, uint32_t seen)
{
	switch (offset) {
	case TRCPDSR:
		to_etm(dev)->state_lost = false;
		etm_refresh(dev);
		break;
	case TRCSTATR:
		if (!to_etm(dev)->polls)
			break;
		if (!--to_etm(dev)->polls)
			etm_refresh(dev);
		break;
	case TRCPRGCTLR:
	case TRCIDR8 ... TRCIDR(7):
	case TRCOSLSR:
	case TRCPDCR:
		break;
	default:
		if (!is_programming(dev, offset))
			device_no_register(dev, offset);
	}
}

void etm_idle(struct etm *etm)
{
	if (!enabled_trbe(etm))
		etm_flush(etm);
}

void etm_flush(struct etm *etm)
{
	if (!etm->generating)
		return;
	packet_flush_atoms(&etm->trace.out);
	send(etm);
}

bool etm_holds_trace(const struct etm *etm)
{
	const struct trace *t = &etm->trace;

	return etm->generating && (t->on || t->out.atom_count || fifo_level(&t->out));
}

bool etm_stays_powered(const struct etm *etm)
{
	const struct device_config *config = &etm->dev.config;

	return !config->loses_context && (config->always_on || reg_get(&etm->dev, TRCPDCR));
}

void etm_power_down(struct etm *etm)
{
	discard_fifo(etm);
	device_reset(&etm->dev);
}

const struct device_ops etm_ops = {
	.size = sizeof(struct etm),
	.reset = etm_reset,
	.write = etm_write,
	.read = etm_read,
	.refresh = etm_refresh,
	.drain = etm_drain,
	.debug_features = DFR0_TRACE_UNIT | DFR0_TRACE_FILTER,
	.sysreg = etm_sysreg,
	.barrier = etm_barrier,
};
