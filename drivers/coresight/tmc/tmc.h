/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_TMC_H
#define _CSPERF_TMC_H

#include <linux/csperf-driver.h>

#define TMC_RSZ			0x004
#define TMC_STS			0x00c
#define TMC_STS_FULL		BIT(0)
#define TMC_STS_READY		BIT(2)
#define TMC_STS_MEMERR		BIT(5)
#define TMC_RRD			0x010
#define TMC_RRP			0x014
#define TMC_RWP			0x018
#define TMC_TRG			0x01c
#define TMC_CTL			0x020
#define TMC_CTL_CAPTURE		BIT(0)
#define TMC_MODE		0x028
#define TMC_MODE_CIRCULAR	0
#define TMC_MODE_HW_FIFO	2
#define TMC_CBUFLEVEL		0x030
#define TMC_BUFWM		0x034
#define TMC_RRPHI		0x038
#define TMC_RWPHI		0x03c
#define TMC_AXICTL		0x110
#define TMC_AXICTL_NONSECURE	BIT(1)
#define TMC_AXICTL_WCACHE	GENMASK(5, 2)
#define TMC_AXICTL_SG		BIT(7)
#define TMC_AXICTL_BURST	GENMASK(11, 8)
#define TMC_AXICTL_RCACHE	GENMASK(19, 16)	/* SoC-600 */
#define TMC_DBALO		0x118
#define TMC_DBAHI		0x11c
#define TMC_FFCR		0x304
#define TMC_FFCR_FORMAT		BIT(0)
#define TMC_FFCR_FLUSH		BIT(6)
#define TMC_FFCR_STOP_ON_FLUSH	BIT(12)

#define TMC_DEVID_CONFIG	GENMASK(7, 6)
#define TMC_CONFIG_ETB		0
#define TMC_CONFIG_ETR		1
#define TMC_CONFIG_ETF		2
#define TMC_DEVID_AW_VALID	BIT(16)
#define TMC_DEVID_AW		GENMASK(23, 17)
#define TMC_DEVID_NO_SG		BIT(24)

/* Sizes and levels are in words. */
#define TMC_WORD		4

/**
 * struct tmc - a trace memory controller
 * @hw: what the core knows
 * @soc600: it is of the SoC-600 generation
 * @as_link: it is open as a FIFO, not as a sink
 * @stops: a flush makes it stop
 * @ready: it is disabled and set up; cleared when we no longer know its state
 * @axictl: ETR: how it writes to memory
 * @table: ETR: its one page of scatter-gather entries, if it has that mode
 * @table_addr: ETR: the bus address of that page
 * @held: ETR: what its registers hold, while @ready
 */
struct tmc {
	struct csperf_hw hw;
	bool soc600;
	bool as_link;
	bool stops;
	bool ready;

	u32 axictl;
	__le32 *table;
	dma_addr_t table_addr;
	struct {
		u32 rsz;
		u32 axictl;
		u32 dbalo;
		u32 dbahi;
	} held;
};

static inline struct tmc *to_tmc(struct csperf_hw *hw)
{
	return container_of(hw, struct tmc, hw);
}

int tmc_open(struct tmc *tmc, bool as_link);
int tmc_set_up_again(struct tmc *tmc);
int tmc_flush(struct tmc *tmc, u32 *status);
int tmc_abandon(struct tmc *tmc, const char *what, u64 value);
size_t tmc_level(struct csperf_hw *hw);
void tmc_flush_links(struct csperf_hw *hw);

/* Makes sure that the device can be started. */
static inline int tmc_recover(struct tmc *tmc)
{
	return likely(tmc->ready) ? 0 : tmc_set_up_again(tmc);
}

int tmc_sram_describe(struct tmc *tmc, struct csperf_desc *desc);
int tmc_etr_describe(struct tmc *tmc, u32 devid, struct csperf_desc *desc);

#endif /* _CSPERF_TMC_H */
