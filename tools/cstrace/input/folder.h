/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Arm's snapshot folders, which debuggers write: buffers of trace, the registers
 * of their sources, and for each core the memory that its code was in.
 */
#ifndef CSTRACE_FOLDER_H
#define CSTRACE_FOLDER_H

#include "input/piece.h"
#include "trace/frames.h"

struct folder_source {
	enum { SOURCE_UNKNOWN, SOURCE_TRACER, SOURCE_OLD_TRACER, SOURCE_MESSAGES } kind;
	struct tracer tracer;
	s32 cpu;		/* cores are numbered in the order of snapshot.ini */
	const struct space *space;
};

struct folder_buffer {
	char *name;
	int fd;
	u64 size;
	bool raw, from_port, from_probe;
	bool has_tracer, has_messages;	/* by its sources; an STM or ITM sends messages */
	bool is_spare;		/* it repeats trace that an earlier choice has */
	struct folder_source sources[NR_TRACE_IDS + 1];
};

struct folder {
	struct folder_buffer *buffers;
	size_t nr_buffers;
};

bool is_folder(const char *path);
int folder_read(struct recording *rec, const char *directory);
void folder_split(struct recording *rec, void (*take)(void *context, const struct piece *piece),
		  void *context);
void folder_free(struct folder *folder);

#endif
