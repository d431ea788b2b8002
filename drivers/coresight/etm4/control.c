// SPDX-License-Identifier: GPL-2.0-only
/*
 * Programming an ETMv4.
 *
 * Claiming puts every register into a known state. From then on we know what
 * the tracer holds and write only what differs, which for a thread that comes
 * back to its CPU is the enable bit alone. Whatever may lose the registers
 * gives up the claim, and the next enable takes it again.
 */
#include <linux/csperf-mgmt.h>
#include <asm/barrier.h>
#include <asm/cpufeature.h>
#include <asm/sysreg.h>
#include <asm/virt.h>

#include "etm4.h"

/* A sync every 4 KiB bounds what a decoder loses where trace is cut. */
#define SYNC_PERIOD_LOG2	12

/* Kernels name these fields differently. */
#define DFR0_TRACEFILT_SHIFT	40
#define TRFCR_E0TRE		BIT(0)
#define TRFCR_EXTRE		BIT(1)
#define TRFCR_CX		BIT(3)
#define TRFCR_TS_VIRTUAL	BIT(5)

static void os_unlock(struct etm4 *etm)
{
	csperf_write(&etm->hw, TRCOSLAR, 0);
	/* The accesses that follow must find the lock open. */
	isb();
}

/* Reads the ID registers. Returns -ENODEV if they are not those of an ETMv4. */
int etm4_identify(struct etm4 *etm)
{
	struct csperf_hw *hw = &etm->hw;

	csperf_unlock(hw);
	os_unlock(etm);
	for (unsigned int i = 0; i < ARRAY_SIZE(etm->caps.idr); i++)
		etm->caps.idr[i] = csperf_read(hw, TRCIDR(i));
	etm->idr8 = csperf_read(hw, TRCIDR8);
	etm->authstatus = csperf_read(hw, CS_AUTHSTATUS);
	etm->devarch = csperf_read(hw, CS_DEVARCH);
	csperf_lock(hw);

	etm->caps.kernel_el = is_kernel_in_hyp_mode() ? 2 : 1;
	etm->has_trfcr = cpuid_feature_extract_unsigned_field(read_sysreg(id_aa64dfr0_el1),
							      DFR0_TRACEFILT_SHIFT);

	return FIELD_GET(TRCIDR1_ARCH_MAJOR, etm->caps.idr[1]) == 4 ? 0 : -ENODEV;
}

/* Opens or closes the CPU's own filter, which leaves the choice of levels to the tracer. */
static void allow_trace(struct etm4 *etm, bool allow)
{
	u64 trfcr = TRFCR_TS_VIRTUAL;

	if (!etm->has_trfcr)
		return;
	if (allow)
		trfcr |= TRFCR_E0TRE | TRFCR_EXTRE | (etm->caps.kernel_el == 2 ? TRFCR_CX : 0);
	write_sysreg_s(trfcr, SYS_TRFCR_EL1);
	/* Takes effect before the next traced instruction. */
	isb();
}

/* The APB behind a tracer is 32 bits wide. */
static void write_pair(struct etm4 *etm, unsigned int reg, u64 value)
{
	csperf_write(&etm->hw, reg, lower_32_bits(value));
	csperf_write(&etm->hw, reg + 4, upper_32_bits(value));
}

static void clear_words(struct etm4 *etm, unsigned int first, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		csperf_write(&etm->hw, first + 4 * i, 0);
}

static void clear_resources(struct etm4 *etm)
{
	const u32 *idr = etm->caps.idr;
	unsigned int counters = FIELD_GET(TRCIDR5_NUMCNTR, idr[5]);
	unsigned int states = FIELD_GET(TRCIDR5_NUMSEQSTATE, idr[5]);
	unsigned int shots = FIELD_GET(TRCIDR4_NUMSSCC, idr[4]);
	unsigned int cids = FIELD_GET(TRCIDR4_NUMCIDC, idr[4]);
	unsigned int vmids = FIELD_GET(TRCIDR4_NUMVMIDC, idr[4]);
	unsigned int selectors = etm4_nr_selectors(&etm->caps);
	unsigned int comparators = etm4_nr_comparators(&etm->caps);

	clear_words(etm, TRCCNTRLDVR(0), counters);
	clear_words(etm, TRCCNTCTLR(0), counters);
	clear_words(etm, TRCCNTVR(0), counters);
	if (states) {
		clear_words(etm, TRCSEQEVR(0), states - 1);
		clear_words(etm, TRCSEQRSTEVR, 1);
		clear_words(etm, TRCSEQSTR, 1);
	}
	clear_words(etm, TRCEXTINSELR, !!(idr[5] & TRCIDR5_NUMEXTINSEL));
	if (selectors)
		clear_words(etm, TRCRSCTLR(ETM4_FIRST_SELECTOR), selectors - ETM4_FIRST_SELECTOR);
	clear_words(etm, TRCSSCCR(0), shots);
	clear_words(etm, TRCSSCSR(0), shots);

	/* These have 64 bits. An access type of 0 matches instructions at any level. */
	clear_words(etm, TRCACVR(0), 2 * comparators);
	clear_words(etm, TRCACATR(0), 2 * comparators);
	clear_words(etm, TRCCIDCVR(0), 2 * cids);
	clear_words(etm, TRCVMIDCVR(0), 2 * vmids);
	clear_words(etm, TRCCIDCCTLR0, DIV_ROUND_UP(cids, 4));
	clear_words(etm, TRCVMIDCCTLR0, DIV_ROUND_UP(vmids, 4));
}

