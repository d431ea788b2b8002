// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <zstd.h>

#include "perfdata/records.h"

#define MAX_RECORD	0x10000
#define FIRST_PULL	BIT(23)
#define READ_AHEAD	0x2000	/* little, as most of a file is trace, which is passed over */

static void start(struct record_reader *reader, struct perf_file *file, struct extent extent)
{
	*reader = (struct record_reader){
		.file = file,
		.next = extent.offset,
		.end = extent.offset + extent.size,
		.window_offset = extent.offset,
	};
	buf_reserve(&reader->window, MAX_RECORD);
}

void reader_start(struct record_reader *reader, struct perf_file *file)
{
	start(reader, file, file->data);
}

/* What a section tells of was so before the first record of the data. */
void reader_start_feature(struct record_reader *reader, struct perf_file *file,
			  unsigned int feature)
{
	start(reader, file, file->features[feature]);
	reader->next_repeat = file->nr_repeats;
}

void reader_stop(struct record_reader *reader)
{
	ZSTD_freeDCtx(reader->zstd);
	free(reader->unpacked.data);
	free(reader->window.data);
}

/* Make the window start with the next @len bytes of a stream, or with as many as it has. */
static void read_on(struct record_reader *reader, size_t len)
{
	size_t used = reader->next - reader->window_offset, got = 1;
	struct buf *window = &reader->window;

	window->len -= used;
	memmove(window->data, window->data + used, window->len);
	reader->window_offset = reader->next;
	for (; window->len < len && got; window->len += got)
		got = perf_file_pull(reader->file, window->data + window->len,
				     max_u64(len, READ_AHEAD) - window->len);
	reader->end = min_u64(reader->end, reader->file->size);
}

static const u8 *peek(struct record_reader *reader, size_t len)
{
	struct buf *window = &reader->window;

	if (reader->file->is_stream && reader->next + len > reader->window_offset + window->len &&
	    reader->next < reader->end)
		read_on(reader, len);
	if (len > reader->end - reader->next)
		return NULL;
	if (reader->next + len > reader->window_offset + window->len) {
		reader->window_offset = reader->next;
		window->len = min_u64(max_u64(len, READ_AHEAD), reader->end - reader->next);
		if (!perf_file_read(reader->file, window->data, window->len, reader->next))
			return NULL;
	}
	return window->data + (reader->next - reader->window_offset);
}

