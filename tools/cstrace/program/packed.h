/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Libraries that are mapped straight from an archive, as Android does from an APK.
 * They are stored whole, each from the start of a page. Hold the lock of the images.
 */
#ifndef CSTRACE_PACKED_H
#define CSTRACE_PACKED_H

#include "program/image.h"

struct packed {
	u64 offset;
	char *path;		/* "ARCHIVE!/MEMBER", as simpleperf writes it too */
};

const struct packed *packed_at(struct images *images, const char *path, u64 offset);
Elf *packed_open(struct images *images, const struct image *image, const char **why);
void packed_forget(struct images *images);

#endif
