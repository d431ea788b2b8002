/* SPDX-License-Identifier: GPL-2.0-only */
/* The function whose call ends a capture: finding it, and watching for it. */
#ifndef CSTRACE_TRIGGER_H
#define CSTRACE_TRIGGER_H

#include "machine/ring.h"
#include "machine/whereabouts.h"

/* All zeros is ready for use. */
struct trigger {
	struct whereabouts where;
	char *filter;		/* that stops a tracer there */
	int *breakpoints;	/* one for each thread, and for the threads that it starts */
	size_t nr_breakpoints;
	struct event_ring *rings;	/* in the kernel: one for each CPU, which all tasks hit */
	size_t nr_rings;
	bool unwatchable, was_called;
};

int trigger_find(struct trigger *trigger, const struct ids *processes,
		 const struct options *options);
bool trigger_is_at(const struct trigger *trigger, const struct spot *spot);
bool trigger_is_watched(const struct trigger *trigger);
void trigger_watch(struct trigger *trigger, const struct ids *processes);
bool trigger_was_called(struct trigger *trigger);
void trigger_take_hits(struct trigger *trigger, const struct ids *processes);
void trigger_unwatch(struct trigger *trigger);
void trigger_free(struct trigger *trigger);

#endif
