// SPDX-License-Identifier: GPL-2.0-only
/*
 * The state machine that every kind of TMC has.
 *
 * It is set up once, with stop-on-flush on and no other cause of a flush. A
 * window then takes one write to start, one to stop and one to disable.
 */
#include "tmc.h"

#define FFCR_SETTING	(TMC_FFCR_FORMAT | TMC_FFCR_STOP_ON_FLUSH)

static int wait_ready(struct tmc *tmc, u32 *status)
{
	return csperf_wait(&tmc->hw, TMC_STS, TMC_STS_READY, TMC_STS_READY, status);
}

/* Brings the device from any state to Disabled, and sets it up. */
static int tmc_setup(struct tmc *tmc, u32 *status)
{
	struct csperf_hw *hw = &tmc->hw;

	csperf_write(hw, TMC_CTL, 0);
	if (wait_ready(tmc, status))
		return -EIO;

	if (tmc->as_link) {
		csperf_write(hw, TMC_MODE, TMC_MODE_HW_FIFO);
		csperf_write(hw, TMC_BUFWM, 0);
	} else {
		csperf_write(hw, TMC_MODE, TMC_MODE_CIRCULAR);
		csperf_write(hw, TMC_TRG, 0);
	}
	/* A link must outlast the flushes that its sink sends through it. */
	tmc->stops = !tmc->as_link;
	csperf_write(hw, TMC_FFCR, tmc->stops ? FFCR_SETTING : TMC_FFCR_FORMAT);

	/* We never write all ones: addresses are aligned, and below 2^56. */
	memset(&tmc->held, 0xff, sizeof(tmc->held));
	tmc->ready = true;

	return 0;
}

/* Claims the device and sets it up. Returns 0, or an error of &csperf_ops.open. */
int tmc_open(struct tmc *tmc, bool as_link)
{
	u32 status;
	int ret = csperf_claim(&tmc->hw);

	if (ret)
		return ret;

	tmc->as_link = as_link;
	ret = tmc_setup(tmc, &status);
	if (ret)
		csperf_release(&tmc->hw);

	return ret;
}

/* Turns off a stopped device that has misbehaved, at the price of its trace. Returns -EIO. */
int tmc_abandon(struct tmc *tmc, const char *what, u64 value)
{
	csperf_write(&tmc->hw, TMC_CTL, 0);
	tmc->ready = false;

	return csperf_fault(&tmc->hw, "%s %#llx", what, value);
}

/* Sets up again a device that is not ready. */
int tmc_set_up_again(struct tmc *tmc)
{
	u32 status;

	if (!tmc_setup(tmc, &status))
		return 0;

	return csperf_fault(&tmc->hw, "does not become ready: STS %#x", status);
}

/*
 * Takes a running device to Stopped, with all trace from upstream in its memory.
 * If that takes too long it is disabled instead, which leaves it with what it has
 * so far. Returns 0, -ETIMEDOUT for that, or -EBUSY if it does not come to rest.
 */
int tmc_flush(struct tmc *tmc, u32 *status)
{
	if (unlikely(!tmc->stops)) {
		csperf_write(&tmc->hw, TMC_FFCR, FFCR_SETTING);
		tmc->stops = true;
	}
	csperf_write(&tmc->hw, TMC_FFCR, FFCR_SETTING | TMC_FFCR_FLUSH);

	/* It is ready only once it has stopped, which is after the flush. */
	if (likely(!wait_ready(tmc, status)))
		return 0;

	csperf_write(&tmc->hw, TMC_CTL, 0);
	tmc->ready = false;
	if (!wait_ready(tmc, status)) {
		csperf_complain(&tmc->hw,
				"does not finish a flush in time; the end of its trace is lost");
		return -ETIMEDOUT;
	}
	csperf_fault(&tmc->hw, "does not finish a flush, nor stop: STS %#x", *status);

	return -EBUSY;
}

void tmc_flush_links(struct csperf_hw *hw)
{
	u32 last;

	if (to_tmc(hw)->stops)
		csperf_write(hw, TMC_FFCR, TMC_FFCR_FORMAT);
	to_tmc(hw)->stops = false;
	csperf_write(hw, TMC_FFCR, TMC_FFCR_FORMAT | TMC_FFCR_FLUSH);
	if (csperf_wait(hw, TMC_FFCR, TMC_FFCR_FLUSH, 0, &last))
		csperf_complain(hw, "does not finish a flush in time; trace may be lost in idle");
}

size_t tmc_level(struct csperf_hw *hw)
{
	return (size_t)csperf_read(hw, TMC_CBUFLEVEL) * TMC_WORD;
}
