/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * ETMv4 and ETE registers, named as in the architecture.
 */
#ifndef _CSPERF_ETM4_REGS_H
#define _CSPERF_ETM4_REGS_H

#include <linux/bits.h>

#define TRCPRGCTLR		0x004
#define TRCPRGCTLR_EN		BIT(0)
#define TRCSTATR		0x00c
#define TRCSTATR_IDLE		BIT(0)
#define TRCSTATR_PMSTABLE	BIT(1)

#define TRCCONFIGR		0x010
#define TRCCONFIGR_RES1		BIT(0)
#define TRCCONFIGR_BB		BIT(3)
#define TRCCONFIGR_CCI		BIT(4)
#define TRCCONFIGR_CID		BIT(6)
#define TRCCONFIGR_VMID		BIT(7)
#define TRCCONFIGR_TS		BIT(11)
#define TRCCONFIGR_RS		BIT(12)
#define TRCCONFIGR_VMIDOPT	BIT(15)

#define TRCAUXCTLR		0x018
#define TRCEVENTCTL0R		0x020
#define TRCEVENTCTL1R		0x024
#define TRCRSR			0x028
#define TRCRSR_TA		BIT(12)
#define TRCSTALLCTLR		0x02c
#define TRCTSCTLR		0x030
#define TRCSYNCPR		0x034
#define TRCCCCTLR		0x038
#define TRCBBCTLR		0x03c
#define TRCTRACEIDR		0x040

#define TRCVICTLR		0x080
#define TRCVICTLR_SSSTATUS	BIT(9)
#define TRCVICTLR_EXLEVEL_S	GENMASK(19, 16)
#define TRCVICTLR_EXLEVEL_NS	GENMASK(22, 20)
#define TRCVIIECTLR		0x084
#define TRCVIIECTLR_INCLUDE(n)	BIT(n)
#define TRCVIIECTLR_EXCLUDE(n)	BIT(16 + (n))
#define TRCVISSCTLR		0x088
#define TRCVISSCTLR_START(n)	BIT(n)
#define TRCVISSCTLR_STOP(n)	BIT(16 + (n))
#define TRCVIPCSSCTLR		0x08c

#define TRCSEQEVR(n)		(0x100 + 4 * (n))
#define TRCSEQRSTEVR		0x118
#define TRCSEQSTR		0x11c
#define TRCEXTINSELR(n)		(0x120 + 4 * (n))
#define TRCCNTRLDVR(n)		(0x140 + 4 * (n))
#define TRCCNTCTLR(n)		(0x150 + 4 * (n))
#define TRCCNTCTLR_RLDEVENT	GENMASK(15, 8)
#define TRCCNTCTLR_RLDSELF	BIT(16)
#define TRCCNTVR(n)		(0x160 + 4 * (n))

#define TRCIDR8			0x180
#define TRCIDR(n)		(0x1e0 + 4 * (n))	/* 0 to 7 */
#define TRCIDR0_TRCBB		BIT(5)
#define TRCIDR0_TRCCCI		BIT(7)
#define TRCIDR0_RETSTACK	BIT(9)
#define TRCIDR0_TSSIZE		GENMASK(28, 24)
#define TRCIDR1_ARCH_MINOR	GENMASK(7, 4)
#define TRCIDR1_ARCH_MAJOR	GENMASK(11, 8)
#define TRCIDR2_CIDSIZE		GENMASK(9, 5)
#define TRCIDR2_VMIDSIZE	GENMASK(14, 10)
#define TRCIDR2_VMIDOPT		GENMASK(30, 29)
#define TRCIDR2_VMIDOPT_FIXED	BIT(30)
#define TRCIDR3_CCITMIN		GENMASK(11, 0)
#define TRCIDR3_EXLEVEL_S	GENMASK(19, 16)
#define TRCIDR3_EXLEVEL_NS	GENMASK(22, 20)
#define TRCIDR3_SYNCPR_FIXED	BIT(25)
#define TRCIDR3_STALLCTL	BIT(26)
#define TRCIDR4_NUMACPAIRS	GENMASK(3, 0)
#define TRCIDR4_NUMPC		GENMASK(15, 12)
#define TRCIDR4_NUMRSPAIR	GENMASK(19, 16)
#define TRCIDR4_NUMSSCC		GENMASK(23, 20)
#define TRCIDR4_NUMCIDC		GENMASK(27, 24)
#define TRCIDR4_NUMVMIDC	GENMASK(31, 28)
#define TRCIDR5_NUMEXTINSEL	GENMASK(11, 9)
#define TRCIDR5_NUMSEQSTATE	GENMASK(27, 25)
#define TRCIDR5_NUMCNTR		GENMASK(30, 28)

#define TRCRSCTLR(n)		(0x200 + 4 * (n))
#define TRCRSCTLR_COUNTER_ZERO(n)	(2 << 16 | BIT(n))
#define TRCSSCCR(n)		(0x280 + 4 * (n))
#define TRCSSCSR(n)		(0x2a0 + 4 * (n))

#define TRCOSLAR		0x300
#define TRCOSLSR		0x304
#define TRCOSLSR_LOCKED		BIT(1)
#define TRCOSLSR_OWN_LOCK	BIT(3)
#define TRCPDCR			0x310
#define TRCPDCR_PU		BIT(3)

#define TRCACVR(n)		(0x400 + 8 * (n))
#define TRCACATR(n)		(0x480 + 8 * (n))
#define TRCCIDCVR(n)		(0x600 + 8 * (n))
#define TRCVMIDCVR(n)		(0x640 + 8 * (n))
#define TRCCIDCCTLR(n)		(0x680 + 4 * (n))
#define TRCVMIDCCTLR(n)		(0x688 + 4 * (n))

#define TRCDEVARCH_ETM4		0x47704a13
#define TRCDEVARCH_ETE		0x47705a13
#define TRCDEVARCH_MASK		0xfff0ffff
#define TRCDEVTYPE_PE_TRACE	0x13

/* Resource selectors, as events. 0 and 1 are fixed. */
#define ETM4_EVENT_ALWAYS	1
#define ETM4_FIRST_SELECTOR	2
#define ETM4_EVENT_BOTH(n)	(BIT(7) | (n) / 2)	/* selectors n and n + 1 */

#define ETM4_MAX_COMPARATORS	16

/* The CPU's own filter. Kernels name these fields differently. */
#define DFR0_TRACEVER		GENMASK_ULL(7, 4)
#define DFR0_TRACEFILT		GENMASK_ULL(43, 40)
#define TRFCR_E0TRE		BIT(0)
#define TRFCR_EXTRE		BIT(1)
#define TRFCR_CX		BIT(3)
#define TRFCR_TS_VIRTUAL	BIT(5)

#endif /* _CSPERF_ETM4_REGS_H */
