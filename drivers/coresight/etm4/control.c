// SPDX-License-Identifier: GPL-2.0-only
/*
 * Programming a tracer, always from its own CPU with interrupts off.
 *
 * Claiming puts every register into a known state. From then on we know what
 * the tracer holds and write only what differs, which for a thread that comes
 * back to its CPU is the enable bit alone. Whatever may lose the registers
 * gives up the claim, and the next enable takes it again.
 */
#include <linux/kvm_host.h>
#include <asm/barrier.h>
#include <asm/sysreg.h>
#include <asm/virt.h>

#include "access.h"
#include "etm4.h"

/* A sync every 4 KiB bounds what a decoder loses where trace is cut. */
#define SYNC_PERIOD_LOG2	12

/* If the lock is the CPU's own, the kernel keeps it open. */
static void unlock(struct csperf_hw *hw)
{
	csperf_unlock(hw);
	if (csperf_read(hw, TRCOSLSR) & TRCOSLSR_OWN_LOCK)
		csperf_write(hw, TRCOSLAR, 0);
	/* The accesses that follow must find the lock open. */
	isb();
}

/* Reads the ID registers. Returns NULL, or why the tracer cannot be used. */
const char *etm4_identify(struct etm4 *etm)
{
	u64 dfr0 = read_sysreg(id_aa64dfr0_el1);
	struct etm4_caps *caps = &etm->caps;
	struct csperf_hw *hw = &etm->hw;

	if (!hw->base && !(dfr0 & DFR0_TRACEVER))
		return "it has no register frame, and its CPU has no trace registers";

	unlock(hw);
	for (unsigned int i = 0; i < ARRAY_SIZE(caps->idr); i++)
		caps->idr[i] = csperf_read(hw, TRCIDR(i));
	for (unsigned int i = 0; i < ARRAY_SIZE(etm->idr8); i++)
		etm->idr8[i] = csperf_read(hw, TRCIDR8 + 4 * i);
	etm->authstatus = csperf_read(hw, CS_AUTHSTATUS);
	etm->devarch = csperf_read(hw, CS_DEVARCH);
	csperf_lock(hw);

	caps->kernel_el = is_kernel_in_hyp_mode() ? 2 : 1;
	caps->has_trfcr = dfr0 & DFR0_TRACEFILT;
	caps->filters_guests = caps->has_trfcr && csperf_can_filter_guests();
	caps->may_trace_guests = IS_ENABLED(CONFIG_KVM) && !etm4_follows_kvm() &&
				 (read_sysreg(id_aa64pfr0_el1) & ID_AA64PFR0_EL1_EL2_MASK);

	if (FIELD_GET(TRCIDR1_ARCH_MAJOR, caps->idr[1]) != 4 && !etm4_is_ete(etm))
		return "it is not an ETMv4 or an ETE";

	return NULL;
}

/* Registers reset to unknown values, and one that is absent must not be touched. */
static void reset_registers(struct etm4 *etm)
{
	const u32 *idr = etm->caps.idr;
	unsigned int counters = FIELD_GET(TRCIDR5_NUMCNTR, idr[5]);
	unsigned int states = FIELD_GET(TRCIDR5_NUMSEQSTATE, idr[5]);
	unsigned int inputs = FIELD_GET(TRCIDR5_NUMEXTINSEL, idr[5]);
	unsigned int shots = FIELD_GET(TRCIDR4_NUMSSCC, idr[4]);
	unsigned int cids = FIELD_GET(TRCIDR4_NUMCIDC, idr[4]);
	unsigned int vmids = FIELD_GET(TRCIDR4_NUMVMIDC, idr[4]);
	unsigned int selectors = etm4_nr_selectors(&etm->caps);
	unsigned int comparators = etm4_nr_comparators(&etm->caps);
	const struct {
		u16 reg;
		u16 count;
	} runs[] = {
		{ TRCAUXCTLR, 1 },
		{ TRCEVENTCTL0R, !!selectors },
		{ TRCEVENTCTL1R, 1 },
		{ TRCSTALLCTLR, !!(idr[3] & TRCIDR3_STALLCTL) },
		{ TRCTSCTLR, !!(idr[0] & TRCIDR0_TSSIZE) },
		{ TRCCCCTLR, !!(idr[0] & TRCIDR0_TRCCCI) },
		{ TRCBBCTLR, (idr[0] & TRCIDR0_TRCBB) && comparators },
		{ TRCVIIECTLR, !!comparators },
		{ TRCVISSCTLR, !!comparators },
		{ TRCVIPCSSCTLR, !!(idr[4] & TRCIDR4_NUMPC) },
		{ TRCSEQEVR(0), states ? states - 1 : 0 },
		{ TRCSEQRSTEVR, !!states },
		{ TRCSEQSTR, !!states },
		{ TRCEXTINSELR(0), etm4_is_ete(etm) ? inputs : !!inputs },
		{ TRCCNTRLDVR(0), counters },
		{ TRCCNTCTLR(0), counters },
		{ TRCCNTVR(0), counters },
		{ TRCRSCTLR(ETM4_FIRST_SELECTOR), selectors ? selectors - ETM4_FIRST_SELECTOR : 0 },
		{ TRCSSCCR(0), shots },
		{ TRCSSCSR(0), shots },
		{ TRCACVR(0), comparators },
		/* An access type of 0 matches instructions at any level. */
		{ TRCACATR(0), comparators },
		{ TRCCIDCVR(0), cids },
		{ TRCVMIDCVR(0), vmids },
		{ TRCCIDCCTLR(0), DIV_ROUND_UP(cids, 4) },
		{ TRCVMIDCCTLR(0), DIV_ROUND_UP(vmids, 4) },
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(runs); i++) {
		unsigned int size = etm4_is_wide(runs[i].reg) ? 8 : 4;

		for (unsigned int n = 0; n < runs[i].count; n++)
			csperf_write(&etm->hw, runs[i].reg + n * size, 0);
	}
	if (!(idr[3] & TRCIDR3_SYNCPR_FIXED))
		csperf_write(&etm->hw, TRCSYNCPR, SYNC_PERIOD_LOG2);

	/* These values are never asked for, so the registers will be written. */
	etm->image = (struct etm4_image) {};
	etm->serial = 0;
	etm->id = U8_MAX;
}

