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
	const struct images *images;
	char *path;		/* as recorded */
	char *name;		/* the same, fit to print */
	struct build_id id;
	bool has_namesakes;	/* files in several containers had its path */

	/* Set by image_load(), and constant from then on. */
	bool tried;
	char *problem;		/* why there are no bytes, with the name in front */
	Elf *elf;		/* NULL for bare bytes, which have no segments */
	Elf *debug;		/* its separate debug file, or NULL */
	Elf *shared_debug;	/* what dwz has moved out of that, or NULL */
	bool is_module;		/* the bytes are its code as the kernel lays it out */
	bool is_kcore;		/* they are the kernel's and all modules', as they ran */
	const u8 *bytes;
	size_t size;
	u64 entry, init;	/* offsets of e_entry and DT_INIT, or NO_OFFSET */
	struct symbols symbols;
};

struct images {
	const char *symfs, *buildid_dir;
	const char *offered;	/* see images_offer() */
	int (*open_kept)(void *keeper, const char *path, size_t nth);	/* see input/live.h */
	void *keeper;
	char *release;		/* of the kernel that was recorded on */
	struct table table;
	pthread_mutex_t lock;	/* covers loading, and what follows */
	struct table archives;	/* see packed.h */
	int *fds;		/* of files with DWARF, beside which libdw looks for more */
	size_t nr_fds;
};

void images_init(struct images *images, const char *symfs, const char *buildid_dir);
void images_free(struct images *images);
struct image *images_get(struct images *images, const char *path, const struct build_id *id);
struct image *images_get_mapped(struct images *images, const char *path, const struct build_id *id,
				u64 *offset);
struct image *images_get_named(struct images *images, const char *path);
struct image *images_get_kernel(struct images *images, const char *directory);
bool image_load(struct images *images, struct image *image);
bool image_load_bare(struct image *image, const char *path);
void image_refuse(struct image *image, const char *why);
bool image_is_anonymous(const struct image *image);
void images_offer(struct images *images, const char *path);
struct build_id build_id_of(Elf *elf);

/* The user's debug files, which serve all recordings. */
int debug_files_add(const char *path);
void debug_files_forget(bool warn_of_unused);

#endif
