/* SPDX-License-Identifier: GPL-2.0-only */
/* The symbols that Android and Fedora leave in a stripped file, packed in .gnu_debugdata. */
#ifndef CSTRACE_DEBUGDATA_H
#define CSTRACE_DEBUGDATA_H

#include "program/symbols.h"

void debugdata_add_symbols(struct symbols *symbols, struct Elf *elf);

#endif
