/* SPDX-License-Identifier: GPL-2.0-only */
/* A64 instructions as text. */
#ifndef CSTRACE_DISASSEMBLE_H
#define CSTRACE_DISASSEMBLE_H

#include "decoder.h"

char *disassemble(const struct image *image, u64 offset, u64 address);

#endif
