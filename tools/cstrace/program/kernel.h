/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the kernel's code was mapped. */
#ifndef CSTRACE_KERNEL_H
#define CSTRACE_KERNEL_H

#include "program/image.h"

bool kernel_trampoline(const struct image *kernel, struct segment *alias);

#endif
