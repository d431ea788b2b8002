// SPDX-License-Identifier: GPL-2.0-only
/*
 * The time between two timestamps is spread evenly over the instructions between
 * them, unless the thread was away for part of it. Then its instructions get no
 * more than they usually take, and the breaks share the rest. So the time of an
 * interrupt, or of a tracer that was off, is never that of the code around it.
 */
#include "threads/pace.h"

static bool is_stamp(const struct mark *mark)
{
	return mark->type == EVENT_TIME || mark->type == MARK_ARRIVAL;
}

/* What an instruction takes, or else @rate if nothing is known against it. */
static double usual_rate(const struct pace *pace, double rate, bool loose)
{
	if (pace->steady_count)
		return pace->steady_time / pace->steady_count;
	if (pace->loose_count)
		return pace->loose_time / pace->loose_count;
	return loose ? rate : 0;
}

static void share_out(struct pace *pace, const struct mark *marks, bool ends_in_break)
{
	double span = pace->until - pace->since, usual;
	size_t breaks = ends_in_break, late_breaks = ends_in_break;
	u64 count = 0;
	bool loose;

	for (size_t i = 0; i < pace->left; i++) {
		count += marks[i].count;
		if (is_break(&marks[i])) {
			breaks++;
			late_breaks += count > 0;
		}
	}
	/* With a timestamp from the thread's leaving and one more, it is most likely back. */
	loose = !late_breaks && pace->idle_stamps >= 2;
	pace->idle_stamps = count ? 1 : pace->idle_stamps + 1;
	pace->rate = span / (double)max_u64(count, 1);
	pace->pause = 0;
	if (!breaks) {
		pace->steady_time += count ? span : 0;
		pace->steady_count += (double)count;
		return;
	}
	usual = usual_rate(pace, pace->rate, loose);
	if (loose && count) {
		pace->loose_time += span;
		pace->loose_count += (double)count;
	}
	if (pace->rate > usual)
		pace->rate = usual;
	pace->pause = (span - pace->rate * (double)count) / (double)breaks;
}

/* Begin the next interval. Returns false if its end is not among @marks yet. */
bool pace_plan(struct pace *pace, const struct marks *marks, u64 origin)
{
	const struct mark *stamp = marks->next + pace->searched;

	while (stamp < marks->end && !is_stamp(stamp))
		stamp++;
	pace->searched = stamp - marks->next;
	if (stamp == marks->end && !marks->final)
		return false;
	pace->left = pace->searched + (stamp < marks->end);
	pace->searched = 0;
	pace->since = pace->until;
	pace->rate = 0;
	pace->pause = 0;
	if (stamp < marks->end && stamp->time) {
		double until = stamp->time > origin ? (double)(stamp->time - origin) : 0;

		if (until > pace->until)
			pace->until = until;
		if (pace->started)
			share_out(pace, marks->next, stamp->type == MARK_ARRIVAL);
		else
			pace->since = pace->until;
		pace->started = true;
	}
	pace->time = pace->since;
	return true;
}
