/* SPDX-License-Identifier: GPL-2.0-only */
/* The Trace Memory Controller, built as an ETB, an ETF or an ETR. */
#ifndef CSMODEL_TMC_H
#define CSMODEL_TMC_H

#include "sink/formatter.h"
#include "sink/tmc_memory.h"

#define TMC_RSZ		0x004
#define TMC_STS		0x00c
#define TMC_RRD		0x010
#define TMC_RRP		0x014
#define TMC_RWP		0x018
#define TMC_TRG		0x01c
#define TMC_CTL		0x020
#define TMC_MODE	0x028
#define TMC_LBUFLEVEL	0x02c
#define TMC_CBUFLEVEL	0x030
#define TMC_BUFWM	0x034
#define TMC_RRPHI	0x038
#define TMC_RWPHI	0x03c
#define TMC_AXICTL	0x110
#define TMC_DBALO	0x118
#define TMC_DBAHI	0x11c
#define TMC_FFSR	0x300
#define TMC_FFCR	0x304
#define TMC_PSCR	0x308

#define STS_FULL		BIT(0)
#define STS_READY		BIT(2)
#define STS_FORMATTER_EMPTY	BIT(3)
#define STS_EMPTY		BIT(4)
#define STS_MEM_ERROR		BIT(5)
#define MODE_STALL_ON_STOP	BIT(4)
#define AXICTL_ALLOCATE		(3 << 4)
#define AXICTL_SG		BIT(7)
#define FFSR_FLUSHING		BIT(0)
#define FFSR_STOPPED		BIT(1)
#define FFCR_FORMAT		BIT(0)
#define FFCR_FLUSH		BIT(6)
#define FFCR_STOP_ON_FLUSH	BIT(12)

#define TMC_SRAM_SIZE	65536
#define RRD_NOTHING	0xffffffff

enum tmc_mode { TMC_CIRCULAR, TMC_SOFTWARE_FIFO, TMC_HARDWARE_FIFO };
enum tmc_state { TMC_DISABLED, TMC_RUNNING, TMC_STOPPED };

struct tmc {
	struct device dev;
	enum tmc_state state;
	enum tmc_mode mode;
	bool flushing, full, mem_error;
	unsigned int polls;		/* until the flush, or the stop after it, is over */
	uint64_t flush_end;		/* the time that a slow flush takes until, or 0 */
	bool rrp_written, rwp_written;	/* since the last enable */

	struct formatter formatter;
	uint64_t read, write, level, peak;	/* in bytes */

	/* A reset clears all that is above. */
	struct tmc_memory memory;
	uint8_t sram[TMC_SRAM_SIZE];
	uint8_t ids[TMC_SRAM_SIZE];	/* of each byte in a hardware FIFO */
};

static inline struct tmc *to_tmc(struct device *dev)
{
	return (struct tmc *)dev;
}

/* TMCReady. Stopping and Disabling are the states after them, with polls to go. */
static inline bool tmc_ready(const struct tmc *tmc)
{
	return tmc->state != TMC_RUNNING && !tmc->polls;
}

/* tmc_data.c */
void tmc_publish(struct tmc *tmc);
void tmc_store_frame(void *context, const uint8_t *frame);
void tmc_consume(struct tmc *tmc, uint64_t len);
unsigned int tmc_route(struct device *dev, unsigned int port, uint8_t id);
void tmc_take(struct device *dev, uint8_t id, const uint8_t *data, size_t len);
void tmc_drain(struct device *dev, bool flush);

#endif
