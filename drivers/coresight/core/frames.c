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
 * decoded wherever it is cut.
 */
#include <linux/string.h>
#include <linux/unaligned.h>

#include "frames.h"
#include "ring.h"

#define AUX_BYTE	15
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

void csperf_framer_init(struct csperf_framer *framer, struct csperf_ring *ring, u8 id)
{
	framer->ring = ring;
	framer->id = id;
	framer->full = false;
	framer->count = 0;
}

/* Makes a frame of the ID and the first 14 pending bytes. */
static u8 *framer_emit(struct csperf_framer *framer)
{
	u64 low = get_unaligned_le64(framer->pending) << 8;
	u64 high = get_unaligned_le64(framer->pending + 7) & GENMASK_ULL(55, 0);
	u64 aux = gather(low) | gather(high) << 4;
	u8 *frame = csperf_ring_push(framer->ring);

	if (!frame) {
		framer->full = true;
		return NULL;
	}
	put_unaligned_le64((low & ~EVEN_LOW_BITS) | ID_BYTE(framer->id), frame);
	put_unaligned_le64((high & ~EVEN_LOW_BITS) | aux << 56, frame + 8);

	return frame;
}

/* Makes frames of the pending bytes until fewer than 14 are left. */
static void framer_drain(struct csperf_framer *framer)
{
	while (framer->count >= PAYLOAD) {
		u64 low = get_unaligned((u64 *)(framer->pending + PAYLOAD));
		u64 high = get_unaligned((u64 *)(framer->pending + PAYLOAD + 8));

		framer_emit(framer);
		put_unaligned(low, (u64 *)framer->pending);
		put_unaligned(high, (u64 *)(framer->pending + 8));
		framer->count -= PAYLOAD;
	}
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
		frame[AUX_BYTE] |= BIT(count / 2);
	}
}

static void split_byte(struct csperf_splitter *splitter, u8 id, u8 byte)
{
	struct csperf_framer *framer = splitter->to[id];

	if (!framer)
		return;
	framer->pending[framer->count++] = byte;
	if (framer->count == PAYLOAD)
		framer_drain(framer);
}

static void split_mixed_frame(struct csperf_splitter *splitter, const u8 *frame)
{
	for (unsigned int i = 0; i < AUX_BYTE; i += 2) {
		u8 aux = frame[AUX_BYTE] >> (i / 2) & 1;
		u8 next_id = splitter->id;

		if (frame[i] & 1) {
			splitter->id = frame[i] >> 1;
			if (!aux)
				next_id = splitter->id;
		} else {
			split_byte(splitter, splitter->id, frame[i] | aux);
		}
		if (i + 1 < AUX_BYTE)
			split_byte(splitter, next_id, frame[i + 1]);
	}
}

/* Hands the bytes in @size bytes of whole frames to their sources' framers. */
void csperf_split(struct csperf_splitter *splitter, const void *frames, size_t size)
{
	for (const u8 *frame = frames; size; frame += CSPERF_FRAME_SIZE) {
		struct csperf_framer *framer = splitter->to[splitter->id];
		u64 low = get_unaligned_le64(frame);
		u64 high = get_unaligned_le64(frame + 8);

		size -= CSPERF_FRAME_SIZE;
		if ((low | high) & EVEN_LOW_BITS) {
			split_mixed_frame(splitter, frame);
		} else if (framer) {
			u8 *to = framer->pending + framer->count;

			put_unaligned_le64(low | spread(frame[AUX_BYTE] & 0xf), to);
			put_unaligned_le64(high | spread(frame[AUX_BYTE] >> 4), to + 8);
			framer->count += AUX_BYTE;
			framer_drain(framer);
		}
	}
}

/* Four frame syncs, at which a decoder forgets its state. */
void csperf_frame_barrier(void *frame)
{
	for (unsigned int i = 0; i < CSPERF_FRAME_SIZE; i += sizeof(u32))
		put_unaligned_le32(0x7fffffff, frame + i);
}

/* A frame of padding that gives the following ones @id. */
void csperf_frame_announce(void *frame, u8 id)
{
	u8 *bytes = memset(frame, 0, CSPERF_FRAME_SIZE);

	bytes[0] = ID_BYTE(0);
	bytes[AUX_BYTE - 1] = ID_BYTE(id);
}

struct whole_frame {
	u64 halves[2];
};

static void frames_reverse(struct whole_frame *first, struct whole_frame *end)
{
	for (; end - first > 1; first++, end--)
		swap(first[0], end[-1]);
}

/* Turns a buffer of frames in place, so that the one at offset @first comes first. */
void csperf_frames_rotate(void *frames, size_t size, size_t first)
{
	if (!first)
		return;
	frames_reverse(frames, frames + first);
	frames_reverse(frames + first, frames + size);
	frames_reverse(frames, frames + size);
}
