/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading files that a recording names, and keeping a stream. */
#ifndef CSTRACE_FILE_H
#define CSTRACE_FILE_H

#include "util.h"

int file_open_regular(const char *path, u64 *size);
bool file_read(int fd, void *to, size_t len, u64 offset);
bool file_write(int fd, const void *from, size_t len);
int file_temporary(void);
int file_spool(int copy, const void *start, size_t len, int fd, const char *name);

#endif
