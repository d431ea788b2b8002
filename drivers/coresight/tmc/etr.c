// SPDX-License-Identifier: GPL-2.0-only
/*
 * The ETR: a TMC that writes to system memory, either to contiguous bus
 * addresses or through a table of 4 KiB pages, its own or a CATU's.
 */
#include <linux/dma-mapping.h>

#include "tmc.h"

#define DEFAULT_STAGING_SIZE	SZ_1M

/* Of a buffer's base. SoC-400's widest memory interface has 32 bytes; leave a margin. */
#define SOC400_ALIGN		64
#define SOC600_ALIGN		SZ_4K

/* Write-back, allocating. On a port that is not coherent it makes no difference. */
#define AXI_CACHED		0xf

/* What has to be cleared of that, for normal memory that no cache or buffer holds. */
#define AXICTL_CACHING		(FIELD_PREP(TMC_AXICTL_WCACHE, 0xd) | \
				 FIELD_PREP(TMC_AXICTL_RCACHE, 0xd))

#define SG_TABLE_SIZE		SZ_4K
#define SG_ADDRESS_BITS		40
#define SG_ENTRY(addr, type)	cpu_to_le32((addr) >> 12 << 4 | (type))
#define SG_LAST			1
#define SG_DATA			2

static_assert(CSPERF_SCATTER_MAX / CSPERF_SCATTER_UNIT <= SG_TABLE_SIZE / sizeof(__le32));

static int etr_open(struct csperf_hw *hw, bool as_sink)
{
	struct tmc *tmc = to_tmc(hw);
	int ret = tmc_open(tmc, false);

	if (ret)
		return ret;

	/* Writing to memory counts as invasive debug. */
	if (FIELD_GET(CS_AUTH_INVASIVE, csperf_read(hw, CS_AUTHSTATUS)) != CS_AUTH_ENABLED) {
		csperf_release(hw);
		return -EACCES;
	}

	return 0;
}

static void fill_table(struct tmc *tmc, const struct csperf_window *window)
{
	unsigned int count = window->size / CSPERF_SCATTER_UNIT;

	for (unsigned int i = 0; i < count; i++)
		tmc->table[i] = SG_ENTRY(csperf_window_addr(window, i * CSPERF_SCATTER_UNIT),
					 i + 1 < count ? SG_DATA : SG_LAST);
}

static int etr_start(struct csperf_hw *hw, const struct csperf_window *window)
{
	struct tmc *tmc = to_tmc(hw);
	bool by_table = window->pages && tmc->table;
	dma_addr_t base = by_table ? tmc->table_addr : window->addr;
	int ret = tmc_recover(tmc);

	if (!ret && hw->has_catu)
		ret = csperf_catu_map(hw, window->pages && !by_table ? window : NULL, &base);
	if (ret)
		return ret;

	if (by_table)
		fill_table(tmc, window);
	csperf_update(hw, TMC_AXICTL, &tmc->held.axictl,
		      (tmc->axictl & ~(window->uncached ? AXICTL_CACHING : 0)) |
		      (by_table ? TMC_AXICTL_SG : 0));
	csperf_update(hw, TMC_RSZ, &tmc->held.rsz, window->size / TMC_WORD);
	csperf_update(hw, TMC_DBALO, &tmc->held.dbalo, lower_32_bits(base));
	csperf_update(hw, TMC_DBAHI, &tmc->held.dbahi, upper_32_bits(base));

	/* This generation keeps its pointers and Full flag from one window to the next. */
	if (tmc->soc600) {
		csperf_write(hw, TMC_RRP, lower_32_bits(base));
		csperf_write(hw, TMC_RRPHI, upper_32_bits(base));
		csperf_write(hw, TMC_RWP, lower_32_bits(base));
		csperf_write(hw, TMC_RWPHI, upper_32_bits(base));
		csperf_write(hw, TMC_STS, 0);
	}

	/* Not relaxed: the table, and the reader's use of this memory, come first. */
	writel(TMC_CTL_CAPTURE, hw->base + TMC_CTL);

	return 0;
}

