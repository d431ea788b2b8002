/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_PACE_H
#define _CSPERF_PACE_H

#include <linux/time64.h>
#include <linux/types.h>

#define CSPERF_PACE_MIN_NS	(100 * NSEC_PER_USEC)
#define CSPERF_PACE_MAX_NS	(4 * NSEC_PER_MSEC)

/**
 * struct csperf_pace - how often a sink is looked at
 * @capacity: how many bytes its window can take without loss, or a long copy
 * @threshold: the fill from which a drain is due
 * @sources: how many write into the window
 * @interval: nanoseconds between looks, going by the fill rate
 * @when: the time of the last look
 * @total: how many bytes the sink had taken in by then
 */
struct csperf_pace {
	size_t capacity;
	size_t threshold;
	unsigned int sources;
	u64 interval;
	u64 when;
	u64 total;
};

void csperf_pace_init(struct csperf_pace *pace, u64 now, u64 total);
void csperf_pace_window(struct csperf_pace *pace, size_t capacity, unsigned int sources,
			bool copied);
void csperf_pace_observe(struct csperf_pace *pace, u64 now, u64 total);
u64 csperf_pace_interval(const struct csperf_pace *pace);

#endif /* _CSPERF_PACE_H */
