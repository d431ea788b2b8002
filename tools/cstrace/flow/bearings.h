/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding out which program a piece starts in, when the trace before it is not at hand. */
#ifndef CSTRACE_BEARINGS_H
#define CSTRACE_BEARINGS_H

#include "flow/locate.h"

struct scout;

u64 find_bearings(struct scout **scout, const struct locator *locator, const struct piece *piece);
void scout_free(struct scout *scout);

#endif
