/* SPDX-License-Identifier: GPL-2.0-only */
/* Code made at run time, from the jit-PID.dump in which a runtime keeps a copy. */
#ifndef CSTRACE_JITDUMP_H
#define CSTRACE_JITDUMP_H

#include "program/space.h"

bool is_jitdump(const char *path);
void jitdump_read(struct image *image, const char *path, struct space *functions);

#endif
