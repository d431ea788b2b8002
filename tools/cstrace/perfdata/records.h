/* SPDX-License-Identifier: GPL-2.0-only */
/* The records of a perf.data in the order of the file, unpacked if they are compressed. */
#ifndef CSTRACE_RECORDS_H
#define CSTRACE_RECORDS_H

#include "perfdata/perffile.h"

/* Records that the perf tool writes itself. */
enum {
	RECORD_HEADER_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_TIME_CONV = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_SIMPLEPERF = 32768,	/* and all above */
};

/* What RECORD_AUXTRACE_INFO starts with, and what each of its tracers does. */
#define AUXTRACE_CS_ETM		3
#define AUXTRACE_ARM_SPE	4
#define MAGIC_ETM4		0x4040404040404040ULL
#define MAGIC_ETE		0x5050505050505050ULL

/* An entry of RECORD_ID_INDEX, after a word with their number. */
struct id_index_entry {
	u64 id, ring;
	s64 cpu, tid;
};

/*
 * A "moment" orders records: their time if the file is timed, else their
 * number. Records that share a time get moments in the order of their ring.
 * @body, which lasts until the next record is read, leaves out the
 * header and the sample ID. @payload is what follows outside the record's size.
 */
struct record {
	u32 type;
	u16 misc;
	const u8 *body;
	size_t len, id_len;
	u64 offset;		/* in the file, of it or of the record that it was packed in */
	u64 number, moment;
	u64 time;		/* 0 if it has none */
	s32 tid, cpu;		/* -1 if not recorded */
	struct extent payload;
	u8 *data;		/* the payload, if it is a stream's trace; for the caller to free */
	bool is_repeat, may_repeat;	/* see rounds.h */
};

struct record_reader {
	struct perf_file *file;
	u64 next, end, number;
	u64 window_offset;
	struct buf window;
	size_t next_repeat;
	u64 time, moment;	/* of the last record that had a time */
	bool damaged;		/* stopped at @next, where there is no whole record */

	/* All compressed records together are one stream. */
	struct ZSTD_DCtx_s *zstd;
	const u8 *packed;
	size_t packed_len, unpacked_at;
	u64 packed_offset;
	bool unpacking;
	struct buf unpacked;
};

void reader_start(struct record_reader *reader, struct perf_file *file);
void reader_start_feature(struct record_reader *reader, struct perf_file *file,
			  unsigned int feature);
bool reader_next(struct record_reader *reader, struct record *record);
void reader_stop(struct record_reader *reader);

/* Whether bytes have been read from the file that are in no record yet. */
static inline bool reader_is_ahead(const struct record_reader *reader)
{
	return reader->next < reader->window_offset + reader->window.len;
}

char *record_string(const struct record *record, size_t at);
bool record_id_index(const struct record *record, size_t index, struct id_index_entry *entry);

static inline bool is_kernel_record(u32 type)
{
	/* Entries of the build-ID section look like records of type 0. */
	return type && type < RECORD_HEADER_ATTR && type != PERF_RECORD_SAMPLE;
}

static inline u64 record_word(const struct record *record, size_t index)
{
	return index < record->len / 8 ? load64(record->body + 8 * index) : 0;
}

#endif
