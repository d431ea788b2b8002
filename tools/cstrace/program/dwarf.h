/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading units of source from DWARF: whole, split, or with line tables alone. */
#ifndef CSTRACE_DWARF_H
#define CSTRACE_DWARF_H

#include "program/source.h"

struct dwarf_reader *dwarf_add_units(struct source *source, const struct image *image,
				     bool without_go);
void dwarf_reader_free(struct dwarf_reader *reader);

#endif
