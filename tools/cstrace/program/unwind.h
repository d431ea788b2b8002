/* SPDX-License-Identifier: GPL-2.0-only */
/* Where functions begin according to the unwind table, which a stripped file has too. */
#ifndef CSTRACE_UNWIND_H
#define CSTRACE_UNWIND_H

#include "program/image.h"

u64 *unwind_starts(const struct image *image, size_t *nr);

#endif
