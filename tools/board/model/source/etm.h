/* SPDX-License-Identifier: GPL-2.0-only */
/* The ETMv4 of a Cortex-A53, A55, A57 or A72 or a Neoverse V1, and the ETE of an N2 or V2. */
#ifndef CSMODEL_ETM_H
#define CSMODEL_ETM_H

#include "cpu/flow.h"
#include "device.h"

#define TRCPRGCTLR	0x004
#define TRCSTATR	0x00c
#define TRCCONFIGR	0x010
#define TRCAUXCTLR	0x018
#define TRCEVENTCTL0R	0x020
#define TRCEVENTCTL1R	0x024
#define TRCRSR		0x028
#define TRCSTALLCTLR	0x02c
#define TRCTSCTLR	0x030
#define TRCSYNCPR	0x034
#define TRCCCCTLR	0x038
#define TRCBBCTLR	0x03c
#define TRCTRACEIDR	0x040
#define TRCVICTLR	0x080
#define TRCVIIECTLR	0x084
#define TRCVISSCTLR	0x088
#define TRCSEQEVR(n)	(0x100 + 4 * (n))
#define TRCSEQRSTEVR	0x118
#define TRCEXTINSELR(n)	(0x120 + 4 * (n))
#define TRCCNTRLDVR(n)	(0x140 + 4 * (n))
#define TRCCNTCTLR(n)	(0x150 + 4 * (n))
#define TRCCNTVR(n)	(0x160 + 4 * (n))
#define TRCIDR8		0x180
#define TRCIDR(n)	(0x1e0 + 4 * (n))
#define TRCRSCTLR(n)	(0x200 + 4 * (n))
#define TRCSSCCR0	0x280
#define TRCSSCSR0	0x2a0
#define TRCOSLAR	0x300
#define TRCOSLSR	0x304
#define TRCPDCR		0x310
#define TRCPDSR		0x314
#define TRCACVR(n)	(0x400 + 8 * (n))
#define TRCACATR(n)	(0x480 + 8 * (n))
#define TRCCIDCVR0	0x600
#define TRCVMIDCVR0	0x640
#define TRCCIDCCTLR0	0x680
#define TRCVMIDCCTLR0	0x688

#define STATR_IDLE		BIT(0)
#define STATR_PMSTABLE		BIT(1)
#define CONFIGR_RES1		BIT(0)
#define CONFIGR_BROADCAST	BIT(3)
#define CONFIGR_CYCLES		BIT(4)
#define CONFIGR_CONTEXT_ID	BIT(6)
#define CONFIGR_VMID		BIT(7)
#define CONFIGR_TIMESTAMPS	BIT(11)
#define CONFIGR_RETURN_STACK	BIT(12)
#define CONFIGR_VMID_FROM_EL2	BIT(15)
#define VICTLR_STARTED		BIT(9)
#define PDCR_POWER_UP		BIT(3)
#define PDSR_POWERED		BIT(0)
#define PDSR_STATE_LOST		BIT(1)
#define PDSR_OS_LOCKED		BIT(5)

struct etm {
	struct device dev;
	uint8_t id;
	bool os_locked, state_lost;
	bool locked_by_reset;	/* nobody has written the OS lock since */
	unsigned int polls;	/* of TRCSTATR, until it has stopped */
	bool stuck;		/* the never-idle fault has struck */
	bool generating;	/* enabled, and allowed to trace */
	bool into_trbe;		/* which was on when the tracer was enabled */
	uint64_t programmed_at, switched_at;	/* in the steps of its CPU */
	bool written[FRAME_SIZE / 4];	/* since power came on */
	struct flow flow;
	struct trace trace;
};

static inline struct etm *to_etm(struct device *dev)
{
	return (struct etm *)dev;
}

static inline unsigned int etm_counters(const struct device *dev)
{
	return bits(reg_get(dev, TRCIDR(5)), 30, 28);
}

static inline bool etm_is_ete(const struct device *dev)
{
	return dev->config.kind == DEV_ETM && dev->config.core >= CORE_N2;
}

/* The caller holds the machine's lock and is the thread of the tracer's CPU. */
void etm_idle(struct etm *etm);
void etm_flush(struct etm *etm);
bool etm_holds_trace(const struct etm *etm);
void etm_set_os_lock(struct etm *etm, bool locked);
bool etm_stays_powered(const struct etm *etm);
void etm_power_down(struct etm *etm);

/* etm_sysreg.c */
bool etm_sysreg(struct device *dev, struct pe *pe, unsigned int reg, bool write, uint64_t *value);
void etm_barrier(struct device *dev, struct pe *pe, enum barrier barrier);

/* etm_config.c: reads the programming, and objects to what is wrong in it. */
void etm_read_config(struct etm *etm, struct trace_config *config);

#endif
