/* SPDX-License-Identifier: GPL-2.0-only */
/* The perf.data container: its header, and its records in the order of the file. */
#ifndef CSTRACE_PERFFILE_H
#define CSTRACE_PERFFILE_H

#include <linux/perf_event.h>

#include "table.h"

/* Records that the perf tool writes itself. */
enum {
	RECORD_HEADER_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};

enum {
	FEATURE_BUILD_ID = 2,
	FEATURE_OSRELEASE = 4,
};

/* An entry of RECORD_ID_INDEX, after a word with their number. */
struct id_index_entry {
	u64 id, ring;
	s64 cpu, tid;
};

struct extent {
	u64 offset, size;
};

struct perf_file {
	const char *name;
	char *directory;	/* set if the recording is a directory */
	int fd;
	u64 size;
	struct extent data;
	bool cut_short;		/* the file ends before its data does */
	bool timed;		/* every record of the kernel's has a time */
	u64 features;
	size_t nr_events;
	u64 sample_type;	/* of the first event */
	struct table events;	/* by sample ID */
};

/*
 * A "moment" orders records: their time if the file is timed, else their
 * offset. @body, which lasts until the next record is read, leaves out the
 * header and the sample ID. @payload is what follows outside the record's size.
 */
struct record {
	u32 type;
	u16 misc;
	const u8 *body;
	size_t len;
	u64 offset, moment;
	s32 tid, cpu;		/* -1 if not recorded */
	struct extent payload;
};

struct record_reader {
	struct perf_file *file;
	u64 next, end;
	u64 window_offset;
	struct buf window;
	bool damaged;		/* stopped at @next, where there is no whole record */
};

int perf_file_open(struct perf_file *file, const char *name);
void perf_file_close(struct perf_file *file);
bool perf_file_read(const struct perf_file *file, void *to, size_t len, u64 offset);
struct extent perf_file_feature(const struct perf_file *file, unsigned int feature);

void reader_start(struct record_reader *reader, struct perf_file *file, struct extent extent);
bool reader_next(struct record_reader *reader, struct record *record);
void reader_stop(struct record_reader *reader);

char *record_string(const struct record *record, size_t at);
bool record_id_index(const struct record *record, size_t index, struct id_index_entry *entry);

#endif