/* Registers reset to unknown values, and one that is absent must not be touched. */
static void reset_registers(struct etm4 *etm)
{
	bool has_comparators = etm4_nr_comparators(&etm->caps);
	const u32 *idr = etm->caps.idr;
	const struct {
		u16 reg;
		bool present;
	} controls[] = {
		{ TRCAUXCTLR, true },
		{ TRCEVENTCTL0R, etm4_nr_selectors(&etm->caps) },
		{ TRCEVENTCTL1R, true },
		{ TRCSTALLCTLR, idr[3] & TRCIDR3_STALLCTL },
		{ TRCTSCTLR, idr[0] & TRCIDR0_TSSIZE },
		{ TRCCCCTLR, idr[0] & TRCIDR0_TRCCCI },
		{ TRCBBCTLR, (idr[0] & TRCIDR0_TRCBB) && has_comparators },
		{ TRCVIIECTLR, has_comparators },
		{ TRCVISSCTLR, has_comparators },
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(controls); i++)
		clear_words(etm, controls[i].reg, controls[i].present);
	clear_resources(etm);
	if (!(idr[3] & TRCIDR3_SYNCPR_FIXED))
		csperf_write(&etm->hw, TRCSYNCPR, SYNC_PERIOD_LOG2);

	/* TRCCONFIGR, TRCVICTLR and the ID are never zero, so they will be written. */
	etm->image = (struct etm4_image) {};
	etm->serial = 0;
	etm->id = 0;
}

static int wait_idle(struct etm4 *etm, u32 *status)
{
	const u32 idle = TRCSTATR_IDLE | TRCSTATR_PMSTABLE;

	return csperf_wait(&etm->hw, TRCSTATR, idle, idle, status);
}

/* Returns 0, or an error of &csperf_ops.open. */
int etm4_claim(struct etm4 *etm)
{
	struct csperf_hw *hw = &etm->hw;
	u32 status;
	int ret;

	if (etm->claimed)
		return 0;

	csperf_unlock(hw);
	os_unlock(etm);
	ret = csperf_claim(hw);
	if (ret)
		return ret;

	csperf_write(hw, TRCPRGCTLR, 0);
	if (FIELD_GET(CS_AUTH_NONINVASIVE, csperf_read(hw, CS_AUTHSTATUS)) != CS_AUTH_ENABLED)
		ret = -EACCES;
	else if (wait_idle(etm, &status))
		ret = -EIO;
	if (ret) {
		csperf_release(hw);
		return ret;
	}

	if (!etm->skip_power_up)
		csperf_write(hw, TRCPDCR, TRCPDCR_PU);
	/* Reading clears the note of any power-down so far. */
	csperf_read(hw, TRCPDSR);
	reset_registers(etm);
	allow_trace(etm, true);
	etm->claimed = true;

	return 0;
}

void etm4_release(struct etm4 *etm)
{
	if (!etm->claimed)
		return;

	allow_trace(etm, false);
	if (!etm->skip_power_up)
		csperf_write(&etm->hw, TRCPDCR, 0);
	csperf_release(&etm->hw);
	etm->claimed = false;
}

