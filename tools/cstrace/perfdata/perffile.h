/* SPDX-License-Identifier: GPL-2.0-only */
/* The perf.data container: its header, its events and its sections. */
#ifndef CSTRACE_PERFFILE_H
#define CSTRACE_PERFFILE_H

#include <linux/perf_event.h>

#include "table.h"

#define PERF_MAGIC	0x32454c4946524550ULL	/* "PERFILE2" */
#define NR_FEATURES	256

enum {
	FEATURE_BUILD_ID = 2,
	FEATURE_OSRELEASE = 4,
	FEATURE_NRCPUS = 7,
	FEATURE_CMDLINE = 11,
	FEATURE_SIMPLEPERF_TASKS = 134,	/* records of the tasks that were already running */
};

struct extent {
	u64 offset, size;
};

struct file_header {
	u64 magic, size, attr_size;
	struct extent attrs, data, unused;
	u64 features[NR_FEATURES / 64];
};

struct sampled_event {
	u64 sample_type;
	s32 cpu;		/* that it is bound to, or -1 */
};

struct perf_file {
	const char *name;
	char *directory;	/* set if the recording is a directory */
	int fd;
	bool is_stream;		/* it can be read only once, in order */
	u64 size, pulled;	/* a stream's size is all ones until all has been pulled */
	struct extent data;
	struct extent features[NR_FEATURES];	/* empty if the file lacks one */
	struct buf kept[NR_FEATURES];		/* those that came as records */
	bool cut_short;		/* the file ends before its data does */
	bool features_cut;	/* or after it, but early */
	bool timed;		/* every record of the kernel's has a time */
	size_t nr_events;
	u64 sample_type;	/* of the first event */
	struct table events;	/* by sample ID */
	struct table attrs;	/* the first of each PMU, by its type */
	u64 *repeats;		/* the numbers of records to pass over, in order */
	size_t nr_repeats;
};

int perf_file_open(struct perf_file *file, const char *name, int fd);
bool perf_file_is_silent(const struct perf_file *file, int ms);
void perf_file_wait_for_end(struct perf_file *file);
void perf_file_close(struct perf_file *file);
bool perf_file_read(const struct perf_file *file, void *to, size_t len, u64 offset);
size_t perf_file_pull(struct perf_file *file, void *to, size_t len);
void perf_file_add_event(struct perf_file *file, const u8 *body, size_t len);
void perf_file_keep_feature(struct perf_file *file, u64 feature, const u8 *bytes, size_t len);

char *perf_file_release(const struct perf_file *file);
u32 perf_file_online_cpus(const struct perf_file *file);
bool perf_file_has_filter(const struct perf_file *file);

#endif
