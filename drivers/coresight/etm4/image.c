// SPDX-License-Identifier: GPL-2.0-only
/*
 * From ID registers to features, and from a configuration to register values.
 * Nothing here touches the hardware.
 */
#include <linux/bitfield.h>
#include <linux/minmax.h>
#include <linux/sort.h>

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

/* A counter is of use only with a selector, to tell that it has reached zero. */
static unsigned int nr_counters(const struct etm4_caps *caps)
{
	return min_t(unsigned int, FIELD_GET(TRCIDR5_NUMCNTR, caps->idr[5]),
		     max(etm4_nr_selectors(caps), ETM4_FIRST_SELECTOR) - ETM4_FIRST_SELECTOR);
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
	if ((idr[0] & TRCIDR0_TSSIZE) && nr_counters(caps))
		features |= CSPERF_TS_INTERVAL;
	if (nr_counters(caps) >= 2)
		features |= CSPERF_STROBE;
	if (nr_counters(caps) >= 3)
		features |= CSPERF_STROBE_INTERVAL;
	if (caps->filters_guests)
		features |= CSPERF_EXCLUDE_HOST;
	if (caps->filters_guests || !caps->may_trace_guests)
		features |= CSPERF_EXCLUDE_GUEST;
	if (FIELD_GET(TRCIDR2_CIDSIZE, idr[2]) == PID_BYTES)
		features |= CSPERF_CONTEXTID1;
	if (caps->kernel_el == 2 && (idr[2] & TRCIDR2_VMIDOPT) &&
	    FIELD_GET(TRCIDR2_VMIDSIZE, idr[2]) >= PID_BYTES)
		features |= CSPERF_CONTEXTID2;

	return features;
}

static u32 encode_configr(const struct etm4_caps *caps, u32 features)
{
	u32 configr = TRCCONFIGR_RES1;

	if (caps->idr[2] & TRCIDR2_VMIDOPT_FIXED)
		configr |= TRCCONFIGR_VMIDOPT;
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
	/* A guest's kernel runs at EL1. */
	if ((features & CSPERF_KERNEL) && caps->filters_guests &&
	    !(features & CSPERF_EXCLUDE_GUEST))
		normal &= ~BIT(1);

	return FIELD_PREP(TRCVICTLR_EXLEVEL_S, secure) | FIELD_PREP(TRCVICTLR_EXLEVEL_NS, normal);
}

/*
 * TRCVICTLR alone would let out the address at which an excluded level is
 * entered. TRFCR hides that level from the tracer.
 */
static void encode_trfcr(const struct etm4_caps *caps, u32 features, struct etm4_image *image)
{
	u32 levels = (features & CSPERF_USER ? TRFCR_E0TRE : 0) |
		     (features & CSPERF_KERNEL ? TRFCR_EXTRE : 0);

	if (caps->has_trfcr)
		image->trfcr = TRFCR_TS_VIRTUAL | (features & CSPERF_EXCLUDE_HOST ? 0 : levels) |
			       (features & CSPERF_CONTEXTID2 ? TRFCR_CX : 0);
	if (caps->filters_guests)
		image->guest_trfcr = TRFCR_TS_VIRTUAL |
				     (features & CSPERF_EXCLUDE_GUEST ? 0 : levels);
}

/* Returns the event that counter @n is at zero. */
static u32 encode_counter(struct etm4_image *image, unsigned int n, u32 reload, u32 control)
{
	image->counters[n] = (struct etm4_counter) { reload, control, TRCRSCTLR_COUNTER_ZERO(n) };

	return ETM4_FIRST_SELECTOR + n;
}

/*
 * To strobe, counter 0 goes round once a window and counter 1 counts those laps.
 * The tracer is on for the lap that counter 1 spends at zero.
 */
static void encode_counters(const struct etm4_caps *caps, const struct csperf_config *config,
			    struct etm4_image *image)
{
	const u32 every_cycle = TRCCNTCTLR_RLDSELF | ETM4_EVENT_ALWAYS;
	u32 view = ETM4_EVENT_ALWAYS, lap, window_ends = 0;
	unsigned int used = 0;

	if (config->features & CSPERF_STROBE) {
		lap = encode_counter(image, used++, config->strobe_window - 1, every_cycle);
		window_ends = ETM4_EVENT_BOTH(lap);
		view = encode_counter(image, used++, config->strobe_period - 1,
				      lap | FIELD_PREP(TRCCNTCTLR_RLDEVENT, window_ends));
	}
	image->victlr |= view;

	if (config->ts_period && used < nr_counters(caps))
		image->tsctlr = encode_counter(image, used, config->ts_period, every_cycle);
	else if (config->ts_period)
		image->tsctlr = window_ends;
}

static int compare_addresses(const void *a, const void *b)
{
	const struct csperf_filter *left = a, *right = b;

	return (left->first > right->first) - (left->first < right->first);
}

/*
 * A range needs an aligned pair of comparators, so ranges take the first. Those
 * that start and stop the trace must be in ascending order of address, or the
 * tracer may act on them in the wrong order.
 */
static void encode_filters(const struct etm4_caps *caps, const struct csperf_config *config,
			   struct etm4_image *image)
{
	unsigned int used = 0, nr_points = 0, limit = etm4_nr_comparators(caps);
	struct csperf_filter points[CSPERF_MAX_FILTERS];

	for (unsigned int i = 0; i < config->nr_filters; i++) {
		const struct csperf_filter *filter = &config->filters[i];

		if (filter->kind == CSPERF_FILTER_START || filter->kind == CSPERF_FILTER_STOP) {
			points[nr_points++] = *filter;
		} else if (used < limit) {
			image->viiectlr |= filter->kind == CSPERF_FILTER_RANGE ?
					   TRCVIIECTLR_INCLUDE(used / 2) :
					   TRCVIIECTLR_EXCLUDE(used / 2);
			image->acvr[used++] = filter->first;
			image->acvr[used++] = filter->last;
		}
	}

	sort(points, nr_points, sizeof(*points), compare_addresses, NULL);
	for (unsigned int i = 0; i < nr_points && used < limit; i++, used++) {
		image->acvr[used] = points[i].first;
		image->vissctlr |= points[i].kind == CSPERF_FILTER_START ?
				   TRCVISSCTLR_START(used) : TRCVISSCTLR_STOP(used);
	}
}

void etm4_encode(const struct etm4_caps *caps, const struct csperf_config *config,
		 struct etm4_image *image)
{
	*image = (struct etm4_image) {
		.configr = encode_configr(caps, config->features),
		.victlr = encode_victlr(caps, config->features),
	};

	if (config->features & CSPERF_CYCLES)
		image->ccctlr = config->cc_threshold ?:
				max_t(u32, DEFAULT_CC_THRESHOLD,
				      FIELD_GET(TRCIDR3_CCITMIN, caps->idr[3]));

	encode_trfcr(caps, config->features, image);
	encode_counters(caps, config, image);
	encode_filters(caps, config, image);
}
