/* SPDX-License-Identifier: GPL-2.0-only */
/* Indirect functions, such as memcpy(), of which the loader picks one version for the CPU. */
#ifndef CSTRACE_IFUNC_H
#define CSTRACE_IFUNC_H

#include "program/image.h"

void ifuncs_resolve(struct image *image);

#endif
