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

/* Moves bit 0 of each even byte k to bit 56 + k / 2. The bits below those are rubbish. */
static __always_inline u64 gather(u64 low, u64 high)
{
	return ((low & EVEN) | (high & EVEN) << 4) * 0x0100020004000800ULL;
}

/* Makes a frame of 15 bytes. @id_bit turns the first into a trace ID. */
static __always_inline void frame_put(u8 *frame, u64 low, u64 high, u64 id_bit)
{
	u64 data = GENMASK_ULL(55, 0);

	put_unaligned_le64((low & ~EVEN) | id_bit, frame);
	put_unaligned_le64((high & ~EVEN & data) | (gather(low, high) & ~data), frame + 8);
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

/* What comes before an ID in byte 2k: in each half of the frame, and with the flag set. */
#define BELOW(n)	((n) <= 0 ? 0 : (n) >= 8 ? ~0ULL : (1ULL << 8 * ((n) & 7)) - 1)
#define CUT(k, flag, from) \
	(BELOW(2 * (k) - (from)) | ((flag) ? BELOW(2 * (k) + 2 - (from)) & \
					     ~BELOW(2 * (k) + 1 - (from)) : 0))
#define HALVES(k, flag)	{ CUT(k, flag, 0), CUT(k, flag, 8) | ((1ULL << (k)) - 1) << 56 }
#define CUTS(k)		{ HALVES(k, 0), HALVES(k, (k) < 7) }

static const u64 cuts[8][2][2] = {
	CUTS(0), CUTS(1), CUTS(2), CUTS(3), CUTS(4), CUTS(5), CUTS(6), CUTS(7)
};

/* Adds bits to the owner's copy of the input frame @from. */
static __always_inline void output_add(struct csperf_output *output, const u8 *from, u64 low,
				       u64 high)
{
	size_t at = output->at;

	if (output->from != from) {
		output->from = from;
		output->at += CSPERF_FRAME_SIZE;
	} else if ((at -= CSPERF_FRAME_SIZE) < output->size) {
		low |= get_unaligned_le64(output->base + at);
		high |= get_unaligned_le64(output->base + at + 8);
	}
	if (at < output->size) {
		put_unaligned_le64(low, output->base + at);
		put_unaligned_le64(high, output->base + at + 8);
	}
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
		u64 ids = gather(low, high) >> 56;
		/* All get the bits that make IDs of 0, and those IDs' flags. */
		u64 all_low = low & EVEN, all_high = high & (EVEN | ids << 56);

		for (; ids; ids &= ids - 1) {
			unsigned int k = __ffs(ids);
			struct csperf_output *next = &outputs[owner_of[frame[2 * k] >> 1]];
			const u64 *cut = cuts[k][frame[FLAGS] >> k & 1];

			if (next == output)
				continue;
			output_add(output, frame, all_low | (low & cut[0]),
				   all_high | (high & cut[1]));
			low &= ~cut[0];
			high &= ~cut[1];
			output = next;
		}
		output_add(output, frame, all_low | low, all_high | high);
	}
}
