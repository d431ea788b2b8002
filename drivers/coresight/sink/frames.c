// SPDX-License-Identifier: GPL-2.0-only
/*
 * Formatter frames.
 *
 * A frame has 16 bytes. The odd ones up to 13 are data. An even one is a new
 * trace ID if its bit 0 is set, and otherwise the top seven bits of data. Bit k
 * of byte 15 goes with byte 2k: it is the missing bit of data or, for an ID,
 * says that the next byte still belongs to the old one. ID 0 is padding.
 *
 * Every frame that we make starts with its ID, so that a snapshot can be
 * decoded wherever it is cut, and padding can go between any two.
 */
#include <linux/bitops.h>
#include <linux/string.h>
#include <linux/unaligned.h>

#include "aux.h"
#include "frames.h"

#define FLAG_BYTE	15
#define PAYLOAD		14	/* of a frame that starts with an ID */
#define ID_BYTE(id)	((id) << 1 | 1)

/* Bit 0 of the four even bytes in half a frame. */
#define EVEN_LOW_BITS	0x0001000100010001ULL

/* Moves bit k of a nibble to bit 16k. */
static u64 spread(u8 nibble)
{
	return (nibble * 0x0000200040008001ULL) & EVEN_LOW_BITS;
}

/* Moves bit 16k to bit k of a nibble. */
static u8 gather(u64 half)
{
	return ((half & EVEN_LOW_BITS) * 0x0001000200040008ULL) >> 48 & 0xf;
}

void csperf_framer_init(struct csperf_framer *framer, struct csperf_aux *aux, u8 id)
{
	framer->aux = aux;
	framer->id = id;
	framer->full = false;
	framer->count = 0;
}

/* Makes a frame of the ID and the first 14 pending bytes. */
static u8 *framer_emit(struct csperf_framer *framer)
{
	u64 low = get_unaligned_le64(framer->pending) << 8;
	u64 high = get_unaligned_le64(framer->pending + 7) & GENMASK_ULL(55, 0);
	u64 flags = gather(low) | gather(high) << 4;
	u8 *frame = framer->full ? NULL : csperf_aux_push(framer->aux);

	if (!frame) {
		framer->full = true;
		return NULL;
	}
	put_unaligned_le64((low & ~EVEN_LOW_BITS) | ID_BYTE(framer->id), frame);
	put_unaligned_le64((high & ~EVEN_LOW_BITS) | flags << 56, frame + 8);

	return frame;
}

static void copy_frame(u8 *to, const u8 *from)
{
	u64 low = get_unaligned_le64(from);
	u64 high = get_unaligned_le64(from + 8);

	put_unaligned_le64(low, to);
	put_unaligned_le64(high, to + 8);
}

/* Adds up to 15 bytes, though it reads 16. */
static __always_inline void framer_add(struct csperf_framer *framer, const u8 *bytes,
				       unsigned int count)
{
	if (!framer)
		return;

	copy_frame(framer->pending + framer->count, bytes);
	for (count += framer->count; count >= PAYLOAD; count -= PAYLOAD) {
		framer_emit(framer);
		copy_frame(framer->pending, framer->pending + PAYLOAD);
	}
	framer->count = count;
}

/* Frames the trace of a sink that makes none. */
void csperf_framer_put(struct csperf_framer *framer, const u8 *bytes, size_t size)
{
	u8 tail[2 * CSPERF_FRAME_SIZE] = {};

	for (; size >= CSPERF_FRAME_SIZE; size -= PAYLOAD, bytes += PAYLOAD)
		framer_add(framer, bytes, PAYLOAD);
	framer_add(framer, memcpy(tail, bytes, size), size);
}

/* Makes a padded frame of whatever is pending. */
void csperf_framer_finish(struct csperf_framer *framer)
{
	unsigned int count = framer->count;
	u8 *frame;

	if (!count)
		return;
	framer->count = 0;
	memset(framer->pending + count, 0, PAYLOAD - count);
	frame = framer_emit(framer);
	if (!frame)
		return;

	if (count % 2) {
		frame[count + 1] = ID_BYTE(0);
	} else {
		/* An ID needs an even place, so it goes ahead of the last byte. */
		frame[count] = ID_BYTE(0);
		frame[count + 1] = framer->pending[count - 1];
		frame[FLAG_BYTE] |= BIT(count / 2);
	}
}

/* Hands the bytes in @size bytes of whole frames to their sources' framers. */
void csperf_split(struct csperf_splitter *splitter, const void *frames, size_t size)
{
	struct csperf_framer *framer = splitter->to[splitter->id];
	u8 bytes[2 * CSPERF_FRAME_SIZE] = {};

	for (const u8 *frame = frames; size; frame += CSPERF_FRAME_SIZE) {
		u64 low = get_unaligned_le64(frame);
		u64 high = get_unaligned_le64(frame + 8);
		u8 flags = high >> 56;
		unsigned int from = 0;

		size -= CSPERF_FRAME_SIZE;
		put_unaligned_le64(low | spread(flags & 0xf), bytes);
		put_unaligned_le64(high | spread(flags >> 4), bytes + 8);

		/* The data between two IDs goes in one piece. */
		for (u8 ids = gather(low) | gather(high) << 4; ids; ids &= ids - 1) {
			unsigned int at = 2 * __ffs(ids);
			bool delayed = (flags >> at / 2 & 1) && at + 1 < FLAG_BYTE;

			splitter->id = bytes[at] >> 1;
			bytes[at] = bytes[at + 1];
			framer_add(framer, bytes + from, at + delayed - from);
			from = at + delayed + 1;
			framer = splitter->to[splitter->id];
		}
		framer_add(framer, bytes + from, FLAG_BYTE - from);
	}
}

/* A frame of padding that gives the following ones @id. */
void csperf_frame_announce(void *frame, u8 id)
{
	u8 *bytes = memset(frame, 0, CSPERF_FRAME_SIZE);

	bytes[0] = ID_BYTE(0);
	bytes[FLAG_BYTE - 1] = ID_BYTE(id);
}
