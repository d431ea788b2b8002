// SPDX-License-Identifier: GPL-2.0-only
/*
 * libFuzzer target: any bytes as a jitdump or, if they do not start like one, as
 * the files of a snapshot folder, one after another with a line of "--" between.
 * That reaches the .ini reader, the frames, the packets and the code under them.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "flow/decode.h"
#include "program/jitdump.h"

#define SEPARATOR	"\n--\n"

static void write_file(const char *name, const u8 *data, size_t size)
{
	int fd = open(name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0 || write(fd, data, size) != (ssize_t)size || ftruncate(fd, (off_t)size))
		abort();
	close(fd);
}

static void read_jitdump(const u8 *data, size_t size)
{
	struct space functions = {};
	struct images images;
	struct image *image;

	write_file("jit.dump", data, size);
	images_init(&images, NULL, NULL);
	image = images_get(&images, "jit.dump", NULL);
	jitdump_read(image, image->path, &functions);
	for (size_t i = 0; i < functions.nr; i++) {
		const struct mapping *m = &functions.mappings[i];

		if (m->start - m->bias > size || m->end - m->bias > size)
			abort();
	}
	space_free(&functions);
	images_free(&images);
}

static void count_instructions(void *sum, const struct block *block)
{
	*(u64 *)sum += block->runs * block->nr_insns;
}

static void finish(struct worker *worker)
{
	code_for_each(&worker->follower.code, count_instructions, worker->shared);
}

static void read_folder(const u8 *data, size_t size)
{
	static const char * const names[] = {
		"snapshot.ini", "trace.ini", "core.ini", "source.ini", "code.bin", "trace.bin",
	};
	static const struct listener counting = { .finish = finish };
	static const struct listener listening = { .wants_flow = true, .finish = finish };
	u64 counted = 0, heard = 0, gaps;
	struct recording rec;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const u8 *end = memmem(data, size, SEPARATOR, strlen(SEPARATOR));
		size_t len = end ? (size_t)(end - data) : size;

		write_file(names[i], data, len);
		len += end ? strlen(SEPARATOR) : 0;
		data += len;
		size -= len;
	}
	if (recording_open(&rec, ".", NULL, NULL))
		return;
	decode(&rec, 1, &counting, &counted);
	gaps = rec.verdict.gaps;
	decode(&rec, 1, &listening, &heard);
	if (gaps != rec.verdict.gaps || counted != heard)
		abort();
	recording_close(&rec);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	if (size >= 4 && !memcmp(data, "DTiJ", 4))
		read_jitdump(data, size);
	else
		read_folder(data, size);
	return 0;
}
