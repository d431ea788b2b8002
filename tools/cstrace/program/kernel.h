/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the kernel's code was mapped. */
#ifndef CSTRACE_KERNEL_H
#define CSTRACE_KERNEL_H

#include "program/space.h"

void kernel_add_module(struct space *space, const struct mapping *mapping);
void kernel_map(struct space *space, struct image *kernel);

#endif
