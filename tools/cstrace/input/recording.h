/* SPDX-License-Identifier: GPL-2.0-only */
/* What the records tell of the trace: all of it for a file, and so far for a stream. */
#ifndef CSTRACE_RECORDING_H
#define CSTRACE_RECORDING_H

#include "input/live.h"
#include "input/snapshots.h"
#include "input/verdict.h"
#include "perfdata/idmap.h"
#include "perfdata/rounds.h"
#include "perfdata/sinkname.h"
#include "program/tasks.h"
#include "trace/tracer.h"

/* From the counter's ticks to the nanoseconds of perf's records. */
struct time_conv {
	u64 shift, mult, zero;
	u64 cycles, mask;	/* if the counter @is_short */
	bool is_short, valid;
};

struct recording {
	struct perf_file file;
	struct live *live;	/* if it is being made, or just was */
	struct folder *folder;	/* if it is a debugger's snapshot, with no file */
	struct images images;
	struct tasks tasks;
	struct idmap ids;
	struct table tracers;	/* by CPU */
	struct source *assumed;	/* the IDs that hold if there is no HW_ID */
	size_t nr_assumed;
	struct rounds rounds;	/* the reader of a stream */
	struct copies copies;
	struct snapshots snapshots;
	u64 aux_bytes;
	struct time_conv time_conv;
	bool is_open;
	bool has_timestamps;
	bool per_thread;
	bool cpu_wide;		/* trace goes on across task switches */
	bool snapshot;
	u32 pmu_type;
	struct verdict verdict;	/* once it has been decoded */
};

int recording_open(struct recording *rec, const char *name, const char *symfs,
		   const char *buildid_dir);
int recording_open_live(struct recording *rec, const char *name, const char *symfs,
			const char *buildid_dir, struct live *live);
void recording_judge(struct recording *rec);
void recording_close(struct recording *rec);
void recording_sink_name(const struct recording *rec, u32 sink, char name[SINK_NAME_MAX]);
int recording_learn(struct recording *rec, const struct record *record);
void recording_assume_ids(struct recording *rec);

static inline s32 recording_ring(const struct recording *rec, s32 cpu, s32 tid)
{
	return rec->per_thread ? tid : cpu;
}

#endif
