/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_FRAMES_H
#define _CSPERF_FRAMES_H

#include <linux/csperf.h>

#define CSPERF_FRAME_IDS	128
#define CSPERF_ID_BYTE(id)	((id) << 1 | 1)

/* csperf_frame() turns so many bytes into so many. Its last few may take a frame more. */
#define CSPERF_GROUP_BYTES	119
#define CSPERF_GROUP_SIZE	128

/* Where a split puts one owner's frames. */
struct csperf_output {
	u8 *base;
	size_t size;
	size_t at;		/* the next frame's offset; those outside @size are only counted */
	const u8 *from;		/* the input frame that the latest came from */
};

size_t csperf_frame(u8 *frames, const u8 *bytes, size_t size, u8 id);
void csperf_frame_barrier(u8 *frame, bool raw);
void csperf_split(const u8 *frames, size_t size, const u8 *owner_of, struct csperf_output *outputs);

#endif /* _CSPERF_FRAMES_H */
