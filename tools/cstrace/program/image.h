/* SPDX-License-Identifier: GPL-2.0-only */
/* The files that held the traced code: finding the right ones, and loading them on demand. */
#ifndef CSTRACE_IMAGE_H
#define CSTRACE_IMAGE_H

#include <pthread.h>

#include "program/symbols.h"
#include "table.h"

#define BUILD_ID_MAX	20
#define NO_OFFSET	(~0ULL)

struct build_id {
	u8 bytes[BUILD_ID_MAX];
	u8 len;
};

struct image {
	char *path;		/* as recorded */
	char *name;		/* the same, fit to print */
	struct build_id id;
	bool has_namesakes;	/* files in several containers had its path */

	/* Set by image_load(), and constant from then on. */
	bool tried;
	char *problem;		/* why there are no bytes, with the name in front */
	Elf *elf;		/* NULL for bare bytes, which have no segments */
	Elf *debug;		/* its separate debug file, or NULL */
	const u8 *bytes;
	size_t size;
	u64 entry, init;	/* offsets of e_entry and DT_INIT, or NO_OFFSET */
	struct symbols symbols;
};

struct images {
	const char *symfs, *buildid_dir;
	const char *offered;	/* see images_offer() */
	char *release;		/* of the kernel that was recorded on */
	struct table table;
	pthread_mutex_t lock;	/* covers loading */
};

void images_init(struct images *images, const char *symfs, const char *buildid_dir);
void images_free(struct images *images);
struct image *images_get(struct images *images, const char *path, const struct build_id *id);
struct image *images_get_kernel(struct images *images, const char *directory);
bool image_load(struct images *images, struct image *image);
bool image_load_bare(struct image *image, const char *path);
void image_refuse(struct image *image, const char *why);
bool image_is_anonymous(const struct image *image);
void images_offer(struct images *images, const char *path);
Elf *image_open_named(const char *path);

#endif
