/* SPDX-License-Identifier: GPL-2.0-only */
/* The records about tasks and their mappings, from when they are read until they take effect. */
#ifndef CSTRACE_CHANGES_H
#define CSTRACE_CHANGES_H

#include "program/tasks.h"

struct change {
	u64 time, moment, number;
	u32 type;
	u16 misc;
	s32 pid, tid, parent_pid, parent_tid;
	char name[16];
	bool writable;
	struct inode inode;
	struct mapping mapping;
};

void changes_sort(struct change *changes, size_t nr);

#endif
