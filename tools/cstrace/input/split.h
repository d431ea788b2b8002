/* SPDX-License-Identifier: GPL-2.0-only */
/* Turning a recording into pieces, in order. */
#ifndef CSTRACE_SPLIT_H
#define CSTRACE_SPLIT_H

#include "input/piece.h"

/**
 * struct taker - who decodes the pieces
 * @in_order: it wants them in the order of their timestamps, and the echoes of gaps
 * @take: the next one; what it points to lasts only until this returns
 * @rest: as for &struct eater; optional if the recording is a file
 * @context: for both
 */
struct taker {
	bool in_order;
	void (*take)(void *context, const struct piece *piece);
	void (*rest)(void *context, bool fully);
	void *context;
};

void split_recording(struct recording *rec, const struct taker *taker);

#endif
