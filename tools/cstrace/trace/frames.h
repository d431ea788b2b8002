/* SPDX-License-Identifier: GPL-2.0-only */
/* Taking CoreSight formatter frames apart into one byte stream for each trace ID. */
#ifndef CSTRACE_FRAMES_H
#define CSTRACE_FRAMES_H

#include "util.h"

#define FRAME_SIZE	16
#define NR_TRACE_IDS	128
#define ID_NONE		NR_TRACE_IDS	/* no ID seen yet */
#define ID_RAW		0		/* has no bytes in frames, so stands for trace without */

struct deframer {
	unsigned int id;
	struct buf streams[NR_TRACE_IDS + 1];
	u8 order[NR_TRACE_IDS + 1];	/* the streams that have bytes, oldest first */
	unsigned int nr_streams;
};

static inline bool id_is_source(unsigned int id)
{
	return id >= 0x01 && id <= 0x6f;
}

void deframer_empty(struct deframer *deframer);
void deframer_free(struct deframer *deframer);
u8 *deframer_extend(struct deframer *deframer, size_t len);
size_t deframe(struct deframer *deframer, const u8 *frames, size_t len);

#endif
