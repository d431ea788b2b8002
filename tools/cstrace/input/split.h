/* SPDX-License-Identifier: GPL-2.0-only */
/* Turning a recording into pieces, in order. */
#ifndef CSTRACE_SPLIT_H
#define CSTRACE_SPLIT_H

#include "input/piece.h"

/* What a piece points to lasts only until @take returns. */
void split_recording(struct recording *rec, bool in_order,
		     void (*take)(void *context, const struct piece *piece), void *context);

#endif
