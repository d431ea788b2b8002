// SPDX-License-Identifier: GPL-2.0-only
/* How trace moves through a TMC, and how its status registers show that. */
#include "bus/atb.h"
#include "bus/cache.h"
#include "fault.h"
#include "machine.h"
#include "sink/tmc.h"

static uint32_t next_word(struct tmc *tmc)
{
	uint32_t word;

	if (!tmc->level || tmc->dev.locked || tmc->mem_error || tmc->mode == TMC_HARDWARE_FIFO ||
	    (tmc->state == TMC_RUNNING && tmc->mode == TMC_CIRCULAR))
		return RRD_NOTHING;
	cache_device_read(&tmc->dev, &word, tmc_memory_at(&tmc->memory, &tmc->dev, tmc->read),
			  sizeof(word));
	return word;
}

static uint32_t status(const struct tmc *tmc)
{
	uint32_t sts = tmc->mem_error ? STS_MEM_ERROR : 0;
	bool full = tmc->full;

	if (tmc->mode != TMC_CIRCULAR && tmc->state != TMC_DISABLED)
		full = (tmc->memory.size - tmc->level) / 4 <= reg_get(&tmc->dev, TMC_BUFWM);
	if (full)
		sts |= STS_FULL;
	if (tmc_ready(tmc))
		sts |= STS_READY | STS_FORMATTER_EMPTY;
	if (tmc->state != TMC_DISABLED && !tmc->level)
		sts |= STS_EMPTY;
	return sts;
}

static void publish_pointers(struct tmc *tmc)
{
	uint64_t rrp = tmc_memory_address(&tmc->memory, tmc->read);
	uint64_t rwp = tmc_memory_address(&tmc->memory, tmc->write);
	struct device *dev = &tmc->dev;

	if (fault_active(dev, FAULT_BAD_RWP))
		rwp = dev->config.kind == DEV_ETR ? dev->machine->ram_end : 4 * TMC_SRAM_SIZE;
	if (!tmc->rrp_written) {
		reg_set(dev, TMC_RRP, rrp);
		reg_set(dev, TMC_RRPHI, rrp >> 32);
	}
	if (!tmc->rwp_written) {
		reg_set(dev, TMC_RWP, rwp);
		reg_set(dev, TMC_RWPHI, rwp >> 32);
	}
}

/* The status goes last: whoever sees it must find the rest up to date. */
void tmc_publish(struct tmc *tmc)
{
	bool gauged = tmc->memory.linear && tmc->state != TMC_DISABLED;
	struct device *dev = &tmc->dev;
	uint32_t ffcr = reg_get(dev, TMC_FFCR) & ~FFCR_FLUSH;

	if (tmc->level > tmc->peak)
		tmc->peak = tmc->level;
	publish_pointers(tmc);
	reg_set(dev, TMC_RRD, next_word(tmc));
	reg_set(dev, TMC_CBUFLEVEL, gauged ? tmc->level / 4 : 0);
	reg_set(dev, TMC_LBUFLEVEL, gauged ? tmc->peak / 4 : 0);
	reg_set(dev, TMC_FFSR, (tmc->flushing ? FFSR_FLUSHING : 0) |
			       (tmc_ready(tmc) ? FFSR_STOPPED : 0));
	reg_set(dev, TMC_FFCR, ffcr | (tmc->flushing ? FFCR_FLUSH : 0));
	reg_set(dev, TMC_STS, status(tmc));
}

void tmc_consume(struct tmc *tmc, uint64_t len)
{
	tmc->read = (tmc->read + len) % tmc->memory.size;
	tmc->level -= len;
}

void tmc_store_frame(void *context, const uint8_t *frame)
{
	struct tmc *tmc = context;
	struct device *dev = &tmc->dev;

	if (tmc->mem_error || fault_active(dev, FAULT_MEM_ERROR) ||
	    fault_active(dev, FAULT_FUSED)) {
		tmc->mem_error = true;
		tmc->state = TMC_STOPPED;
		dev->machine->dropped_bytes += FORMATTER_FRAME;
		return;
	}

	cache_device_write(dev, tmc_memory_at(&tmc->memory, dev, tmc->write), frame,
			   FORMATTER_FRAME, reg_get(dev, TMC_AXICTL) & AXICTL_ALLOCATE);
	tmc->write += FORMATTER_FRAME;
	if (tmc->write == tmc->memory.size) {
		tmc->write = 0;
		tmc->full = tmc->mode == TMC_CIRCULAR;
	}
	tmc->level += FORMATTER_FRAME;
	if (tmc->level > tmc->memory.size) {
		dev->machine->dropped_bytes += tmc->level - tmc->memory.size;
		tmc_consume(tmc, tmc->level - tmc->memory.size);
	}
}

unsigned int tmc_route(struct device *dev, unsigned int port, uint8_t id)
{
	struct tmc *tmc = to_tmc(dev);
	unsigned int route = tmc->mode == TMC_HARDWARE_FIFO ? ROUTE_OUTPUT(0) : ROUTE_SINK;

	if (tmc->state == TMC_DISABLED)
		return route == ROUTE_SINK && (dev->claim & CLAIM_SELF) ? ROUTE_PAUSED : 0;
	if (tmc->state == TMC_STOPPED) {
		route &= ROUTE_SINK;
		return reg_get(dev, TMC_MODE) & MODE_STALL_ON_STOP ? route | ROUTE_STALL : route;
	}
	/* A FIFO keeps room for a burst, its framing and the padding of a flush. */
	if (tmc->mode != TMC_CIRCULAR && tmc->memory.size - tmc->level < 2UL * ATB_BURST)
		route |= ROUTE_STALL;
	return route | ROUTE_TAKE;
}

/* Passes a hardware FIFO's contents on. Less than a frame waits for more, or for a flush. */
void tmc_drain(struct device *dev, bool flush)
{
	struct tmc *tmc = to_tmc(dev);
	bool sent = true;

	if (tmc->mode != TMC_HARDWARE_FIFO || tmc->state != TMC_RUNNING)
		return;

	flush |= tmc->flushing;
	while (sent && tmc->level >= (flush ? 1 : FORMATTER_FRAME)) {
		const uint8_t *ids = &tmc->ids[tmc->read];
		size_t len = 1;

		while (len < ATB_BURST && len < tmc->level && tmc->read + len < TMC_SRAM_SIZE &&
		       ids[len] == ids[0])
			len++;
		sent = atb_send(dev, ids[0], &tmc->sram[tmc->read], len);
		if (sent)
			tmc_consume(tmc, len);
	}
	atb_set_stalled(dev, !sent);
	dev->ops->refresh(dev);
}

void tmc_take(struct device *dev, uint8_t id, const uint8_t *data, size_t len)
{
	struct tmc *tmc = to_tmc(dev);

	if (tmc->mode != TMC_HARDWARE_FIFO) {
		formatter_put(&tmc->formatter, id, data, len);
		tmc_publish(tmc);
		return;
	}
	for (size_t i = 0; i < len; i++) {
		tmc->sram[tmc->write] = data[i];
		tmc->ids[tmc->write] = id;
		tmc->write = (tmc->write + 1) % TMC_SRAM_SIZE;
	}
	tmc->level += len;
	tmc_drain(dev, false);
}
