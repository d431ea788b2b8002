/* SPDX-License-Identifier: GPL-2.0-only */
/* Packs the byte streams of several trace IDs into 16-byte formatter frames. */
#ifndef CSMODEL_FORMATTER_H
#define CSMODEL_FORMATTER_H

#include "util.h"

#define FORMATTER_FRAME	16

struct formatter {
	void (*emit)(void *context, const uint8_t *frame);
	void *context;
	uint8_t frame[FORMATTER_FRAME];
	unsigned int used, frames_since_id;
	uint8_t id;
};

void formatter_init(struct formatter *f, void (*emit)(void *, const uint8_t *), void *context);
void formatter_put(struct formatter *f, uint8_t id, const uint8_t *data, size_t len);
void formatter_pad(struct formatter *f);

#endif
