/* SPDX-License-Identifier: GPL-2.0-only */
/* The formats of cstrace export. A file adds one with DEFINE_FORMAT(). */
#ifndef CSTRACE_EXPORT_H
#define CSTRACE_EXPORT_H

#include "report/calltree.h"
#include "report/export/object.h"

/**
 * struct export_format - a format; it has one of the two ways to write
 * @name: what follows --format
 * @needs_lines: it is made from line tables, and without --object takes all that have one
 * @write_object: write what ran of one object
 * @write_stacks: write the instructions at each call stack
 */
struct export_format {
	const char *name;
	bool needs_lines;
	void (*write_object)(FILE *out, const struct object *object);
	void (*write_stacks)(FILE *out, const struct calltree *tree);
};

#define DEFINE_FORMAT(id)				\
	static const struct export_format id##_format;	\
	REGISTER(formats, id##_format);			\
	static const struct export_format id##_format

#endif
