/* SPDX-License-Identifier: GPL-2.0-only */
/* Each thread's calls over time, in one of two formats. */
#ifndef CSTRACE_TIMELINE_H
#define CSTRACE_TIMELINE_H

#include "report/command.h"
#include "report/excerpt.h"

int timeline_vet(const struct options *options);
int timeline_write(struct decoder *decoder, const struct options *options);

bool timeline_play(struct decoder *decoder, const struct options *options,
		   const struct player *player, void *shared);
bool timeline_json(struct decoder *decoder, const struct options *options);
bool timeline_perfetto(struct decoder *decoder, const struct options *options);

/* A fiber is shown as a thread, with an ID that no thread can have. */
static inline s32 timeline_tid(const struct track *track)
{
	return track->fiber ? (s32)(0x20000000 + track->fiber) : track->tid;
}

char *timeline_track_name(const struct track *track);

#endif
