/* SPDX-License-Identifier: GPL-2.0-only */
/* The places where an image's file and its debug file may be. None of another build is used. */
#ifndef CSTRACE_SEARCH_H
#define CSTRACE_SEARCH_H

#include "program/image.h"

#define VDSO		"[vdso]"
#define DEBUG_ROOT	"/usr/lib/debug"

Elf *search_file(struct images *images, const struct image *image, const char **why);
void search_debug_files(struct images *images, struct image *image);
Elf *search_kernel_dwarf(struct images *images, const struct image *image, char *path);
Elf *search_open(struct images *images, const char *path, const struct build_id *id,
		 const char **why);
Elf *search_vet(Elf *elf, const struct build_id *id, const char **why);
char *build_id_path(const char *root, const char *directory, const struct build_id *id,
		    const char *suffix);
const char *why_not_opened(void);
bool has_line_tables(Elf *elf);

#endif
