/* SPDX-License-Identifier: GPL-2.0-only */
/* The source line of an instruction, and the inlined calls that it is in. Any thread may call. */
#ifndef CSTRACE_LINES_H
#define CSTRACE_LINES_H

#include "program/image.h"

struct source_frame {
	char *function;		/* demangled; NULL for the outermost, which has a symbol */
	const char *linkage_name;	/* NULL if unknown */
	const char *file;	/* likewise */
	unsigned int line, discriminator;
	unsigned int start_line;	/* of the function, or 0 */
};

/* Where one instruction came from: the innermost frame first, and never none. */
struct origin {
	struct source_frame *frames;
	size_t nr;
};

/* What is returned lasts until lines_forget(), which must come before the image goes. */
const struct origin *origin_of(const struct image *image, u64 offset);
void lines_forget(void);

#endif
