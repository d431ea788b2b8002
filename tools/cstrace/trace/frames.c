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
	if (stream->room - stream->len < len)
		buf_reserve(stream, len);
	stream->len += len;
	return stream->data + stream->len - len;
}

static void put(struct deframer *deframer, u8 byte)
{
	if (id_is_source(deframer->id) || deframer->id == ID_NONE)
		*deframer_extend(deframer, 1) = byte;
}

static void take_mixed_frame(struct deframer *deframer, const u8 *frame)
{
	for (unsigned int i = 0; i < FRAME_SIZE; i += 2) {
		bool flag = frame[FRAME_SIZE - 1] >> (i / 2) & 1;
		bool has_partner = i < FRAME_SIZE - 2;

		if (!(frame[i] & 1)) {
			put(deframer, frame[i] | flag);
		} else if (flag && has_partner) {
			/* The new ID comes into force one byte late. */
			put(deframer, frame[i + 1]);
			deframer->id = frame[i] >> 1;
			continue;
		} else {
			deframer->id = frame[i] >> 1;
		}
		if (has_partner)
			put(deframer, frame[i + 1]);
	}
}

/* Take the frames in which no ID changes, up to the first other. Returns their length. */
static size_t take_plain_frames(struct deframer *deframer, const u8 *frames, size_t len)
{
	/* Each pair of bytes looks at its own flag. The compiler makes SSE2 or NEON of it. */
	typedef u16 pairs __attribute__((vector_size(FRAME_SIZE)));
	const pairs flag_of_pair = { 0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80 };
	struct buf *stream = &deframer->streams[deframer->id];
	u8 *start = buf_reserve(stream, len), *to = start;
	size_t at;

	for (at = 0; at + FRAME_SIZE <= len; at += FRAME_SIZE, to += FRAME_SIZE - 1) {
		pairs frame;

		if ((load64(frames + at) | load64(frames + at + 8)) & ID_BITS)
			break;
		memcpy(&frame, frames + at, FRAME_SIZE);
		frame -= (pairs)((flag_of_pair & frames[at + FRAME_SIZE - 1]) != 0);
		memcpy(to, &frame, FRAME_SIZE);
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
