// SPDX-License-Identifier: GPL-2.0-only
/*
 * The TMCs with memory of their own: the ETB, and the ETF, which is either a
 * sink or a FIFO on the way to one.
 */
#include <linux/log2.h>

#include "tmc.h"

/* No trace can make this word: it would be a frame with the reserved ID 0x7f. */
#define RRD_EMPTY	U32_MAX

#define SRAM_MAX	SZ_16M

static int sram_open(struct csperf_hw *hw, bool as_sink)
{
	int ret = tmc_open(to_tmc(hw), !as_sink);

	if (!ret && !as_sink)
		csperf_write(hw, TMC_CTL, TMC_CTL_CAPTURE);

	return ret;
}

static void sram_close(struct csperf_hw *hw)
{
	u32 status;

	if (to_tmc(hw)->as_link && !tmc_flush(to_tmc(hw), &status))
		csperf_write(hw, TMC_CTL, 0);
	csperf_release(hw);
}

static int sram_start(struct csperf_hw *hw, const struct csperf_window *window)
{
	int ret = tmc_recover(to_tmc(hw));

	if (!ret)
		csperf_write(hw, TMC_CTL, TMC_CTL_CAPTURE);

	return ret;
}

/* The data register gives the oldest word first, even after a wrap. */
static int sram_stop(struct csperf_hw *hw, struct csperf_window *window)
{
	struct tmc *tmc = to_tmc(hw);
	__le32 *to = window->data;
	u32 status, rwp;
	size_t size;
	int ret;

	ret = tmc_flush(tmc, &status);
	if (ret == -EBUSY)
		return ret;

	rwp = csperf_read(hw, TMC_RWP);
	if (rwp >= window->size)
		return tmc_abandon(tmc, "has its write pointer outside the buffer: RWP", rwp);

	window->wrapped = status & TMC_STS_FULL;
	if (window->wrapped)
		size = window->size;
	else if (ret)	/* disabled, it has no gauge */
		size = ALIGN_DOWN((rwp - csperf_read(hw, TMC_RRP)) % window->size,
				  CSPERF_FRAME_SIZE);
	else
		size = tmc_level(hw);
	if (size > window->size || size % CSPERF_FRAME_SIZE)
		return tmc_abandon(tmc, "reports an impossible fill level: bytes", size);
	window->next = window->wrapped ? 0 : size;

	for (size_t i = 0; i < size / TMC_WORD; i++) {
		u32 word = csperf_read(hw, TMC_RRD);

		if (word == RRD_EMPTY)
			return tmc_abandon(tmc, "runs out of data early: at word", i);
		to[i] = cpu_to_le32(word);
	}
	csperf_write(hw, TMC_CTL, 0);

	return ret;
}

static const struct csperf_ops sram_ops = {
	.owner = THIS_MODULE,
	.open = sram_open,
	.close = sram_close,
	.lost = csperf_claim_lost,
};

static const struct csperf_sink_ops sram_sink_ops = {
	.start = sram_start,
	.stop = sram_stop,
	.level = tmc_level,
	.flush = tmc_flush_links,
};

int tmc_sram_describe(struct tmc *tmc, struct csperf_desc *desc)
{
	struct device *dev = tmc->hw.dev;

	desc->ops = &sram_ops;
	desc->sink = &sram_sink_ops;
	desc->size = (size_t)csperf_read(&tmc->hw, TMC_RSZ) * TMC_WORD;
	if (desc->size >= CSPERF_FRAME_SIZE && desc->size <= SRAM_MAX && is_power_of_2(desc->size))
		return 0;

	dev_err(dev, "%pfw: refused: it claims to have %zu bytes of memory\n", dev_fwnode(dev),
		desc->size);
	return -ENODEV;
}
