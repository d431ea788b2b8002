/* SPDX-License-Identifier: GPL-2.0-only */
/* A file that a linker made, and what of it ran, by the addresses that it was linked for. */
#ifndef CSTRACE_OBJECT_H
#define CSTRACE_OBJECT_H

#include "report/export/ranges.h"

/* Where an object's code lies in an image. */
struct placement {
	const struct image *image;
	bool in_kernel;
	u64 start, size, bias;	/* if so: its addresses, and those of the image minus them */
};

struct object {
	const char *path;
	const struct options *options;
	/* Of its build, with line tables if any has them. NULL while only its name is known. */
	const struct image *image;
	bool recorded;		/* some recording has it */
	struct table placements;	/* by image, in the recordings that are open */
	struct edges edges;
};

/* A module's addresses are offsets in its .text. */
static inline bool is_module(const struct object *object)
{
	return object->image->is_module;
}

int object_open(struct object *object, struct images *named, const struct options *options);
bool object_is_image(const struct object *object, const struct image *image);
int object_vet_build(struct object *object, struct decoder *decoder);
int object_place(struct object *object, struct decoder *decoder);
void object_place_at(struct object *object, const struct image *image);
u64 object_address(const struct object *object, const struct image *image, u64 offset);
const u8 *object_code(const struct object *object, u64 address, u64 size);
void object_add(struct object *object, const struct table *by_image);
int object_open_late(struct object *object, struct images *named, struct decoder *decoder);
void object_close(struct object *object);

#endif
