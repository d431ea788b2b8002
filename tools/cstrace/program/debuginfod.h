/* SPDX-License-Identifier: GPL-2.0-only */
/* Files by their build ID, from the servers that the user has put into DEBUGINFOD_URLS. */
#ifndef CSTRACE_DEBUGINFOD_H
#define CSTRACE_DEBUGINFOD_H

#include "program/image.h"

enum served { SERVED_CODE, SERVED_DEBUG };

int debuginfod_fetch(const struct build_id *id, enum served what, const char *name);

#endif
