// SPDX-License-Identifier: GPL-2.0-only
/*
 * From ID registers to features, and from a configuration to register values.
 * Nothing here touches the hardware.
 */
#include <linux/bitfield.h>

#include "image.h"

#define DEFAULT_CC_THRESHOLD	256
#define PID_BYTES		4

unsigned int etm4_nr_comparators(const struct etm4_caps *caps)
{
	return min_t(unsigned int, 2 * FIELD_GET(TRCIDR4_NUMACPAIRS, caps->idr[4]),
		     ETM4_MAX_COMPARATORS);
}

/* The two fixed selectors are included. From ETMv4.3, a count of 0 means none at all. */
unsigned int etm4_nr_selectors(const struct etm4_caps *caps)
{
	unsigned int pairs = FIELD_GET(TRCIDR4_NUMRSPAIR, caps->idr[4]);

	if (!pairs && FIELD_GET(TRCIDR1_ARCH_MINOR, caps->idr[1]) >= 3)
		return 0;

	return 2 * (pairs + 1);
}

u32 etm4_features(const struct etm4_caps *caps)
{
	u32 features = CSPERF_USER | CSPERF_KERNEL;
	const u32 *idr = caps->idr;

	if (idr[0] & TRCIDR0_TRCBB)
		features |= CSPERF_BROADCAST;
	if (idr[0] & TRCIDR0_TRCCCI)
		features |= CSPERF_CYCLES;
	if (idr[0] & TRCIDR0_RETSTACK)
		features |= CSPERF_RETSTACK;
	if (idr[0] & TRCIDR0_TSSIZE)
		features |= CSPERF_TIMESTAMP;
	if ((idr[0] & TRCIDR0_TSSIZE) && (idr[5] & TRCIDR5_NUMCNTR) &&
	    etm4_nr_selectors(caps) > ETM4_FIRST_SELECTOR)
		features |= CSPERF_TS_INTERVAL;
	if (FIELD_GET(TRCIDR2_CIDSIZE, idr[2]) == PID_BYTES)
		features |= CSPERF_CONTEXTID1;
	if (caps->kernel_el == 2 && (idr[2] & TRCIDR2_VMIDOPT) &&
	    FIELD_GET(TRCIDR2_VMIDSIZE, idr[2]) >= PID_BYTES)
		features |= CSPERF_CONTEXTID2;

	return features;
}

static u32 encode_configr(u32 features)
{
	u32 configr = TRCCONFIGR_RES1;

	if (features & CSPERF_BROADCAST)
		configr |= TRCCONFIGR_BB;
	if (features & CSPERF_CYCLES)
		configr |= TRCCONFIGR_CCI;
	if (features & CSPERF_CONTEXTID1)
		configr |= TRCCONFIGR_CID;
	if (features & CSPERF_CONTEXTID2)
		configr |= TRCCONFIGR_VMID | TRCCONFIGR_VMIDOPT;
	if (features & CSPERF_TIMESTAMP)
		configr |= TRCCONFIGR_TS;
	if (features & CSPERF_RETSTACK)
		configr |= TRCCONFIGR_RS;

	return configr;
}

/* A set bit excludes an exception level. Every level that is not asked for is excluded. */
static u32 encode_victlr(const struct etm4_caps *caps, u32 features)
{
	u32 secure = FIELD_GET(TRCIDR3_EXLEVEL_S, caps->idr[3]);
	u32 normal = FIELD_GET(TRCIDR3_EXLEVEL_NS, caps->idr[3]);

	if (features & CSPERF_USER)
		normal &= ~BIT(0);
	if (features & CSPERF_KERNEL)
		normal &= ~BIT(caps->kernel_el);

	return ETM4_EVENT_ALWAYS | FIELD_PREP(TRCVICTLR_EXLEVEL_S, secure) |
	       FIELD_PREP(TRCVICTLR_EXLEVEL_NS, normal);
}

/* A range needs an aligned pair of comparators, so ranges go up and the rest go down. */
static void encode_filters(const struct etm4_caps *caps, const struct csperf_config *config,
			   struct etm4_image *image)
{
	unsigned int low = 0, high = etm4_nr_comparators(caps);

	for (unsigned int i = 0; i < config->nr_filters; i++) {
		const struct csperf_filter *filter = &config->filters[i];

		if (filter->kind == CSPERF_FILTER_RANGE && high - low >= 2) {
			image->viiectlr |= BIT(low / 2);
			image->acvr[low++] = filter->first;
			image->acvr[low++] = filter->last;
		} else if (filter->kind != CSPERF_FILTER_RANGE && high > low) {
			image->acvr[--high] = filter->first;
			image->vissctlr |= filter->kind == CSPERF_FILTER_START ?
					   TRCVISSCTLR_START(high) : TRCVISSCTLR_STOP(high);
		}
	}
}

void etm4_encode(const struct etm4_caps *caps, const struct csperf_config *config,
		 struct etm4_image *image)
{
	*image = (struct etm4_image) {
		.configr = encode_configr(config->features),
		.victlr = encode_victlr(caps, config->features),
	};

	if (config->features & CSPERF_CYCLES)
		image->ccctlr = config->cc_threshold ?:
				max_t(u32, DEFAULT_CC_THRESHOLD,
				      FIELD_GET(TRCIDR3_CCITMIN, caps->idr[3]));

	/* Counter 0 counts cycles down for ever, and each zero asks for a timestamp. */
	if (config->ts_period && (etm4_features(caps) & CSPERF_TS_INTERVAL)) {
		image->cntrldvr = config->ts_period;
		image->cntctlr = TRCCNTCTLR_RLDSELF | ETM4_EVENT_ALWAYS;
		image->rsctlr = TRCRSCTLR_COUNTER_ZERO(0);
		image->tsctlr = ETM4_FIRST_SELECTOR;
	}

	encode_filters(caps, config, image);
}
