// SPDX-License-Identifier: GPL-2.0-only
/* Print each trace ID in the frames on standard input, its number of bytes, and the bytes. */
#include <err.h>
#include <stdio.h>

#include "trace/frames.h"

int main(void)
{
	static struct deframer deframer = { .id = ID_NONE };
	u8 frames[7 * FRAME_SIZE];
	size_t len;

	while (!feof(stdin) && !ferror(stdin)) {
		len = fread(frames, 1, sizeof(frames), stdin);
		if (deframe(&deframer, frames, len) != len)
			errx(1, "stopped before the end");
	}
	for (unsigned int id = 1; id_is_source(id); id++) {
		const struct buf *stream = &deframer.streams[id];

		if (!stream->len)
			continue;
		printf("0x%02x %zu ", id, stream->len);
		for (size_t i = 0; i < stream->len; i++)
			printf("%02x", stream->data[i]);
		putchar('\n');
	}
	return ferror(stdin);
}
