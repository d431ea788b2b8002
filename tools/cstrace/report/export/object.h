/* SPDX-License-Identifier: GPL-2.0-only */
/* A file that a linker made, and what of it ran, by the addresses that it was linked for. */
#ifndef CSTRACE_OBJECT_H
#define CSTRACE_OBJECT_H

#include "report/export/ranges.h"

struct object {
	const char *path;
	const struct image *image;	/* of its build, with line tables if any has them */
	bool is_module;		/* its addresses are offsets in .text */
	bool recorded;		/* some recording has it */
	struct edges edges;
};

/* Where an object's code lies in an image. */
struct placement {
	const struct image *image;
	bool in_kernel;
	u64 start, size, bias;	/* if so: its addresses, and those of the image minus them */
};

struct placements {
	struct placement *list;
	size_t nr;
};

int object_open(struct object *object, struct images *named, const char *path);
bool object_is_image(const struct object *object, const struct image *image);
int object_place(struct object *object, struct decoder *decoder, struct placements *placements);
void object_add(struct object *object, const struct placement *placement,
		const struct table *by_image, const char *symbol);
void object_close(struct object *object);

#endif
