/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_PACE_H
#define _CSPERF_PACE_H

#include <linux/time64.h>
#include <linux/types.h>

#define CSPERF_PACE_MIN_NS	(100 * NSEC_PER_USEC)
#define CSPERF_PACE_MAX_NS	(4 * NSEC_PER_MSEC)

/**
 * struct csperf_pace - how often a sink is looked at
 * @interval: nanoseconds between looks, going by the fill rate
 * @when: the time of the last look
 * @total: how many bytes the sink had taken in by then
 */
struct csperf_pace {
	u64 interval;
	u64 when;
	u64 total;
};

void csperf_pace_init(struct csperf_pace *pace, u64 now, u64 total);
void csperf_pace_observe(struct csperf_pace *pace, u64 now, u64 total, size_t capacity);
u64 csperf_pace_interval(const struct csperf_pace *pace, size_t capacity);
size_t csperf_pace_threshold(size_t capacity);

#endif /* _CSPERF_PACE_H */
