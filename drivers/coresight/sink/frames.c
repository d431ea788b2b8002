// SPDX-License-Identifier: GPL-2.0-only
/*
 * Formatter frames.
 *
 * A frame has 16 bytes. The odd ones up to 13 are data. An even one is a new
 * trace ID if its bit 0 is set, and otherwise the top seven bits of data. Bit k
 * of byte 15 goes with byte 2k: it is the missing bit of data or, for an ID,
 * says that the next byte still belongs to the old one. ID 0 is padding.
 */
#include <linux/bitops.h>
#include <linux/string.h>
#include <linux/unaligned.h>

#include "frames.h"

#define FLAGS		15	/* that byte, and the data in a frame with no ID */
#define AFTER_ID	14	/* the data in a frame that starts with one */

/* Bit 0 of the four even bytes in half a frame. */
#define EVEN		0x0001000100010001ULL

/* Moves each half's EVEN bits to the top byte, in order. The bits below that are rubbish. */
static __always_inline u64 gather(u64 low_bits, u64 high_bits)
{
	u64 factor = 0x0100020004000800ULL;

	/* Or the compiler makes three instructions of the multiplication. */
	OPTIMIZER_HIDE_VAR(factor);

	return (low_bits | high_bits << 4) * factor;
}

/* Makes a frame of 15 bytes. @id_bit turns the first into a trace ID. */
static __always_inline void frame_put(u8 *frame, u64 low, u64 high, u64 id_bit)
{
	u64 data = GENMASK_ULL(55, 0), bits = high & EVEN;

	OPTIMIZER_HIDE_VAR(bits);
	put_unaligned_le64((low & ~EVEN) | id_bit, frame);
	put_unaligned_le64(((high ^ bits) & data) | (gather(low & EVEN, bits) & ~data), frame + 8);
}

static __always_inline void frame_put_id(u8 *frame, const u8 *bytes, u8 id)
{
	frame_put(frame, get_unaligned_le64(bytes) << 8 | id << 1,
		  get_unaligned_le64(bytes + 6) >> 8, 1);
}

static __always_inline void frame_put_data(u8 *frames, const u8 *bytes, unsigned int n)
{
	frame_put(frames + n * CSPERF_FRAME_SIZE, get_unaligned_le64(bytes + n * FLAGS - 1),
		  get_unaligned_le64(bytes + n * FLAGS + 7), 0);
}

/*
 * Puts raw trace into frames, and returns their size. Each group of eight names the
 * ID, so that a snapshot can be decoded wherever it is cut.
 */
size_t csperf_frame(u8 *frames, const u8 *bytes, size_t size, u8 id)
{
	u8 *frame = frames, rest[AFTER_ID] = {};

	/* A group's last load takes one byte of the next. */
	for (; size > CSPERF_GROUP_BYTES; size -= CSPERF_GROUP_BYTES) {
		frame_put_id(frame, bytes, id);
#pragma GCC unroll 7
		for (unsigned int n = 1; n < CSPERF_GROUP_SIZE / CSPERF_FRAME_SIZE; n++)
			frame_put_data(frame, bytes, n);
		bytes += CSPERF_GROUP_BYTES;
		frame += CSPERF_GROUP_SIZE;
	}
	for (; size >= AFTER_ID; size -= AFTER_ID, bytes += AFTER_ID, frame += CSPERF_FRAME_SIZE)
		frame_put_id(frame, bytes, id);
	if (!size)
		return frame - frames;

	/* Padding follows the rest. Its ID needs an even place, perhaps ahead of the last byte. */
	frame_put_id(frame, memcpy(rest, bytes, size), id);
	frame[size + size % 2] = CSPERF_ID_BYTE(0);
	if (size % 2 == 0) {
		frame[size + 1] = rest[size - 1];
		frame[FLAGS] |= BIT(size / 2);
	}

	return frame + CSPERF_FRAME_SIZE - frames;
}

/* Four frame syncs reset a decoder. Raw trace has only padding to end a packet that was cut. */
void csperf_frame_barrier(u8 *frame, bool raw)
{
	for (unsigned int i = 0; i < CSPERF_FRAME_SIZE; i++)
		frame[i] = raw ? CSPERF_RAW_PAD : i % 4 == 3 ? 0x7f : 0xff;
}

CSPERF_EXPORT(csperf_frame_barrier);

/* Adds bits to the owner's copy of the input frame @from. */
static __always_inline void output_add(struct csperf_output *output, const u8 *from, u64 low,
				       u64 high)
{
	bool again = output->from == from;
	size_t at = output->at - (again ? CSPERF_FRAME_SIZE : 0);
	u8 *to = output->base + at;

	output->from = from;
	output->at = at + CSPERF_FRAME_SIZE;
	if (at >= output->size)
		return;
	put_unaligned_le64(low | (again ? get_unaligned_le64(to) : 0), to);
	put_unaligned_le64(high | (again ? get_unaligned_le64(to + 8) : 0), to + 8);
}

/* Moves the frames that have no ID, and returns the first that has one, or @end. */
static __always_inline const u8 *output_run(struct csperf_output *output, const u8 *frame,
					    const u8 *end)
{
	size_t at = output->at, size = output->size;
	u8 *base = output->base;

	for (; frame < end; frame += CSPERF_FRAME_SIZE, at += CSPERF_FRAME_SIZE) {
		u64 low = get_unaligned_le64(frame), high = get_unaligned_le64(frame + 8);

		if ((low | high) & EVEN)
			break;
		if (at < size) {
			put_unaligned_le64(low, base + at);
			put_unaligned_le64(high, base + at + 8);
		}
	}
	output->at = at;

	return frame;
}

/*
 * Gives each of @outputs the frames with those trace IDs that have its index in @owner_of.
 * A frame that several share goes to each, with the others' bytes turned into padding.
 */
void csperf_split(const u8 *frames, size_t size, const u8 *owner_of, struct csperf_output *outputs)
{
	const u8 *frame = frames, *end = frames + size;
	struct csperf_output *output = outputs;

	for (; (frame = output_run(output, frame, end)) < end; frame += CSPERF_FRAME_SIZE) {
		u64 low = get_unaligned_le64(frame), high = get_unaligned_le64(frame + 8);
		u64 ids = gather(low & EVEN, high & EVEN) >> 56;
		/* All get the bits that make IDs of 0, and those IDs' flags. */
		u64 all_low = low & EVEN, all_high = high & (EVEN | ids << 56);

		for (; ids; ids &= ids - 1) {
			unsigned int k = __ffs(ids);
			struct csperf_output *next = &outputs[owner_of[frame[2 * k] >> 1]];
			u64 before, cut_low, cut_high;

			if (next == output)
				continue;
			/* The old owner has what is before the ID, and perhaps a byte more. */
			before = (k < 7 && (frame[FLAGS] & BIT(k)) ? 0xff01ULL : 1) << k % 4 * 16;
			cut_low = k < 4 ? before - 1 : ~0ULL;
			cut_high = (k < 4 ? 0 : before - 1) | (BIT(k) - 1) << 56;
			output_add(output, frame, all_low | (low & cut_low),
				   all_high | (high & cut_high));
			low &= ~cut_low;
			high &= ~cut_high;
			output = next;
		}
		output_add(output, frame, all_low | low, all_high | high);
	}
}
