/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the bytes of the AUX areas are: in the file, or in memory if they came by a stream. */
#ifndef CSTRACE_COPIES_H
#define CSTRACE_COPIES_H

#include "perfdata/perffile.h"

/* A stretch of a ring's AUX area that perf copied. */
struct aux_copy {
	s32 ring;
	u64 position;		/* in the ring, counted without wrapping */
	struct extent bytes;
	u8 *data;		/* NULL if they are in a file */
};

struct copies {
	struct aux_copy *list;	/* by ring and position, once sorted */
	size_t nr;
	u64 held_bytes;
};

void copies_add(struct copies *copies, const struct aux_copy *copy);
void copies_sort(struct copies *copies);
bool copies_reach(const struct copies *copies, s32 ring, u64 end);
const struct aux_copy *copies_find(const struct copies *copies, s32 ring, u64 start, u64 end);
void copies_drop(struct copies *copies, s32 ring, u64 end);
void copies_free(struct copies *copies);

#endif
