// SPDX-License-Identifier: GPL-2.0-only
/* The TMC's programming model: its states, and what may be done in each. */
#include <inttypes.h>
#include <string.h>

#include "bus/atb.h"
#include "bus/cache.h"
#include "fault.h"
#include "machine.h"
#include "sink/tmc.h"

#define DEVID_64BIT_MEMORY	(3 << 8)
#define DEVID_32BIT_ADDRESSES	(BIT(16) | 32 << 17)
#define DEVID_NO_SG		BIT(24)
#define AUTH_INVASIVE_ENABLED	0x33
#define AUTH_INVASIVE_DISABLED	0x22

#define SLOW_FLUSH_NS		5000000

static bool is_etr(const struct tmc *tmc)
{
	return tmc->dev.config.kind == DEV_ETR;
}

static bool has_sg(const struct tmc *tmc)
{
	return !tmc->dev.config.no_sg && !tmc->dev.config.soc600;
}

static void tmc_reset(struct device *dev)
{
	static const struct {
		uint32_t soc600_part, devtype, configuration;
	} ids[DEV_KINDS] = {
		[DEV_ETB] = { 0x9e9, 0x21, 0 },
		[DEV_ETR] = { 0x9e8, 0x21, 1 },
		[DEV_ETF] = { 0x9ea, 0x32, 2 },
	};
	enum device_kind kind = dev->config.kind;
	struct tmc *tmc = to_tmc(dev);

	device_identify(dev, dev->config.soc600 ? ids[kind].soc600_part : 0x961, ids[kind].devtype);
	reg_set(dev, CS_DEVID, ids[kind].configuration << 6 | DEVID_64BIT_MEMORY |
			       (is_etr(tmc) && !has_sg(tmc) ? DEVID_NO_SG : 0) |
			       (dev->config.dma32 ? DEVID_32BIT_ADDRESSES : 0));
	dev->machine->dropped_bytes += tmc->level;
	memset(&tmc->state, 0, offsetof(struct tmc, memory) - offsetof(struct tmc, state));
	if (!is_etr(tmc)) {
		tmc->memory = (struct tmc_memory){
			.size = TMC_SRAM_SIZE, .linear = true, .flat = tmc->sram
		};
		reg_set(dev, TMC_RSZ, TMC_SRAM_SIZE / 4);
	}
}

static void tmc_release(struct device *dev)
{
	free(to_tmc(dev)->memory.pages);
}

static bool flush_is_held_up(const struct tmc *tmc)
{
	const struct device *dev = &tmc->dev;

	return tmc->polls || dev->stalled || fault_active(dev, FAULT_FLUSH_HANG) ||
	       (tmc->flush_end && dev->machine->clock() < tmc->flush_end);
}

static void tmc_refresh(struct device *dev)
{
	struct tmc *tmc = to_tmc(dev);

	if (tmc->flushing && !flush_is_held_up(tmc)) {
		tmc->flushing = false;
		formatter_pad(&tmc->formatter);
		if (reg_get(dev, TMC_FFCR) & FFCR_STOP_ON_FLUSH) {
			tmc->state = TMC_STOPPED;
			tmc->polls = device_polls(dev);
		}
	}
	if (is_etr(tmc))
		reg_set(dev, CS_AUTHSTATUS, fault_active(dev, FAULT_FUSED) ?
					    AUTH_INVASIVE_DISABLED : AUTH_INVASIVE_ENABLED);
	tmc_publish(tmc);
}

static bool load_pointer(struct tmc *tmc, unsigned int lo, unsigned int hi, uint64_t *offset)
{
	uint64_t address = reg_get_pair(&tmc->dev, lo, hi);

	if (tmc_memory_offset(&tmc->memory, address, offset))
		return true;
	device_object(&tmc->dev, RULE_DMA, "%s %#" PRIx64 " is not at a frame of the buffer",
		      lo == TMC_RRP ? "RRP" : "RWP", address);
	return false;
}

static void level_from_pointers(struct tmc *tmc)
{
	tmc->level = (tmc->write + tmc->memory.size - tmc->read) % tmc->memory.size;
	if (!tmc->level && tmc->full)
		tmc->level = tmc->memory.size;
}

