// SPDX-License-Identifier: GPL-2.0-only
/*
 * When to drain a sink, which has no interrupt to tell us.
 *
 * A look at the fill level is cheap and a drain is not. We aim to look each
 * time an eighth of the capacity has come in, which leaves room for a late
 * timer or a burst.
 */
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/sizes.h>

#include "pace.h"

/* A quiet program may turn busy at any time: be ready for 250 MB/s from each source. */
#define BURST_NS_PER_BYTE	4

/* Nothing is known about a new recording, so begin with the shortest interval. */
void csperf_pace_init(struct csperf_pace *pace, u64 now, u64 total)
{
	*pace = (struct csperf_pace) {
		.sources = 1, .interval = CSPERF_PACE_MIN_NS, .when = now, .total = total
	};
}

/* The caps keep a drain as short for a large buffer as for a small one. */
void csperf_pace_window(struct csperf_pace *pace, size_t capacity, unsigned int sources,
			bool copied)
{
	WRITE_ONCE(pace->capacity, copied ? min_t(size_t, capacity, SZ_256K) : capacity);
	WRITE_ONCE(pace->sources, sources);
	pace->threshold = min_t(size_t, capacity / 8, copied ? SZ_32K : SZ_128K);
}

/* Learns that the sink has taken in @total bytes by @now. */
void csperf_pace_observe(struct csperf_pace *pace, u64 now, u64 total)
{
	u64 elapsed = min_t(u64, now - pace->when, NSEC_PER_SEC);
	u64 interval = 2 * pace->interval;

	if (total > pace->total)
		interval = min(interval, div64_u64(elapsed * pace->threshold, total - pace->total));

	WRITE_ONCE(pace->interval, clamp_t(u64, interval, CSPERF_PACE_MIN_NS, CSPERF_PACE_MAX_NS));
	pace->when = now;
	pace->total = total;
}

/* Nanoseconds until the next look. Needs no lock. */
u64 csperf_pace_interval(const struct csperf_pace *pace)
{
	u64 burst = (u64)READ_ONCE(pace->capacity) * BURST_NS_PER_BYTE / READ_ONCE(pace->sources);

	return clamp_t(u64, burst, CSPERF_PACE_MIN_NS, READ_ONCE(pace->interval));
}