static void take_sample_id(const struct perf_file *file, struct record *record)
{
	u64 type = file->sample_type;
	const u8 *field;
	size_t size;

	/* Events with unlike layouts end each record with their ID. */
	if ((type & PERF_SAMPLE_IDENTIFIER) && record->len >= 8) {
		const struct sampled_event *event =
			table_find(&file->events, load64(record->body + record->len - 8), 0);

		if (event) {
			type = event->sample_type;
			record->cpu = event->cpu;
		}
	}
	size = 8UL * __builtin_popcountll(type);
	if (size > record->len)
		return;
	record->len -= size;
	record->id_len = size;
	field = record->body + record->len;

	if (type & PERF_SAMPLE_TID) {
		record->tid = (s32)load32(field + 4);
		field += 8;
	}
	if (type & PERF_SAMPLE_TIME) {
		if (file->timed)
			record->time = load64(field);
		field += 8;
	}
	field += 8UL * __builtin_popcountll(type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
	if (type & PERF_SAMPLE_CPU)
		record->cpu = (s32)load32(field);
}

/* The event that reports task switches does not sample its CPU, but is bound to one. */
static void take_id_index(struct perf_file *file, const struct record *record)
{
	struct id_index_entry entry;

	for (size_t i = 0; record_id_index(record, i, &entry); i++) {
		struct sampled_event *event = table_find(&file->events, entry.id, 0);

		if (event)
			event->cpu = (s32)entry.cpu;
	}
}

/* Take the payload out of a stream. Memory grows only as the bytes come. */
static u8 *pull_payload(struct record_reader *reader, u64 size)
{
	struct buf *window = &reader->window, payload = {};
	size_t used = reader->next - reader->window_offset, got = 1;

	buf_add(&payload, window->data + used, min_u64(window->len - used, size));
	if (payload.len == size)
		return payload.data;
	for (; payload.len < size && got; payload.len += got) {
		size_t wanted = min_u64(size - payload.len, max_u64(payload.len, FIRST_PULL));

		got = perf_file_pull(reader->file, buf_reserve(&payload, wanted), wanted);
	}
	reader->window_offset = reader->next + payload.len;
	window->len = 0;
	reader->end = min_u64(reader->end, reader->file->size);
	return payload.data;
}

static void take_payload(struct record_reader *reader, struct record *record)
{
	u64 size = 0;

	if (record->type == RECORD_AUXTRACE && record->len >= 8)
		size = load64(record->body);
	else if (record->type == RECORD_TRACING_DATA && record->len >= 4)
		size = load32(record->body);
	else if (record->type > RECORD_SIMPLEPERF)
		size = (u64)record->misc << 16;	/* the high half of its size */
	if (reader->file->is_stream && size)
		record->data = pull_payload(reader, size);
	if (record->type != RECORD_AUXTRACE) {
		free(record->data);
		record->data = NULL;
	}
	if (size > reader->end - reader->next) {
		size = reader->end - reader->next;
		reader->damaged = true;
	}
	record->payload = (struct extent){ reader->next, size };
	reader->next += size;
}

static size_t size_of(const u8 *raw)
{
	return load64(raw) >> 48;
}

static void describe(struct record *record, const u8 *raw, u64 offset)
{
	struct perf_event_header header;

	memcpy(&header, raw, sizeof(header));
	*record = (struct record){
		.type = header.type,
		.misc = header.misc,
		.body = raw + sizeof(header),
		.len = header.size - sizeof(header),
		.offset = offset,
		.tid = -1,
		.cpu = -1,
	};
}

static bool stop(struct record_reader *reader, u64 offset)
{
	reader->damaged = true;
	reader->unpacking = false;
	reader->next = offset;
	reader->end = offset;
	return false;
}

static bool next_stored(struct record_reader *reader, struct record *record)
{
	const u8 *raw = peek(reader, sizeof(struct perf_event_header));

	if (reader->next == reader->end) {
		reader->damaged |= reader->unpacked_at < reader->unpacked.len;
		return false;
	}
	if (raw)
		raw = size_of(raw) >= sizeof(struct perf_event_header) ?
		      peek(reader, size_of(raw)) : NULL;
	if (!raw)
		return stop(reader, reader->next);
	describe(record, raw, reader->next);
	reader->next += size_of(raw);
	take_payload(reader, record);
	return true;
}

static void start_unpacking(struct record_reader *reader, const struct record *record)
{
	size_t skip = record->type == RECORD_COMPRESSED2 ? min_u64(record->len, 8) : 0;

	if (!reader->zstd)
		reader->zstd = checked(ZSTD_createDCtx());
	reader->packed = record->body + skip;
	reader->packed_len = skip ? min_u64(record_word(record, 0), record->len - skip) :
				    record->len;
	reader->packed_offset = record->offset;
	reader->unpacking = true;
}

static void unpack_more(struct record_reader *reader)
{
	ZSTD_inBuffer in = { reader->packed, reader->packed_len, 0 };
	struct buf *unpacked = &reader->unpacked;
	ZSTD_outBuffer out = { .size = MAX_RECORD };

	if (reader->unpacked_at) {
		unpacked->len -= reader->unpacked_at;
		memmove(unpacked->data, unpacked->data + reader->unpacked_at, unpacked->len);
		reader->unpacked_at = 0;
	}
	out.dst = buf_reserve(unpacked, out.size);
	if (ZSTD_isError(ZSTD_decompressStream(reader->zstd, &out, &in))) {
		stop(reader, reader->packed_offset);
		return;
	}
	unpacked->len += out.pos;
	reader->packed += in.pos;
	reader->packed_len -= in.pos;
	reader->unpacking = reader->packed_len || out.pos == out.size;
}

/* A record may begin in one compressed record and end in the next. */
static bool next_unpacked(struct record_reader *reader, struct record *record)
{
	for (;; unpack_more(reader)) {
		size_t left = reader->unpacked.len - reader->unpacked_at;

		if (left >= sizeof(struct perf_event_header)) {
			const u8 *raw = reader->unpacked.data + reader->unpacked_at;

			if (size_of(raw) < sizeof(struct perf_event_header))
				return stop(reader, reader->packed_offset);
			if (size_of(raw) <= left) {
				describe(record, raw, reader->packed_offset);
				reader->unpacked_at += size_of(raw);
				return true;
			}
		}
		if (!reader->unpacking)
			return false;
	}
}

static bool next_plain(struct record_reader *reader, struct record *record)
{
	while (!next_unpacked(reader, record)) {
		if (!next_stored(reader, record))
			return false;
		if (record->type != RECORD_COMPRESSED && record->type != RECORD_COMPRESSED2)
			break;
		start_unpacking(reader, record);
	}
	return true;
}

static void set_moment(struct record_reader *reader, struct record *record)
{
	if (is_kernel_record(record->type))
		take_sample_id(reader->file, record);
	record->moment = reader->file->timed ? record->time : record->number;
	if (!record->time)
		return;
	if (record->time == reader->time)
		record->moment = reader->moment + 1;
	reader->time = record->time;
	reader->moment = record->moment;
}

bool reader_next(struct record_reader *reader, struct record *record)
{
	struct perf_file *file = reader->file;

	for (;; reader->next_repeat++) {
		if (!next_plain(reader, record))
			return false;
		record->number = ++reader->number;
		set_moment(reader, record);
		if (reader->next_repeat == file->nr_repeats ||
		    file->repeats[reader->next_repeat] != record->number)
			break;
	}
	if (record->type == RECORD_ID_INDEX)
		take_id_index(file, record);
	else if (record->type == RECORD_HEADER_ATTR)
		perf_file_add_event(file, record->body, record->len);
	else if (record->type == RECORD_FEATURE && record->len >= 8)
		perf_file_keep_feature(file, record_word(record, 0), record->body + 8,
				       record->len - 8);
	return true;
}

/* A copy of the text that starts @at bytes into the body, for the caller to free. */
char *record_string(const struct record *record, size_t at)
{
	at = min_u64(at, record->len);
	return format("%.*s", (int)strnlen((const char *)record->body + at, record->len - at),
		      (const char *)record->body + at);
}

bool record_id_index(const struct record *record, size_t index, struct id_index_entry *entry)
{
	if (record->len < 8 + (index + 1) * sizeof(*entry) || index >= load64(record->body))
		return false;
	memcpy(entry, record->body + 8 + index * sizeof(*entry), sizeof(*entry));
	return true;
}
