/* SPDX-License-Identifier: GPL-2.0-only */
/* The DWARF that goes with code from kcore. The caller serialises. */
#ifndef CSTRACE_KERNEL_SOURCE_H
#define CSTRACE_KERNEL_SOURCE_H

#include "program/image.h"

const struct image *kernel_source_at(const struct image *kcore, u64 offset, u64 *address);
void kernel_sources_forget(void);

#endif
