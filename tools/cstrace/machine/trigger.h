/* SPDX-License-Identifier: GPL-2.0-only */
/* The function whose call ends a capture: finding it in the processes, and watching for it. */
#ifndef CSTRACE_TRIGGER_H
#define CSTRACE_TRIGGER_H

#include "machine/proc.h"
#include "program/image.h"

/* All zeros is ready for use. */
struct trigger {
	char *object;		/* the path of its file */
	u64 *offsets;		/* in that, of its clones and inlined copies too */
	size_t nr_offsets;
	char *filter;		/* that stops a tracer there */
	int *breakpoints;	/* one for each thread, and for the threads that it starts */
	size_t nr_breakpoints;
	bool unwatchable, was_called;
};

int trigger_find(struct trigger *trigger, const struct ids *processes, const char *symbol,
		 const char *object);
bool trigger_is_at(const struct trigger *trigger, const struct image *image, u64 offset);
bool trigger_is_watched(const struct trigger *trigger);
void trigger_watch(struct trigger *trigger, const struct ids *processes);
bool trigger_was_called(struct trigger *trigger);
void trigger_unwatch(struct trigger *trigger);
void trigger_free(struct trigger *trigger);

#endif
