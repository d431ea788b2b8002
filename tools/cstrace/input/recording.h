/* SPDX-License-Identifier: GPL-2.0-only */
/* All that must be known before decoding starts, gathered in one pass over the records. */
#ifndef CSTRACE_RECORDING_H
#define CSTRACE_RECORDING_H

#include "perfdata/idmap.h"
#include "program/tasks.h"

#define CONFIGR_CONTEXT_ID	BIT(6)
#define CONFIGR_VMID		BIT(7)
#define CONFIGR_RETURN_STACK	BIT(12)
#define CONFIGR_VMID_IS_PID	BIT(15)
#define IDR2_WFX_IS_BRANCH	BIT(31)

/* An ETMv4's registers, as far as they shape its packets. */
struct tracer {
	u32 configr, idr0, idr1, idr2, idr8;
};

/* A stretch of a ring's AUX area that perf copied into the file. */
struct aux_copy {
	s32 ring;
	u64 position;		/* in the ring, counted without wrapping */
	struct extent bytes;
};

struct recording {
	struct perf_file file;
	struct images images;
	struct tasks tasks;
	struct idmap ids;
	struct table tracers;	/* by CPU */
	struct aux_copy *copies;	/* by ring and position */
	size_t nr_copies;
	u64 aux_bytes;
	bool per_thread;
	bool cpu_wide;		/* trace goes on across task switches */
	bool snapshot;
};

int recording_open(struct recording *rec, const char *name, const char *symfs,
		   const char *buildid_dir);
void recording_close(struct recording *rec);
const struct aux_copy *recording_copy_after(const struct recording *rec, s32 ring, u64 position);

static inline s32 recording_ring(const struct recording *rec, s32 cpu, s32 tid)
{
	return rec->per_thread ? tid : cpu;
}

#endif
