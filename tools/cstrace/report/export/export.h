/* SPDX-License-Identifier: GPL-2.0-only */
/* The formats of cstrace export. A file adds one with DEFINE_FORMAT(). */
#ifndef CSTRACE_EXPORT_H
#define CSTRACE_EXPORT_H

#include "report/calltree.h"
#include "report/export/object.h"
#include "report/export/sites.h"

/**
 * struct export_format - a format; it has one of the three ways to write
 * @name: what follows --format
 * @needs_object: it describes one object; else --object only selects
 * @needs_lines: it is made from line tables, and without --object takes all that have one
 * @needs_all_trace: it says what never ran, which a part of the trace cannot show
 * @weighs: it can take time or cycles for instructions
 * @write_object: write what ran of one object
 * @write_stacks: write the instructions at each stack of functions
 * @write_sites: write the code that ran at each stack of calls; @object is set if needed
 */
struct export_format {
	const char *name;
	bool needs_object, needs_lines, needs_all_trace, weighs;
	void (*write_object)(FILE *out, const struct object *object);
	void (*write_stacks)(FILE *out, const struct calltree *tree);
	void (*write_sites)(FILE *out, const struct sites *sites, const struct object *object);
};

#define DEFINE_FORMAT(id)				\
	static const struct export_format id##_format;	\
	REGISTER(formats, id##_format);			\
	static const struct export_format id##_format

#endif
