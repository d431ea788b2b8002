/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which CPU a trace ID stands for, as HW_ID records say over time.
 *
 * A "ring" is one of perf's buffers, named by its CPU or, in per-thread mode,
 * by its thread. Records of one ring are always in order.
 */
#ifndef CSTRACE_IDMAP_H
#define CSTRACE_IDMAP_H

#include "table.h"

#define SINK_UNKNOWN	0xffffffffU

struct source {
	s32 cpu;
	u32 sink;
	u8 id;
};

struct idmap {
	struct table by_ring_cpu, by_ring_id, by_sink_id;
	struct table first_by_ring_cpu, first_by_ring_id, first_by_sink_id;
	bool repeats;		/* the drivers announce a CPU again when a thread comes back */
};

bool source_from_hw_id(struct source *source, u64 hw_id, s32 cpu);
void idmap_preview(struct idmap *map, s32 ring, const struct source *source);
void idmap_rewind(struct idmap *map);
void idmap_announce(struct idmap *map, s32 ring, const struct source *source);
const struct source *idmap_find(const struct idmap *map, s32 ring, s32 cpu, u8 id);
u32 idmap_sink(const struct idmap *map, s32 ring, s32 cpu);
void idmap_free(struct idmap *map);

#endif
