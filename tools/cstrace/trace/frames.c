// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "trace/frames.h"

#define ID_BITS		0x0001000100010001ULL
#define TWO_FSYNCS	0x7fffffff7fffffffULL

/* Forget the bytes, but not the current ID. */
void deframer_empty(struct deframer *deframer)
{
	while (deframer->nr_streams)
		deframer->streams[deframer->order[--deframer->nr_streams]].len = 0;
}

void deframer_free(struct deframer *deframer)
{
	for (size_t i = 0; i < ARRAY_SIZE(deframer->streams); i++)
		free(deframer->streams[i].data);
}

/* Add @len bytes to the current stream, and return where they go. */
u8 *deframer_extend(struct deframer *deframer, size_t len)
{
	struct buf *stream = &deframer->streams[deframer->id];

	if (!stream->len)
		deframer->order[deframer->nr_streams++] = deframer->id;
	buf_reserve(stream, len);
	stream->len += len;
	return stream->data + stream->len - len;
}

static void put(struct deframer *deframer, const u8 *bytes, size_t len)
{
	if (len && (id_is_source(deframer->id) || deframer->id == ID_NONE))
		memcpy(deframer_extend(deframer, len), bytes, len);
}

/* Give each even byte its bit 0 back. The compiler makes SSE2 or NEON of this. */
static inline void restore(u8 to[FRAME_SIZE], const u8 *frame)
{
	typedef u16 pairs __attribute__((vector_size(FRAME_SIZE)));
	const pairs flag_of_pair = { 0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80 };
	pairs all;

	memcpy(&all, frame, FRAME_SIZE);
	all |= (pairs)((flag_of_pair & frame[FRAME_SIZE - 1]) != 0) & 1;
	memcpy(to, &all, FRAME_SIZE);
}

static void take_mixed_frame(struct deframer *deframer, const u8 *frame)
{
	u8 data[FRAME_SIZE];
	size_t start = 0;

	restore(data, frame);
	for (size_t i = 0; i < FRAME_SIZE; i += 2) {
		if (!(frame[i] & 1))
			continue;
		put(deframer, data + start, i - start);
		start = i + 1;
		/* The flag of an ID makes it come into force one byte late. */
		if ((frame[FRAME_SIZE - 1] >> (i / 2) & 1) && start < FRAME_SIZE - 1)
			put(deframer, frame + start++, 1);
		deframer->id = frame[i] >> 1;
	}
	put(deframer, data + start, FRAME_SIZE - 1 - start);
}

/* Take the frames in which no ID changes, up to the first other. Returns their length. */
static size_t take_plain_frames(struct deframer *deframer, const u8 *frames, size_t len)
{
	struct buf *stream = &deframer->streams[deframer->id];
	u8 *start = buf_reserve(stream, len), *to = start;
	size_t at;

	for (at = 0; at + FRAME_SIZE <= len; at += FRAME_SIZE, to += FRAME_SIZE - 1) {
		if ((load64(frames + at) | load64(frames + at + 8)) & ID_BITS)
			break;
		restore(to, frames + at);
	}
	if (at)
		deframer_extend(deframer, to - start);
	return at;
}

/*
 * Take whole frames, up to a barrier: a frame of syncs, after which nothing
 * continues what came before. Returns the number of bytes taken.
 */
size_t deframe(struct deframer *deframer, const u8 *frames, size_t len)
{
	size_t at;

	for (at = 0; at + FRAME_SIZE <= len; at += FRAME_SIZE) {
		if (id_is_source(deframer->id))
			at += take_plain_frames(deframer, frames + at, len - at);
		if (at + FRAME_SIZE > len ||
		    (load64(frames + at) == TWO_FSYNCS && load64(frames + at + 8) == TWO_FSYNCS))
			break;
		take_mixed_frame(deframer, frames + at);
	}
	return at;
}
