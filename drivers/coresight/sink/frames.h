/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_FRAMES_H
#define _CSPERF_FRAMES_H

#include <linux/csperf.h>

#define CSPERF_FRAME_IDS	128

struct csperf_aux;

/**
 * struct csperf_framer - packs one source's bytes into frames of its own
 * @aux: where the frames go
 * @id: the source's trace ID
 * @full: a frame did not fit, and everything from there on is dropped
 * @count: bytes in @pending
 * @pending: bytes that do not fill a frame yet
 */
struct csperf_framer {
	struct csperf_aux *aux;
	u8 id;
	bool full;
	u8 count;
	u8 pending[2 * CSPERF_FRAME_SIZE];
};

/**
 * struct csperf_splitter - takes a sink's frames apart by trace ID
 * @id: the ID that the next frame begins with; 0 if unknown
 * @to: who gets each ID's bytes; those of nobody are dropped
 */
struct csperf_splitter {
	u8 id;
	struct csperf_framer *to[CSPERF_FRAME_IDS];
};

void csperf_framer_init(struct csperf_framer *framer, struct csperf_aux *aux, u8 id);
void csperf_framer_put(struct csperf_framer *framer, const u8 *bytes, size_t size);
void csperf_framer_finish(struct csperf_framer *framer);
void csperf_split(struct csperf_splitter *splitter, const void *frames, size_t size);
void csperf_frame_announce(void *frame, u8 id);

#endif /* _CSPERF_FRAMES_H */