/* Where in the window the write pointer is; the window's size or more if it is outside. */
static size_t write_offset(struct tmc *tmc, const struct csperf_window *window, u64 *rwp)
{
	size_t offset;

	*rwp = csperf_read(&tmc->hw, TMC_RWP);
	/* A window is shorter than 4 GiB, so the low half tells. */
	if (!(tmc->held.axictl & TMC_AXICTL_SG))
		return (u32)(*rwp - tmc->held.dbalo);

	*rwp |= (u64)csperf_read(&tmc->hw, TMC_RWPHI) << 32;
	for (offset = 0; offset < window->size; offset += CSPERF_SCATTER_UNIT)
		if (*rwp - csperf_window_addr(window, offset) < CSPERF_SCATTER_UNIT)
			break;

	return offset + *rwp % CSPERF_SCATTER_UNIT;
}

static int etr_stop(struct csperf_hw *hw, struct csperf_window *window)
{
	struct tmc *tmc = to_tmc(hw);
	u32 status;
	u64 rwp;
	int ret;

	ret = tmc_flush(tmc, &status);
	if (ret == -EBUSY)
		return ret;
	if (status & TMC_STS_MEMERR)
		return tmc_abandon(tmc, "had a memory error: STS", status);

	window->wrapped = status & TMC_STS_FULL;
	window->next = write_offset(tmc, window, &rwp);
	/* Cut short, it may have stopped within a frame. */
	if (ret)
		window->next = ALIGN_DOWN(window->next, CSPERF_FRAME_SIZE);
	if (window->next >= window->size || window->next % CSPERF_FRAME_SIZE)
		return tmc_abandon(tmc, "has its write pointer outside the buffer: RWP", rwp);
	csperf_write(hw, TMC_CTL, 0);

	/* Orders the status before our reads of the trace, and before publishing it. */
	dma_rmb();

	return ret;
}

static const struct csperf_ops etr_ops = {
	.owner = THIS_MODULE,
	.open = etr_open,
	.close = csperf_release,
};

static const struct csperf_sink_ops etr_sink_ops = {
	.start = etr_start,
	.stop = etr_stop,
	.level = tmc_level,
	.flush = tmc_flush_links,
};

static void read_firmware(struct tmc *tmc, struct csperf_desc *desc)
{
	struct device *dev = tmc->hw.dev;
	u32 burst = FIELD_MAX(TMC_AXICTL_BURST);
	u32 size = 0;
	u8 scatter = 0;

	device_property_read_u32(dev, "arm,max-burst-size", &burst);
	if (!FIELD_FIT(TMC_AXICTL_BURST, burst)) {
		dev_warn(dev, "%pfw: arm,max-burst-size is above 15; using 15\n", dev_fwnode(dev));
		burst = FIELD_MAX(TMC_AXICTL_BURST);
	}
	tmc->axictl = TMC_AXICTL_NONSECURE | FIELD_PREP(TMC_AXICTL_BURST, burst) |
		      FIELD_PREP(TMC_AXICTL_WCACHE, AXI_CACHED) |
		      FIELD_PREP(TMC_AXICTL_RCACHE, tmc->soc600 ? AXI_CACHED : 0);

	device_property_read_u32(dev, "arm,buffer-size", &size);
	desc->size = ALIGN_DOWN(size, PAGE_SIZE) ?: DEFAULT_STAGING_SIZE;
	device_property_read_u8(dev, "arm-armhc97c-sg-enable", &scatter);
	desc->scatter = scatter || device_property_read_bool(dev, "arm,scatter-gather");
}

int tmc_etr_describe(struct tmc *tmc, u32 devid, struct csperf_desc *desc)
{
	unsigned int bits = devid & TMC_DEVID_AW_VALID ? FIELD_GET(TMC_DEVID_AW, devid) : 0;
	struct device *dev = tmc->hw.dev;
	int ret;

	desc->ops = &etr_ops;
	desc->sink = &etr_sink_ops;
	desc->align = tmc->soc600 ? SOC600_ALIGN : SOC400_ALIGN;
	read_firmware(tmc, desc);
	if (tmc->soc600 || (devid & TMC_DEVID_NO_SG))
		desc->scatter = false;

	ret = csperf_set_dma_bits(dev, desc->scatter ? min(bits, SG_ADDRESS_BITS) : bits);
	if (ret || !desc->scatter)
		return ret;
	tmc->table = dmam_alloc_coherent(dev, SG_TABLE_SIZE, &tmc->table_addr, GFP_KERNEL);

	return tmc->table ? 0 : -ENOMEM;
}
