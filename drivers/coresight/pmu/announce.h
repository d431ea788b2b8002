/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * When to send a HW_ID record, which tells a decoder what CPU a trace ID means.
 *
 * IDs are unique only within a sink, so a CPU announces itself once for each
 * stay of the buffer on a sink, before its first trace there.
 */
#ifndef _CSPERF_ANNOUNCE_H
#define _CSPERF_ANNOUNCE_H

#include <linux/bitfield.h>
#include <linux/cpumask.h>

#define CSPERF_HW_ID_TRACE_ID	GENMASK_ULL(7, 0)
#define CSPERF_HW_ID_SINK_ID	GENMASK_ULL(39, 8)
#define CSPERF_HW_ID_MINOR	GENMASK_ULL(59, 56)

/* Starts all zero; no sink has ID 0. */
struct csperf_announcer {
	u32 sink_id;
	struct cpumask announced;
};

/* Notes that @cpu starts on a sink. Returns whether it has to announce itself. */
static inline bool csperf_announce_due(struct csperf_announcer *announcer, int cpu, u32 sink_id)
{
	if (announcer->sink_id != sink_id) {
		announcer->sink_id = sink_id;
		cpumask_clear(&announcer->announced);
	}

	return !cpumask_test_cpu(cpu, &announcer->announced);
}

static inline void csperf_announce_done(struct csperf_announcer *announcer, int cpu)
{
	__cpumask_set_cpu(cpu, &announcer->announced);
}

/* The record's payload, in version 0.1. */
static inline u64 csperf_hw_id(u8 trace_id, u32 sink_id)
{
	return FIELD_PREP(CSPERF_HW_ID_TRACE_ID, trace_id) |
	       FIELD_PREP(CSPERF_HW_ID_SINK_ID, sink_id) | FIELD_PREP(CSPERF_HW_ID_MINOR, 1);
}

#endif /* _CSPERF_ANNOUNCE_H */
