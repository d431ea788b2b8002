/* SPDX-License-Identifier: GPL-2.0-only */
/* A kernel module's code from its .ko file, for a recording that has no kcore. */
#ifndef CSTRACE_MODULE_H
#define CSTRACE_MODULE_H

#include "program/image.h"

void module_load(struct image *image);
char *module_name(const char *path);

#endif
