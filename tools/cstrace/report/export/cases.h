/* SPDX-License-Identifier: GPL-2.0-only */
/* A case label has no instruction and no debug information, so only the source shows it. */
#ifndef CSTRACE_CASES_H
#define CSTRACE_CASES_H

#include "util.h"

struct cases {
	const char *path;
	enum { LINE_OTHER, LINE_CASE, LINE_END } *lines;
	size_t nr;
};

unsigned int cases_label(struct cases *cases, const char *path, unsigned int after,
			 unsigned int line);
void cases_free(struct cases *cases);

#endif
