// SPDX-License-Identifier: GPL-2.0-only
/*
 * The time between two timestamps is spread evenly over the instructions between
 * them, unless the thread was away for part of it. Then its instructions get no
 * more than they usually take, with some slack, and the breaks share the rest.
 */
#include <stdlib.h>

#include "report/pace.h"

#define SLACK		2
#define MAX_WAITING	BIT(23)		/* bytes, should the timestamps stop */

/* A thread that has a timestamp from its leaving and another from its return needs no guess. */
static bool is_break(const struct pace *pace, const struct mark *mark, u64 count_before)
{
	return mark->type == EVENT_RESUME && (count_before || pace->idle_stamps < 2) &&
	       (mark->after_break || !is_kernel_address(mark->to.address));
}

static void release(struct pace *pace, struct track *track, double until, bool ends_in_break)
{
	const struct mark *marks = (struct mark *)pace->waiting.data;
	size_t nr = pace->waiting.len / sizeof(*marks), breaks = ends_in_break;
	double span = until - pace->time, time = pace->time, rate, pause = 0;
	u64 count = 0, done = 0;

	for (size_t i = 0; i < nr; i++) {
		count += marks[i].count;
		breaks += is_break(pace, &marks[i], count);
	}
	rate = span / (double)max_u64(count, 1);
	if (breaks && !track->player->classic) {
		double usual = pace->steady_count ? pace->steady_time / pace->steady_count : 0;

		if (rate > SLACK * usual)
			rate = SLACK * usual;
		pause = (span - rate * (double)count) / (double)breaks;
	} else if (count) {
		pace->steady_time += span;
		pace->steady_count += (double)count;
	}
	for (size_t i = 0; i < nr; i++) {
		double now;

		done += marks[i].count;
		if (pause > 0 && is_break(pace, &marks[i], done))
			time += pause;
		now = time + rate * (double)done;
		track_mark(track, &marks[i], now > track->time ? now : track->time);
	}
	pace->waiting.len = 0;
	pace->time = until;
	pace->idle_stamps = count ? 1 : pace->idle_stamps + 1;
	if (until > track->time)
		track->time = until;
}

static void stamp(struct pace *pace, struct track *track, u64 time, bool ends_in_break)
{
	double until = time > track->origin ? (double)(time - track->origin) : 0;

	if (!pace->started)
		pace->time = until;
	pace->started = true;
	release(pace, track, until > pace->time ? until : pace->time, ends_in_break);
}

void pace_mark(struct pace *pace, struct track *track, const struct mark *mark)
{
	if (track->clock->unit == UNIT_INSTRUCTIONS) {
		track_mark(track, mark, track->time + (double)mark->count);
		return;
	}
	buf_add(&pace->waiting, mark, sizeof(*mark));
	if (mark->type == EVENT_TIME)
		stamp(pace, track, mark->time, false);
	else if (pace->waiting.len >= MAX_WAITING)
		release(pace, track, pace->time, false);
}

/* What follows is other trace than what went before, and starts at @time. */
void pace_arrive(struct pace *pace, struct track *track, u64 time)
{
	if (track->clock->unit != UNIT_INSTRUCTIONS)
		stamp(pace, track, time, true);
}

void pace_finish(struct pace *pace, struct track *track)
{
	release(pace, track, pace->time, false);
	free(pace->waiting.data);
}
