/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A program may be rebuilt or upgraded while it is recorded, and only the last
 * file is still at its path. Without build IDs, the inodes tell the files apart. One
 * that was overwritten in place shows only by the time of that write.
 */
#ifndef CSTRACE_VERSIONS_H
#define CSTRACE_VERSIONS_H

#include "perfdata/records.h"
#include "program/image.h"

/* As an MMAP2 record has it. */
struct inode {
	u64 device, number;
	u64 generation;		/* 0 if perf took the mapping from /proc */
};

/* All zeros is empty. */
struct versions {
	struct table table;	/* by image and device */
	u64 first_time, last_time;	/* of the mappings, by perf's clock */
	u64 began, ended;	/* the writing of the recording, in ns of the wall clock, or 0 */
	bool is_estimate;	/* @began is, as the file has no time of birth of its own */
};

void versions_note(struct versions *versions, const struct image *image, const struct inode *inode,
		   const struct record *record);
void versions_date(struct versions *versions, int recording);
bool versions_use(struct versions *versions, const char *symfs, const struct image *image,
		  const struct inode *inode, u64 moment, u64 time);

#endif