static bool map_buffer(struct tmc *tmc)
{
	struct device *dev = &tmc->dev;
	uint64_t base = reg_get_pair(dev, TMC_DBALO, TMC_DBAHI);

	if (dev->catu && !dev->catu->enabled) {
		device_object(dev, RULE_ORDER, "enabled before its CATU");
		return false;
	}
	if (dev->config.noncoherent && !(reg_get(dev, TMC_AXICTL) & AXICTL_ALLOCATE))
		cache_survey(dev->machine);
	if (!(reg_get(dev, TMC_AXICTL) & AXICTL_SG))
		return tmc_memory_map_linear(&tmc->memory, dev, base, 4ULL * reg_get(dev, TMC_RSZ));
	if (has_sg(tmc))
		return tmc_memory_map_table(&tmc->memory, dev, base);
	device_object(dev, RULE_CONFIG, "this ETR has no scatter-gather mode");
	return false;
}

static bool open_memory(struct tmc *tmc)
{
	tmc->read = 0;
	tmc->write = 0;
	tmc->level = 0;
	if (is_etr(tmc) && !map_buffer(tmc))
		return false;

	if (is_etr(tmc) && tmc->dev.config.soc600) {
		if (!load_pointer(tmc, TMC_RRP, TMC_RRPHI, &tmc->read) ||
		    !load_pointer(tmc, TMC_RWP, TMC_RWPHI, &tmc->write))
			return false;
		level_from_pointers(tmc);
		return true;
	}

	tmc->full = false;
	if (!is_etr(tmc) && tmc->mode == TMC_CIRCULAR && tmc->rwp_written &&
	    !load_pointer(tmc, TMC_RWP, TMC_RWPHI, &tmc->write))
		return false;
	tmc->read = tmc->write;
	return true;
}

static void enable(struct tmc *tmc)
{
	struct device *dev = &tmc->dev;
	unsigned int mode = bits(reg_get(dev, TMC_MODE), 1, 0);

	if (tmc->polls)
		device_object(dev, RULE_STATE, "enabled before it was ready");
	if (mode > (dev->config.kind == DEV_ETF ? TMC_HARDWARE_FIFO : TMC_SOFTWARE_FIFO)) {
		device_object(dev, RULE_CONFIG, "this TMC has no mode %u", mode);
		mode = TMC_CIRCULAR;
	}
	if (!(reg_get(dev, TMC_FFCR) & FFCR_FORMAT))
		device_object(dev, RULE_UNMODELLED, "capture without the formatter");

	tmc->mode = mode;
	tmc->mem_error = !open_memory(tmc);
	tmc->state = tmc->mem_error ? TMC_STOPPED : TMC_RUNNING;
	tmc->polls = 0;
	tmc->peak = 0;
	tmc->rrp_written = false;
	tmc->rwp_written = false;
	formatter_init(&tmc->formatter, tmc_store_frame, tmc);
}

/* When a flush outlasts its patience, a driver can only do what it otherwise must not. */
static void object_if_running(struct tmc *tmc, const char *deed)
{
	if (!tmc_ready(tmc) && !fault_active(&tmc->dev, FAULT_FLUSH_HANG) &&
	    !(tmc->flushing && tmc->flush_end))
		device_object(&tmc->dev, RULE_STATE, "%s while %s", deed,
			      tmc->state == TMC_RUNNING ? "Running" : "still stopping");
}

static void disable(struct tmc *tmc)
{
	object_if_running(tmc, "capture disabled");
	tmc->dev.machine->dropped_bytes += tmc->formatter.used;
	if (tmc->mode == TMC_HARDWARE_FIFO) {
		tmc->dev.machine->dropped_bytes += tmc->level;
		tmc_consume(tmc, tmc->level);
	}
	atb_set_stalled(&tmc->dev, false);
	tmc->polls = tmc_ready(tmc) ? 0 : device_polls(&tmc->dev);
	tmc->flushing = false;
	tmc->state = TMC_DISABLED;
}

static void write_ctl(struct tmc *tmc, bool capture)
{
	if (capture == tmc->dev.enabled)
		return;
	if (capture)
		enable(tmc);
	else
		disable(tmc);
	reg_set(&tmc->dev, TMC_CTL, capture);
	device_set_enabled(&tmc->dev, capture);
	atb_audit(tmc->dev.machine, NULL);
}

static void write_ffcr(struct tmc *tmc, uint32_t value)
{
	struct device *dev = &tmc->dev;
	bool flush = (value & FFCR_FLUSH) && tmc->state == TMC_RUNNING;

	if (flush && (value & ~reg_get(dev, TMC_FFCR) & FFCR_STOP_ON_FLUSH))
		device_object(dev, RULE_STATE, "StopOnFl set by the write that asks for the flush");
	reg_set(dev, TMC_FFCR, value);
	if (flush) {
		atb_flush(dev);
		tmc->flushing = true;
		tmc->polls = device_polls(dev);
		tmc->flush_end = fault_active(dev, FAULT_SLOW_FLUSH) ?
				 dev->machine->clock() + SLOW_FLUSH_NS : 0;
		tmc_drain(dev, true);
	}
}

