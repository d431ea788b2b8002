/* SPDX-License-Identifier: GPL-2.0-only */
/* The tables that Go's runtime needs for its backtraces, and that a stripped program keeps. */
#ifndef CSTRACE_GOLANG_H
#define CSTRACE_GOLANG_H

#include "program/source.h"

struct go_bytes {
	const u8 *data;
	u64 size;
};

struct go_tables {
	u64 text;		/* the address from which functions are counted */
	u64 nr_functions;
	bool has_start_lines;	/* from Go 1.20 */
	struct go_bytes names, units, files, values, functions;
	struct go_bytes extras;	/* has the trees of inlined calls; may be empty */
};

bool go_find_tables(struct go_tables *go, Elf *elf);
void go_add_symbols(struct symbols *symbols, const struct go_tables *go);
void go_add_units(struct source *source, struct go_tables *go);

#endif