static noinline void load_config(struct etm4 *etm, const struct csperf_config *config)
{
	struct etm4_image *held = &etm->image, new;
	struct csperf_hw *hw = &etm->hw;

	etm4_encode(&etm->caps, config, &new);

	/* With start/stop filters this is written on every enable anyway. */
	if (!new.vissctlr && (held->victlr != new.victlr || held->vissctlr))
		csperf_write(hw, TRCVICTLR, new.victlr | TRCVICTLR_SSSTATUS);
	held->victlr = new.victlr;

	csperf_update(hw, TRCCONFIGR, &held->configr, new.configr);
	csperf_update(hw, TRCTSCTLR, &held->tsctlr, new.tsctlr);
	csperf_update(hw, TRCCCCTLR, &held->ccctlr, new.ccctlr);
	csperf_update(hw, TRCVIIECTLR, &held->viiectlr, new.viiectlr);
	csperf_update(hw, TRCVISSCTLR, &held->vissctlr, new.vissctlr);
	csperf_update(hw, TRCCNTCTLR(0), &held->cntctlr, new.cntctlr);
	csperf_update(hw, TRCRSCTLR(ETM4_FIRST_SELECTOR), &held->rsctlr, new.rsctlr);
	if (csperf_update(hw, TRCCNTRLDVR(0), &held->cntrldvr, new.cntrldvr))
		csperf_write(hw, TRCCNTVR(0), new.cntrldvr);

	for (unsigned int i = 0; i < ETM4_MAX_COMPARATORS; i++) {
		if (held->acvr[i] != new.acvr[i])
			write_pair(etm, TRCACVR(i), new.acvr[i]);
		held->acvr[i] = new.acvr[i];
	}
	etm->serial = config->serial;
}

/* Nothing that we knew of a tracer that has misbehaved can be trusted. */
static int give_up(struct etm4 *etm, const char *what, u32 status)
{
	csperf_write(&etm->hw, TRCPRGCTLR, 0);
	etm4_release(etm);

	return csperf_fault(&etm->hw, "%s (TRCSTATR %#x)", what, status);
}

int etm4_enable(struct csperf_hw *hw, struct csperf_config *config, u8 id)
{
	struct etm4 *etm = to_etm4(hw);
	u32 status;

	if (unlikely(!etm->claimed)) {
		int ret = etm4_claim(etm);

		if (ret)
			return csperf_fault(hw, "cannot be claimed again (%pe)", ERR_PTR(ret));
	}

	if (etm->serial != config->serial)
		load_config(etm, config);
	if (etm->id != id) {
		csperf_write(hw, TRCTRACEIDR, id);
		etm->id = id;
	}
	if (etm->image.vissctlr)
		csperf_write(hw, TRCVICTLR,
			     etm->image.victlr | (config->started ? TRCVICTLR_SSSTATUS : 0));

	/* The sink is another device: it must have taken its start before we send. */
	dsb(st);
	csperf_write(hw, TRCPRGCTLR, TRCPRGCTLR_EN);
	if (csperf_wait(hw, TRCSTATR, TRCSTATR_IDLE, 0, &status))
		return give_up(etm, "does not start", status);
	/* Trace is certain only for what follows a context synchronisation. */
	dsb(sy);
	isb();
	etm->config = config;

	return 0;
}

static int stop(struct etm4 *etm)
{
	u32 status;

	/* Everything that has run must reach the tracer before it is turned off. */
	dsb(sy);
	isb();
	tsb_csync();
	csperf_write(&etm->hw, TRCPRGCTLR, 0);
	if (wait_idle(etm, &status))
		return give_up(etm, "does not go idle", status);
	/* The sink must not be flushed on the strength of a speculated answer. */
	isb();

	if (etm->image.vissctlr)
		etm->config->started = csperf_read(&etm->hw, TRCVICTLR) & TRCVICTLR_SSSTATUS;

	return 0;
}

int etm4_disable(struct csperf_hw *hw)
{
	struct etm4 *etm = to_etm4(hw);
	bool failed = (etm->config && etm->claimed && stop(etm)) || etm->broken;

	etm->config = NULL;
	etm->interrupted = false;
	etm->broken = false;

	/* Tasks run on for a little after the CPU's last hotplug callback. */
	if (unlikely(!cpu_active(etm->cpu)))
		etm4_release(etm);

	return failed ? -EIO : 0;
}

/* The CPU is about to power down for idle or sleep. */
void etm4_power_down(struct etm4 *etm)
{
	if (!etm->claimed || !etm->loses_context)
		return;

	if (etm->config) {
		etm->interrupted = true;
		etm->broken |= !!stop(etm);
	}
	etm4_release(etm);
}

/* The CPU is back, whether or not it did power down. */
void etm4_power_up(struct etm4 *etm)
{
	/* Not all power controllers heed TRCPDCR, and not all firmware admits it. */
	if (etm->claimed && (csperf_read(&etm->hw, TRCPDSR) & TRCPDSR_STICKYPD)) {
		etm->claimed = false;
		etm->loses_context = true;
		if (etm->config) {
			etm->interrupted = true;
			etm->broken = true;
			csperf_fault(&etm->hw, "was powered down without warning");
		}
	}

	if (etm->interrupted) {
		etm->interrupted = false;
		etm->broken |= !!etm4_enable(&etm->hw, etm->config, etm->id);
	}
}