static int wait_idle(struct etm4 *etm, u32 *status)
{
	const u32 idle = TRCSTATR_IDLE | TRCSTATR_PMSTABLE;

	return csperf_wait(&etm->hw, TRCSTATR, idle, idle, status);
}

/* Returns 0, or an error of &csperf_ops.open. */
static noinline int claim(struct etm4 *etm)
{
	struct csperf_hw *hw = &etm->hw;
	u32 status;
	int ret;

	if (etm->claimed)
		return 0;

	unlock(hw);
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
	reset_registers(etm);
	etm->claimed = true;

	return 0;
}

static void release(struct etm4 *etm)
{
	if (!etm->claimed)
		return;

	if (!etm->skip_power_up)
		csperf_write(&etm->hw, TRCPDCR, 0);
	csperf_release(&etm->hw);
	etm->claimed = false;
}

static int etm4_open(struct csperf_hw *hw, bool as_sink)
{
	struct etm4 *etm = to_etm4(hw);
	int ret = claim(etm);

	/* No hotplug callback may be left to drop the claim. */
	if (!cpu_active(etm->cpu) && !etm->config)
		release(etm);

	return ret;
}

/* A tracer that is still running is released when it is disabled. */
static void etm4_close(struct csperf_hw *hw)
{
	if (!to_etm4(hw)->config)
		release(to_etm4(hw));
}

/*
 * A tracer comes out of reset with its OS lock set, and the bus may then answer a
 * read of the claim tags with an error. If firmware has opened the lock, the tags
 * tell. Nothing is restored before the next enable, as a CPU may well go idle
 * again first.
 */
static bool etm4_lost(struct csperf_hw *hw)
{
	struct etm4 *etm = to_etm4(hw);

	etm->claimed = etm->claimed && !(csperf_read(hw, TRCOSLSR) & TRCOSLSR_LOCKED) &&
		       !csperf_claim_lost(hw);

	return false;
}

const struct csperf_ops etm4_ops = {
	.owner = THIS_MODULE,
	.open = etm4_open,
	.close = etm4_close,
	.lost = etm4_lost,
};

static noinline void load_config(struct etm4 *etm, const struct csperf_config *config)
{
	struct etm4_image *held = &etm->image, new;
	struct csperf_hw *hw = &etm->hw;

	etm4_encode(&etm->caps, config, &new);

	/* With start/stop filters this is written on every enable anyway. */
	if (!new.vissctlr && (held->victlr != new.victlr || held->vissctlr))
		csperf_write(hw, TRCVICTLR, new.victlr | TRCVICTLR_SSSTATUS);

	csperf_update(hw, TRCCONFIGR, &held->configr, new.configr);
	csperf_update(hw, TRCTSCTLR, &held->tsctlr, new.tsctlr);
	csperf_update(hw, TRCCCCTLR, &held->ccctlr, new.ccctlr);
	csperf_update(hw, TRCVIIECTLR, &held->viiectlr, new.viiectlr);
	csperf_update(hw, TRCVISSCTLR, &held->vissctlr, new.vissctlr);

	for (unsigned int i = 0; i < ETM4_USED_COUNTERS; i++) {
		struct etm4_counter *was = &held->counters[i], *now = &new.counters[i];

		csperf_update(hw, TRCCNTCTLR(i), &was->cntctlr, now->cntctlr);
		csperf_update(hw, TRCRSCTLR(ETM4_FIRST_SELECTOR + i), &was->rsctlr, now->rsctlr);
		if (csperf_update(hw, TRCCNTRLDVR(i), &was->cntrldvr, now->cntrldvr))
			csperf_write(hw, TRCCNTVR(i), now->cntrldvr);
	}
	for (unsigned int i = 0; i < ETM4_MAX_COMPARATORS; i++)
		if (held->acvr[i] != new.acvr[i])
			csperf_write(hw, TRCACVR(i), new.acvr[i]);

	*held = new;
	etm->serial = config->serial;
}

