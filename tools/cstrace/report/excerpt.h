/* SPDX-License-Identifier: GPL-2.0-only */
/* One call of a track with all its callees, kept to be played again if it turns out to matter. */
#ifndef CSTRACE_EXCERPT_H
#define CSTRACE_EXCERPT_H

#include "decoder.h"

/* All zeros is empty. */
struct excerpt {
	struct track track;	/* as it was when the call ended, but for its stack */
	struct happening *list;
	size_t nr;
};

void excerpt_enter(struct excerpt *excerpt, const struct track *track, const struct frame *frame);
void excerpt_leave(struct excerpt *excerpt, const struct track *track, double negligible);
void excerpt_note(struct excerpt *excerpt, const struct track *track, const char *name,
		  const char *detail);
void excerpt_play(const struct excerpt *excerpt, const struct player *player, void *shared);
char *excerpt_cause(const struct excerpt *excerpt);
void excerpt_empty(struct excerpt *excerpt);

#endif
