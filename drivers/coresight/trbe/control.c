// SPDX-License-Identifier: GPL-2.0-only
/*
 * Starting and stopping a TRBE. Its tracer is off meanwhile.
 *
 * It runs in fill mode, in which it discards what comes after the limit. But it
 * interrupts long before: with the trigger preset, the trigger's counter is a
 * watermark. So an interrupt may be late by the rest of the window. Only for a
 * ring does it run in circular mode, with no interrupt.
 *
 * The cures for these errata cost next to nothing, so every CPU gets them,
 * whether or not the kernel was built to know of them:
 *
 * 2119858, 2139208	When full, it writes a little more at its base. So the
 *			base is a page that holds nothing.
 * 2224489, 2253138	It may write a little past its limit. So the limit is a
 *			page short of the window's end.
 * 2054223, 2067961	One TSB CSYNC may not flush. So there are two.
 * 2064142		Writes to registers are lost unless it is drained once
 *			more after it is disabled.
 * 2038923		Trace is corrupt if it comes too soon after the enable.
 *			So a second ISB follows that.
 */
#include <linux/kvm_host.h>

#include <asm/barrier.h>

#include "aux/window.h"
#include "trbe.h"

#define LIMIT_MODE	(FIELD_PREP(TRBLIMITR_EL1_FM, TRBLIMITR_EL1_FM_FILL) | \
			 FIELD_PREP(TRBLIMITR_EL1_TM, TRBLIMITR_EL1_TM_IRQ))
#define RING_MODE	(FIELD_PREP(TRBLIMITR_EL1_FM, TRBLIMITR_EL1_FM_CBUF) | \
			 FIELD_PREP(TRBLIMITR_EL1_TM, TRBLIMITR_EL1_TM_IGNR))

/* Trace that is on its way reaches the buffer, and then memory. */
static void trbe_drain(void)
{
	__tsb_csync();
	__tsb_csync();
	dsb(nsh);
}

/* Returns the status that it had. */
static u64 trbe_disable(u64 limit)
{
	u64 status;

	trbe_drain();
	write_sysreg_s(limit & ~TRBLIMITR_EL1_E, SYS_TRBLIMITR_EL1);
	isb();
	trbe_drain();

	status = read_sysreg_s(SYS_TRBSR_EL1);
	if (status & TRBSR_EL1_IRQ) {
		write_sysreg_s(0, SYS_TRBSR_EL1);
		/* Lower the interrupt before it is acknowledged. */
		isb();
	}

	return status;
}

/* The registers are unknown after a CPU has been without power. */
void trbe_reset(void)
{
	trbe_disable(0);
}

static int trbe_start(struct csperf_hw *hw, const struct csperf_window *window)
{
	struct trbe *trbe = to_trbe(hw);
	size_t size = window->size - PAGE_SIZE;
	size_t due = ALIGN(clamp_t(size_t, window->due, 1, size / 2), trbe_align(trbe));
	u64 base = (unsigned long)window->scratch, mode = LIMIT_MODE;

	/* What the CPU has written there must not land on top of the trace. */
	dsb(nshst);
	trbe->start = (unsigned long)window->data;
	if (unlikely(window->circular)) {
		base = trbe->start;
		trbe->start += window->next;
		mode = RING_MODE;
	}
	write_sysreg_s(base, SYS_TRBBASER_EL1);
	write_sysreg_s(trbe->start, SYS_TRBPTR_EL1);
	write_sysreg_s(due, SYS_TRBTRG_EL1);
	write_sysreg_s(TRBSR_EL1_TRG, SYS_TRBSR_EL1);
	isb();

	kvm_enable_trbe();
	trbe->limit = (unsigned long)(window->data + size) | mode | TRBLIMITR_EL1_E;
	write_sysreg_s(trbe->limit, SYS_TRBLIMITR_EL1);
	isb();
	isb();

	return 0;
}

/* The next start must be aligned, so pad up to there. */
static noinline void trbe_stop_ring(struct trbe *trbe, struct csperf_window *window, bool wrapped)
{
	size_t end = ALIGN(window->next, trbe_align(trbe));

	memset(window->data + window->next, CSPERF_RAW_PAD, end - window->next);
	window->next = end % (window->size - PAGE_SIZE);
	window->wrapped |= wrapped || window->next != end;
}

static int trbe_stop(struct csperf_hw *hw, struct csperf_window *window)
{
	struct trbe *trbe = to_trbe(hw);
	size_t size = window->size - PAGE_SIZE;
	u64 status = trbe_disable(trbe->limit);
	ssize_t written = csperf_aux_written(window->data, size, read_sysreg_s(SYS_TRBPTR_EL1));

	trbe->limit = 0;
	kvm_disable_trbe();

	if (status & (TRBSR_EL1_EC | TRBSR_EL1_EA))
		return csperf_fault(hw, "could not write to memory (TRBSR_EL1 is %#llx)", status);

	/* Once it has gone back to the base, the pointer says no more. */
	if ((status & TRBSR_EL1_WRAP) && !window->circular)
		written = size;
	if (written < 0)
		return csperf_fault(hw, "has its pointer outside its buffer");
	window->next = written;
	if (unlikely(window->circular))
		trbe_stop_ring(trbe, window, status & TRBSR_EL1_WRAP);
	else
		window->overflowed = status & (TRBSR_EL1_WRAP | TRBSR_EL1_S);

	return 0;
}

/* A pointer that has gone back to the base reads as more than any window holds. */
static size_t trbe_level(struct csperf_hw *hw)
{
	return read_sysreg_s(SYS_TRBPTR_EL1) - to_trbe(hw)->start;
}

const struct csperf_sink_ops trbe_sink_ops = {
	.start = trbe_start,
	.stop = trbe_stop,
	.level = trbe_level,
};

irqreturn_t trbe_interrupt(int irq, void *data)
{
	struct trbe *trbe = data;

	/* A stop may have dealt with the cause since the interrupt was raised. */
	if (!(read_sysreg_s(SYS_TRBSR_EL1) & TRBSR_EL1_IRQ))
		return IRQ_NONE;

	if (trbe->limit)
		csperf_sink_due(&trbe->hw);
	else
		trbe_reset();

	return IRQ_HANDLED;
}