/* Once capture has stopped, RRP chooses where RRD reads. */
static void write_rrp(struct tmc *tmc, unsigned int offset, uint32_t value)
{
	object_if_running(tmc, "RRP written");
	reg_set(&tmc->dev, offset, value);
	tmc->rrp_written = true;
	if (tmc_memory_offset(&tmc->memory, reg_get_pair(&tmc->dev, TMC_RRP, TMC_RRPHI),
			      &tmc->read)) {
		level_from_pointers(tmc);
		tmc->rrp_written = is_etr(tmc) && tmc->state == TMC_DISABLED;
	}
}

/* The bits that a set-up register has, or 0 if there is no such register. */
static uint32_t setup_mask(const struct tmc *tmc, unsigned int offset)
{
	switch (offset) {
	case TMC_MODE:
		return tmc->dev.config.soc600 ? MODE_STALL_ON_STOP | 3 : 3;
	case TMC_STS:
		return is_etr(tmc) && tmc->dev.config.soc600 ? STS_FULL : 0;
	case TMC_RSZ:
		return is_etr(tmc) ? ~0U >> 1 : 0;
	case TMC_AXICTL:
	case TMC_DBALO:
		return is_etr(tmc) ? ~0U : 0;
	case TMC_DBAHI:
		return is_etr(tmc) ? 0xff : 0;
	case TMC_RWPHI:
		return 0xff;
	case TMC_RWP:
	case TMC_TRG:
	case TMC_BUFWM:
	case TMC_PSCR:
		return ~0U;
	default:
		return 0;
	}
}

static void write_setup(struct tmc *tmc, unsigned int offset, uint32_t value)
{
	uint32_t mask = setup_mask(tmc, offset);

	if (!mask) {
		device_no_register(&tmc->dev, offset);
	} else if (tmc->state != TMC_DISABLED || tmc->polls) {
		device_object(&tmc->dev, RULE_STATE, "write to %#05x while enabled", offset);
	} else if (offset == TMC_STS) {
		tmc->full = value & mask;
	} else {
		reg_set(&tmc->dev, offset, value & mask);
		tmc->rwp_written |= offset == TMC_RWP || offset == TMC_RWPHI;
	}
}

static void tmc_write(struct device *dev, unsigned int offset, uint32_t value)
{
	struct tmc *tmc = to_tmc(dev);

	if (offset == TMC_CTL)
		write_ctl(tmc, value & 1);
	else if (offset == TMC_FFCR)
		write_ffcr(tmc, value);
	else if (offset == TMC_RRP || offset == TMC_RRPHI)
		write_rrp(tmc, offset, value);
	else
		write_setup(tmc, offset, value);
	tmc_refresh(dev);
	atb_retry(dev->machine);
}

static void tmc_read(struct device *dev, unsigned int offset, uint32_t seen)
{
	struct tmc *tmc = to_tmc(dev);

	switch (offset) {
	case TMC_RRD:
		if (tmc->mem_error)
			device_object(dev, RULE_STATE, "RRD read after a memory error");
		/* A word that came in between the load and now has not been read. */
		if (seen == RRD_NOTHING || reg_get(dev, TMC_RRD) == RRD_NOTHING)
			return;
		tmc_consume(tmc, 4);
		atb_retry(dev->machine);
		tmc_publish(tmc);
		break;
	case TMC_STS:
	case TMC_FFSR:
	case TMC_FFCR:
		if (!tmc->polls && !tmc->flushing)
			break;
		tmc->polls -= !!tmc->polls;
		tmc_refresh(dev);
		break;
	case TMC_LBUFLEVEL:
		tmc->peak = 0;
		tmc_publish(tmc);
		break;
	case TMC_RRP:
	case TMC_RRPHI:
	case TMC_RWP:
	case TMC_RWPHI:
		if (tmc->mode != TMC_SOFTWARE_FIFO)
			object_if_running(tmc, "a pointer read");
		break;
	default:
		break;
	}
}

const struct device_ops tmc_ops = {
	.size = sizeof(struct tmc),
	.reset = tmc_reset,
	.release = tmc_release,
	.write = tmc_write,
	.read = tmc_read,
	.refresh = tmc_refresh,
	.route = tmc_route,
	.take = tmc_take,
	.drain = tmc_drain,
};
