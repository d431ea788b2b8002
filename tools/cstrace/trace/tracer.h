/* SPDX-License-Identifier: GPL-2.0-only */
/* The registers of an ETMv4 or an ETE, as far as they shape its trace. */
#ifndef CSTRACE_TRACER_H
#define CSTRACE_TRACER_H

#include "util.h"

#define CONFIGR_DATA_OR_COND	0x00030706
#define CONFIGR_CONTEXT_ID	BIT(6)
#define CONFIGR_VMID		BIT(7)
#define CONFIGR_CYCLES		BIT(4)
#define CONFIGR_TIMESTAMPS	BIT(11)
#define CONFIGR_RETURN_STACK	BIT(12)
#define CONFIGR_VMID_IS_PID	BIT(15)
#define IDR0_Q_ELEMENTS		(BIT(15) | BIT(16))
#define IDR0_COMMOPT		BIT(29)	/* cycle counts commit nothing */
#define IDR0_COMMTRANS		BIT(30)	/* the start of a transaction is never speculative */
#define IDR2_WFX_IS_BRANCH	BIT(31)

struct tracer {
	u32 configr, idr0, idr1, idr2, devarch;
	u32 idr8;		/* the most elements that it leaves unresolved */
	s32 ts_source;		/* 1 if its timestamps are the virtual counter's; -1 if unknown */
};

static inline bool tracer_is_ete(const struct tracer *tracer)
{
	return (tracer->devarch & 0xffff) == 0x5a13;
}

#endif
