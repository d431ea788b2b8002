// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perfdata/perffile.h"

#define MAGIC		0x32454c4946524550ULL	/* "PERFILE2" */
#define PIPE_HEADER	16
#define WINDOW		0x10000			/* holds the largest record */
#define MAX_IDS		BIT(22)
#define SAMPLE_ID_FIELDS (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | \
			  PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct file_header {
	u64 magic, size, attr_size;
	struct extent attrs, data, unused;
	u64 features[4];
};

struct sampled_event {
	u64 sample_type;
	s32 cpu;		/* that it is bound to, or -1 */
};

bool perf_file_read(const struct perf_file *file, void *to, size_t len, u64 offset)
{
	if (offset > file->size || len > file->size - offset)
		return false;
	while (len) {
		ssize_t got = pread(file->fd, to, len, (off_t)offset);

		if (got <= 0)
			return false;
		to = (u8 *)to + got;
		offset += got;
		len -= got;
	}
	return true;
}

static bool inside(const struct perf_file *file, struct extent extent)
{
	return extent.offset <= file->size && extent.size <= file->size - extent.offset;
}

static void add_event(struct perf_file *file, const u8 *raw_attr, const u8 *ids, size_t nr_ids)
{
	struct perf_event_attr attr = {};
	u64 type;

	memcpy(&attr, raw_attr, PERF_ATTR_SIZE_VER0);
	type = attr.sample_id_all ? attr.sample_type & SAMPLE_ID_FIELDS : 0;
	if (!file->nr_events++) {
		file->sample_type = type;
		file->timed = true;
	}
	if (!(type & PERF_SAMPLE_TIME))
		file->timed = false;
	for (size_t i = 0; i < nr_ids; i++) {
		struct sampled_event *event = table_obtain(&file->events, load64(ids + 8 * i), 0,
							   sizeof(*event));

		*event = (struct sampled_event){ type, -1 };
	}
}

static int read_events(struct perf_file *file, const struct file_header *header)
{
	u64 total = 0;

	if (header->attr_size < PERF_ATTR_SIZE_VER0 + sizeof(struct extent) ||
	    !inside(file, header->attrs) || header->attrs.size < header->attr_size)
		return -1;

	for (u64 i = 0; i < header->attrs.size / header->attr_size; i++) {
		u64 at = header->attrs.offset + i * header->attr_size;
		u8 attr[PERF_ATTR_SIZE_VER0], *ids;
		struct extent list;
		bool ok;

		if (!perf_file_read(file, attr, sizeof(attr), at) ||
		    !perf_file_read(file, &list, sizeof(list),
				    at + header->attr_size - sizeof(list)) ||
		    !inside(file, list))
			return -1;
		total += list.size / 8;
		if (total > MAX_IDS)
			return -1;
		ids = zalloc(list.size);
		ok = perf_file_read(file, ids, list.size, list.offset);
		if (ok)
			add_event(file, attr, ids, list.size / 8);
		free(ids);
		if (!ok)
			return -1;
	}
	return 0;
}

/* A stream saved from "perf record -o -" has no sections: it opens with its events. */
static void read_piped_events(struct perf_file *file)
{
	struct record_reader reader;
	struct record record;

	file->data = (struct extent){ PIPE_HEADER, file->size - PIPE_HEADER };
	reader_start(&reader, file, file->data);
	while (reader_next(&reader, &record) && record.type >= RECORD_HEADER_ATTR) {
		u32 size;

		if (record.type != RECORD_HEADER_ATTR || record.len < PERF_ATTR_SIZE_VER0)
			continue;
		size = load32(record.body + offsetof(struct perf_event_attr, size));
		if (size <= record.len)
			add_event(file, record.body, record.body + size, (record.len - size) / 8);
	}
	reader_stop(&reader);
}

static int read_header(struct perf_file *file)
{
	struct file_header header = {};

	if (!file->size)
		return complain("%s: the file is empty", file->name);
	if (!perf_file_read(file, &header, min_u64(sizeof(header), file->size), 0))
		return complain("%s: cannot read the header", file->name);
	if (header.magic == __builtin_bswap64(MAGIC))
		return complain("%s: big-endian recordings are not supported", file->name);
	if ((u16)header.magic == 0x8b1f || (u32)header.magic == 0xfd2fb528 ||
	    (u32)header.magic == 0x587a37fd)
		return complain("%s: the file is compressed; unpack it first", file->name);
	if (header.magic != MAGIC)
		return complain("%s: not a perf.data file", file->name);
	if (header.size == PIPE_HEADER && file->size >= PIPE_HEADER) {
		read_piped_events(file);
		return 0;
	}
	if (file->size < sizeof(header) || header.data.offset > file->size ||
	    read_events(file, &header))
		return complain("%s: the header is truncated or damaged", file->name);

	/* perf fills in the size when it exits, so zero means that it was killed. */
	file->data = header.data;
	file->cut_short = !header.data.size || !inside(file, header.data);
	if (file->cut_short)
		file->data.size = file->size - header.data.offset;
	else
		file->features = header.features[0];
	return 0;
}

