/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_ETM4_IMAGE_H
#define _CSPERF_ETM4_IMAGE_H

#include <linux/csperf.h>

#include "regs.h"

/**
 * struct etm4_caps - what a tracer is; it never changes
 * @idr: TRCIDR0 to TRCIDR5
 * @kernel_el: the exception level that the kernel runs at, 1 or 2
 * @has_trfcr: the CPU has a filter of its own in front of the tracer
 * @filters_guests: and KVM's guests run under another such filter, which we can set
 * @may_trace_guests: KVM may run guests here, and does not tell us when
 */
struct etm4_caps {
	u32 idr[6];
	unsigned int kernel_el;
	bool has_trfcr;
	bool filters_guests;
	bool may_trace_guests;
};

/* Two for strobing, and one for timestamps. Each has a resource selector. */
#define ETM4_USED_COUNTERS	3

/*
 * The registers that depend on the configuration. Those that the tracer lacks
 * are always zero. TRCVICTLR is here without the start/stop state.
 */
struct etm4_image {
	u32 configr;
	u32 tsctlr;
	u32 ccctlr;
	u32 victlr;
	u32 viiectlr;
	u32 vissctlr;
	u32 trfcr;
	u32 guest_trfcr;
	struct etm4_counter {
		u32 cntrldvr;
		u32 cntctlr;
		u32 rsctlr;
	} counters[ETM4_USED_COUNTERS];
	u64 acvr[ETM4_MAX_COMPARATORS];
};

unsigned int etm4_nr_comparators(const struct etm4_caps *caps);
unsigned int etm4_nr_selectors(const struct etm4_caps *caps);
u32 etm4_features(const struct etm4_caps *caps);
void etm4_encode(const struct etm4_caps *caps, const struct csperf_config *config,
		 struct etm4_image *image);

#endif /* _CSPERF_ETM4_IMAGE_H */