/* The CPU's filters are open from an enable to its disable, and at no other time. */
static void set_filters(struct etm4 *etm, u32 allowed)
{
	const struct etm4_image *image = &etm->image;

	if (image->trfcr)
		write_sysreg_s(image->trfcr & allowed, SYS_TRFCR_EL1);
	/* KVM compares this with the host's, so it comes second. */
	if (image->guest_trfcr)
		kvm_tracing_set_el1_configuration(image->guest_trfcr & allowed);
	/* The filters, and any system registers of the tracer, take effect here. */
	isb();
}

static void close_filters(struct etm4 *etm)
{
	set_filters(etm, TRFCR_TS_VIRTUAL | TRFCR_CX);
}

/* Nothing that we knew of a tracer that has misbehaved can be trusted. */
static noinline int give_up(struct etm4 *etm, const char *what, u32 status)
{
	close_filters(etm);
	csperf_write(&etm->hw, TRCPRGCTLR, 0);
	release(etm);

	return csperf_fault(&etm->hw, "%s (TRCSTATR %#x)", what, status);
}

static __flatten int etm4_enable(struct csperf_hw *hw, struct csperf_config *config, u8 id)
{
	struct etm4 *etm = to_etm4(hw);
	u32 status;

	if (unlikely(!etm->claimed)) {
		int ret = claim(etm);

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
	if (config->features & CSPERF_STROBE) {
		csperf_write(hw, TRCCNTVR(0), config->counters[0]);
		csperf_write(hw, TRCCNTVR(1), config->counters[1]);
	}
	if (etm4_is_ete(etm))
		csperf_write(hw, TRCRSR, TRCRSR_TA);

	/* The sink is another device: it must have taken its start before we send. */
	dsb(st);
	set_filters(etm, U32_MAX);
	csperf_write(hw, TRCPRGCTLR, TRCPRGCTLR_EN);
	if (csperf_wait(hw, TRCSTATR, TRCSTATR_IDLE, 0, &status))
		return give_up(etm, "does not start", status);
	/* Trace is certain only for what follows a context synchronisation. */
	dsb(sy);
	isb();
	etm->config = config;

	return 0;
}

static int stop(struct etm4 *etm, struct csperf_config *config)
{
	struct csperf_hw *hw = &etm->hw;
	u32 status;

	/* Everything that has run must reach the tracer before it is turned off. */
	close_filters(etm);
	dsb(sy);
	isb();
	tsb_csync();
	csperf_write(hw, TRCPRGCTLR, 0);
	if (wait_idle(etm, &status))
		return give_up(etm, "does not go idle", status);
	/* The sink must not be flushed on the strength of a speculated answer. */
	isb();

	if (etm->image.vissctlr)
		config->started = csperf_read(hw, TRCVICTLR) & TRCVICTLR_SSSTATUS;
	/* Or each time slice, however short, would begin with a window. */
	if (config->features & CSPERF_STROBE) {
		config->counters[0] = csperf_read(hw, TRCCNTVR(0));
		config->counters[1] = csperf_read(hw, TRCCNTVR(1));
	}

	return 0;
}

static __flatten int etm4_disable(struct csperf_hw *hw)
{
	struct etm4 *etm = to_etm4(hw);
	int ret = etm->failed ? -EIO : 0;

	if (etm->config && etm->claimed && !etm->paused)
		ret = stop(etm, etm->config);
	etm->config = NULL;
	etm->paused = false;
	etm->failed = false;

	/* Tasks run on for a little after the CPU's last hotplug callback. */
	if (unlikely(!cpu_active(etm->cpu)))
		release(etm);

	return ret;
}

/* Turns a running tracer off and keeps its configuration. The core is not told. */
void etm4_pause(struct etm4 *etm)
{
	if (!etm->claimed || etm->paused)
		return;
	etm->paused = true;
	etm->failed |= !!stop(etm, etm->config);
}

/* Undoes that, unless the core has disabled the tracer meanwhile. */
void etm4_resume(struct etm4 *etm)
{
	if (!etm->paused || etm->failed)
		return;
	etm->paused = false;
	etm->failed = etm4_enable(&etm->hw, etm->config, etm->id);
}

static void etm4_describe(struct csperf_hw *hw, const struct csperf_config *config,
			  struct csperf_tracer_regs *regs)
{
	const struct etm4 *etm = to_etm4(hw);
	struct etm4_image image;

	etm4_encode(&etm->caps, config, &image);
	*regs = (struct csperf_tracer_regs) {
		.configr = image.configr,
		.idr0 = etm->caps.idr[0],
		.idr1 = etm->caps.idr[1],
		.idr2 = etm->caps.idr[2],
		.idr8 = etm->idr8[0],
		.authstatus = etm->authstatus,
		.devarch = etm->devarch,
		.ts_source = etm->caps.has_trfcr ? 1 : -1,
	};
}

const struct csperf_source_ops etm4_source_ops = {
	.enable = etm4_enable,
	.disable = etm4_disable,
	.describe = etm4_describe,
};
