/* SPDX-License-Identifier: GPL-2.0-only */
/* How often each line, function and conditional branch of an object's source ran. */
#ifndef CSTRACE_COVERAGE_H
#define CSTRACE_COVERAGE_H

#include "report/export/object.h"

/* The compiler can make many copies of a line or a function. Each has its own point. */
struct point {
	enum { POINT_FUNCTION, POINT_LINE, POINT_BRANCH } kind;
	const char *file;
	unsigned int line;
	u64 count;

	u64 address;		/* its first */
	u64 taken;		/* a branch's */
	bool by_gcc;		/* a line's */
	const char *name;	/* a function's, mangled */
	unsigned int last_line;	/* likewise */
};

struct coverage {
	struct point *points;	/* by file, kind and line */
	size_t nr;
};

void coverage_find(struct coverage *coverage, const struct object *object);
void coverage_free(struct coverage *coverage);

#endif
