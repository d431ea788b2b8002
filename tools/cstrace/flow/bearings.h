/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding out which program a piece starts in, when the trace before it is not at hand. */
#ifndef CSTRACE_BEARINGS_H
#define CSTRACE_BEARINGS_H

#include "input/piece.h"

struct scout;

u64 find_bearings(struct scout **scout, struct recording *rec, const struct piece *piece);
void scout_free(struct scout *scout);

#endif
