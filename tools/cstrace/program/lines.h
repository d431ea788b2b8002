/* SPDX-License-Identifier: GPL-2.0-only */
/* Source lines and inlined frames, from DWARF. For one thread at a time. */
#ifndef CSTRACE_LINES_H
#define CSTRACE_LINES_H

#include <elfutils/libdw.h>

#include "program/image.h"

struct source_frame {
	char *function;		/* demangled; NULL for the outermost, which has a symbol */
	char *file;		/* NULL if unknown */
	unsigned int line;
};

/* Where one instruction came from: the innermost frame first, and never none. */
struct origin {
	struct source_frame *frames;
	size_t nr;
};

Dwarf *lines_open(Elf *elf, Elf *debug);
char *lines_path(Dwarf_Die *unit, const char *file);
const char *lines_linkage_name(Dwarf_Die *function);
u64 lines_row_address(Dwarf_Lines *rows, size_t index);
size_t lines_first_row(Dwarf_Lines *rows, size_t nr, u64 address);

/* What is returned lasts until lines_forget(), which must come before the image goes. */
const struct origin *origin_of(const struct image *image, u64 offset);
void lines_forget(void);

#endif
