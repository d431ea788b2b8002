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

/* Add @len bytes to the current stream, and return where they go. Two words fit there. */
static u8 *extend(struct deframer *deframer, size_t len)
{
	struct buf *stream = &deframer->streams[deframer->id];

	if (!stream->len)
		deframer->order[deframer->nr_streams++] = deframer->id;
	if (stream->room - stream->len < FRAME_SIZE)
		buf_reserve(stream, FRAME_SIZE);
	stream->len += len;
	return stream->data + stream->len - len;
}

static void put(struct deframer *deframer, u8 byte)
{
	if (id_is_source(deframer->id) || deframer->id == ID_NONE)
		*extend(deframer, 1) = byte;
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

/* Move four flags to bit 0 of the even bytes of a word. */
static u64 spread(u64 flags)
{
	return (flags & 0xf) * 0x0000200040008001ULL & ID_BITS;
}

/*
 * Take whole frames, up to a barrier: a frame of syncs, after which nothing
 * continues what came before. Returns the number of bytes taken.
 */
size_t deframe(struct deframer *deframer, const u8 *frames, size_t len)
{
	size_t at;

	for (at = 0; at + FRAME_SIZE <= len; at += FRAME_SIZE) {
		u64 half[2] = { load64(frames + at), load64(frames + at + 8) };
		u64 flags = half[1] >> 56;

		if (!((half[0] | half[1]) & ID_BITS) && id_is_source(deframer->id)) {
			half[0] |= spread(flags);
			half[1] |= spread(flags >> 4);
			memcpy(extend(deframer, FRAME_SIZE - 1), half, sizeof(half));
			continue;
		}
		if (half[0] == TWO_FSYNCS && half[1] == TWO_FSYNCS)
			break;
		take_mixed_frame(deframer, frames + at);
	}
	return at;
}
