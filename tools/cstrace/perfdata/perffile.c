// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file.h"
#include "perfdata/perffile.h"

#define PIPE_HEADER	16
#define PIPE_ROOM	0x100000
#define MAX_IDS		BIT(22)
#define SAMPLE_ID_FIELDS (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | \
			  PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

bool perf_file_read(const struct perf_file *file, void *to, size_t len, u64 offset)
{
	return offset <= file->size && len <= file->size - offset &&
	       file_read(file->fd, to, len, offset);
}

static bool inside(const struct perf_file *file, struct extent extent)
{
	return extent.offset <= file->size && extent.size <= file->size - extent.offset;
}

static void add_event(struct perf_file *file, const u8 *raw_attr, const u8 *ids, size_t nr_ids)
{
	struct perf_event_attr attr = {};
	u64 type;

	memcpy(&attr, raw_attr, PERF_ATTR_SIZE_VER1);
	if (!table_find(&file->attrs, attr.type, 0))
		memcpy(table_obtain(&file->attrs, attr.type, 0, sizeof(attr)), &attr, sizeof(attr));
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

	if (header->attr_size < PERF_ATTR_SIZE_VER1 + sizeof(struct extent) ||
	    !inside(file, header->attrs) || header->attrs.size < header->attr_size)
		return -1;

	for (u64 i = 0; i < header->attrs.size / header->attr_size; i++) {
		u64 at = header->attrs.offset + i * header->attr_size;
		u8 attr[PERF_ATTR_SIZE_VER1], *ids;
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

/* The format of "perf record -o -" has no sections: its events and features are records. */
void perf_file_add_event(struct perf_file *file, const u8 *body, size_t len)
{
	u32 size;

	if (len < PERF_ATTR_SIZE_VER1)
		return;
	size = load32(body + offsetof(struct perf_event_attr, size));
	if (size <= len)
		add_event(file, body, body + size, (len - size) / 8);
}

void perf_file_keep_feature(struct perf_file *file, u64 feature, const u8 *bytes, size_t len)
{
	if (feature < NR_FEATURES && !file->kept[feature].len)
		buf_add(&file->kept[feature], bytes, len);
}

/* Up to @len more bytes of a stream. At its end, 0; its size is known from then on. */
size_t perf_file_pull(struct perf_file *file, void *to, size_t len)
{
	ssize_t got = 0;

	if (file->pulled < file->size)
		got = TEMP_FAILURE_RETRY(read(file->fd, to, len));
	if (got < 0) {
		complain("%s: %s", file->name, strerror(errno));
		file->cut_short = true;
	}
	if (got <= 0)
		file->size = file->pulled;
	else
		file->pulled += got;
	return got < 0 ? 0 : got;
}

/* Whether nothing comes from a stream for so long. */
bool perf_file_is_silent(const struct perf_file *file, int ms)
{
	return !poll(&(struct pollfd){ .fd = file->fd, .events = POLLIN }, 1, ms);
}

/* Keep the rest of a stream in a temporary file, from which it is then pulled. */
void perf_file_wait_for_end(struct perf_file *file)
{
	int copy = file_temporary();

	if (copy < 0)
		return;
	file->cut_short |= file_spool(copy, NULL, 0, file->fd, file->name) != 0;
	lseek(copy, 0, SEEK_SET);
	close(file->fd);
	file->fd = copy;
}

/* After the data, a table has an entry for each bit that is set. */
static void read_features(struct perf_file *file, const struct file_header *header)
{
	u64 at = file->data.offset + file->data.size;

	for (unsigned int i = 0; i < NR_FEATURES; i++) {
		struct extent section;

		if (!(header->features[i / 64] & BIT(i % 64)))
			continue;
		if (perf_file_read(file, &section, sizeof(section), at) && inside(file, section))
			file->features[i] = section;
		else
			file->features_cut = true;
		at += sizeof(section);
	}
}

static int read_header(struct perf_file *file)
{
	struct file_header header = {};

	if (!file->size)
		return complain("%s: the file is empty", file->name);
	if (!perf_file_read(file, &header, min_u64(sizeof(header), file->size), 0))
		return complain("%s: cannot read the header", file->name);
	if (header.magic == __builtin_bswap64(PERF_MAGIC))
		return complain("%s: big-endian recordings are not supported", file->name);
	if ((u16)header.magic == 0x8b1f || (u32)header.magic == 0xfd2fb528 ||
	    (u32)header.magic == 0x587a37fd)
		return complain("%s: the file is compressed; unpack it first", file->name);
	if (header.magic != PERF_MAGIC)
		return complain("%s: not a perf.data file", file->name);
	if (header.size == PIPE_HEADER && file->size >= PIPE_HEADER) {
		file->data = (struct extent){ PIPE_HEADER, file->size - PIPE_HEADER };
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
		read_features(file, &header);
	return 0;
}

/* The format for files has sections at its end that explain the trace, so it needs a file. */
static int spool(struct perf_file *file, const void *start, size_t len)
{
	int stream = file->fd, err;

	file->fd = file_temporary();
	err = file->fd < 0 ? -1 : file_spool(file->fd, start, len, stream, file->name);
	close(stream);
	if (err)
		return -1;
	file->size = lseek(file->fd, 0, SEEK_END);
	return read_header(file);
}

static int open_stream(struct perf_file *file)
{
	u64 start[PIPE_HEADER / sizeof(u64)] = {};

	/* The larger the pipe, the less often its writer has to wait. It need not be granted. */
	fcntl(file->fd, F_SETPIPE_SZ, PIPE_ROOM);
	file->size = ~0ULL;
	while (file->pulled < PIPE_HEADER &&
	       perf_file_pull(file, (u8 *)start + file->pulled, PIPE_HEADER - file->pulled))
		;
	if (start[0] != PERF_MAGIC || start[1] != PIPE_HEADER || file->pulled < PIPE_HEADER)
		return spool(file, start, file->pulled);
	file->is_stream = true;
	file->data = (struct extent){ PIPE_HEADER, file->size - PIPE_HEADER };
	return 0;
}

static int open_data(struct perf_file *file, int fd)
{
	struct stat st;
	char *path;

	if (fd < 0 && !stat(file->name, &st) && S_ISDIR(st.st_mode))
		file->directory = format("%s", file->name);
	path = format("%s%s", file->name, file->directory ? "/data" : "");
	if (fd >= 0)
		file->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	else if (strcmp(path, "-") != 0)
		file->fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	else
		file->fd = dup(STDIN_FILENO);
	if (file->fd < 0 || fstat(file->fd, &st)) {
		complain("%s: %s", path, strerror(errno));
		free(path);
		return -1;
	}
	free(path);
	if (S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode))
		return open_stream(file);
	if (!S_ISREG(st.st_mode))
		return complain("%s: neither a file nor a pipe", file->name);
	file->size = st.st_size;
	return read_header(file);
}

/* Read @fd if that is not negative. Call perf_file_close() afterwards, even on failure. */
int perf_file_open(struct perf_file *file, const char *name, int fd)
{
	*file = (struct perf_file){ .name = name, .fd = -1 };
	return open_data(file, fd);
}

void perf_file_close(struct perf_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	free(file->directory);
	free(file->repeats);
	for (size_t i = 0; i < NR_FEATURES; i++)
		free(file->kept[i].data);
	table_free(&file->events);
	table_free(&file->attrs);
}