static int open_data(struct perf_file *file)
{
	struct stat st;
	char *path;

	if (!stat(file->name, &st) && S_ISDIR(st.st_mode))
		file->directory = format("%s", file->name);
	path = format("%s%s", file->name, file->directory ? "/data" : "");
	/* Without O_NONBLOCK a named pipe would wait for its writer. */
	if (strcmp(path, "-") != 0)
		file->fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	else
		file->fd = dup(STDIN_FILENO);
	if (file->fd < 0 || fstat(file->fd, &st)) {
		complain("%s: %s", path, strerror(errno));
		free(path);
		return -1;
	}
	free(path);
	if (!S_ISREG(st.st_mode))
		return complain("%s: cannot read a pipe or a device; save it to a file first",
				file->name);
	file->size = st.st_size;
	return 0;
}

/* Call perf_file_close() afterwards, even on failure. */
int perf_file_open(struct perf_file *file, const char *name)
{
	*file = (struct perf_file){ .name = name, .fd = -1 };
	return open_data(file) ? -1 : read_header(file);
}

void perf_file_close(struct perf_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	free(file->directory);
	table_free(&file->events);
}

/* An optional section, which is empty if the file lacks it. */
struct extent perf_file_feature(const struct perf_file *file, unsigned int feature)
{
	u64 index = __builtin_popcountll(file->features & (BIT(feature) - 1));
	struct extent section;

	if (!(file->features & BIT(feature)) ||
	    !perf_file_read(file, &section, sizeof(section),
			    file->data.offset + file->data.size + index * sizeof(section)) ||
	    !inside(file, section))
		return (struct extent){};
	return section;
}

void reader_start(struct record_reader *reader, struct perf_file *file, struct extent extent)
{
	*reader = (struct record_reader){
		.file = file,
		.next = extent.offset,
		.end = extent.offset + extent.size,
	};
	buf_reserve(&reader->window, WINDOW);
}

void reader_stop(struct record_reader *reader)
{
	free(reader->window.data);
}

static const u8 *peek(struct record_reader *reader, size_t len)
{
	struct buf *window = &reader->window;

	if (len > reader->end - reader->next)
		return NULL;
	if (reader->next + len > reader->window_offset + window->len) {
		reader->window_offset = reader->next;
		window->len = min_u64(WINDOW, reader->end - reader->next);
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
	field = record->body + record->len;

	if (type & PERF_SAMPLE_TID) {
		record->tid = (s32)load32(field + 4);
		field += 8;
	}
	if (type & PERF_SAMPLE_TIME) {
		if (file->timed)
			record->moment = load64(field);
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

static void take_payload(struct record_reader *reader, struct record *record)
{
	u64 size = 0;

	if (record->type == RECORD_AUXTRACE && record->len >= 8)
		size = load64(record->body);
	else if (record->type == RECORD_TRACING_DATA && record->len >= 4)
		size = load32(record->body);
	if (size > reader->end - reader->next) {
		size = reader->end - reader->next;
		reader->damaged = true;
	}
	record->payload = (struct extent){ reader->next, size };
	reader->next += size;
}

bool reader_next(struct record_reader *reader, struct record *record)
{
	struct perf_event_header header = {};
	const u8 *raw;

	if (reader->next == reader->end)
		return false;
	raw = peek(reader, sizeof(header));
	if (raw)
		memcpy(&header, raw, sizeof(header));
	raw = header.size >= sizeof(header) ? peek(reader, header.size) : NULL;
	if (!raw) {
		reader->damaged = true;
		return false;
	}
	*record = (struct record){
		.type = header.type,
		.misc = header.misc,
		.body = raw + sizeof(header),
		.len = header.size - sizeof(header),
		.offset = reader->next,
		.moment = reader->file->timed ? 0 : reader->next,
		.tid = -1,
		.cpu = -1,
	};
	reader->next += header.size;
	/* Entries of the build-ID section look like records of type 0. */
	if (header.type && header.type < RECORD_HEADER_ATTR && header.type != PERF_RECORD_SAMPLE)
		take_sample_id(reader->file, record);
	else if (header.type == RECORD_ID_INDEX)
		take_id_index(reader->file, record);
	take_payload(reader, record);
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
