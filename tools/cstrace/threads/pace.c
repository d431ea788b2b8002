// SPDX-License-Identifier: GPL-2.0-only
/*
 * The time between two timestamps is spread evenly over the instructions between
 * them, unless the thread was away for part of it. Then its instructions get no
 * more than they usually take, and the breaks share the rest. So the time of an
 * interrupt, or of a tracer that was off, is never that of the code around it.
 */
#include "threads/pace.h"

#define SLACK		2
#define MOST_IN_TICK	1024	/* instructions that a CPU may run before its clock moves */

static bool is_stamp(const struct mark *mark)
{
	return mark->type == EVENT_TIME || mark->type == MARK_ARRIVAL;
}

/* What an instruction takes, or 0 if that is not known yet. */
static double usual_rate(const struct pace *pace)
{
	if (pace->steady_count)
		return pace->steady_time / pace->steady_count;
	return pace->loose_count ? pace->loose_time / pace->loose_count : 0;
}

/*
 * An interval that ends just after an exception, or begins just before a resumption, is
 * "loose". A tracer should have sent those timestamps as the thread left and came back,
 * so they are believed unless that makes its code much slower than usual.
 */
static void share_out(struct pace *pace, const struct mark *marks, bool ends_in_break)
{
	double span = pace->until - pace->since, usual = usual_rate(pace);
	bool leaves = false, loose = !ends_in_break && !pace->stalled;
	size_t breaks = ends_in_break, early = 0;
	u64 count = 0;

	for (size_t i = 0; i < pace->left; i++) {
		count += marks[i].count;
		if (marks[i].type == EVENT_BRANCH || marks[i].type == EVENT_CYCLES ||
		    is_stamp(&marks[i]))
			continue;
		leaves = marks[i].type == EVENT_EXCEPTION &&
			 !is_kernel_address(marks[i].to.address);
		if (is_break(&marks[i])) {
			breaks++;
			early += i < pace->stalled;
			loose &= !count && pace->idle_stamps >= 2;
		}
	}
	breaks += leaves && !ends_in_break;
	/* A break that ended while the clock stood still was short, and a later one may be long. */
	pace->pausing = pace->left;
	if (early < breaks) {
		breaks -= early;
		pace->pausing -= pace->stalled;
	}
	pace->idle_stamps = count ? 1 : pace->idle_stamps + 1;
	pace->rate = span / (double)max_u64(count, 1);
	pace->pause = 0;
	if (!breaks) {
		pace->steady_time += count ? span : 0;
		pace->steady_count += (double)count;
	} else if (count && loose && (!usual || pace->rate <= SLACK * usual)) {
		pace->loose_time += span;
		pace->loose_count += (double)count;
	} else {
		if (pace->rate > usual)
			pace->rate = usual;
		pace->pause = (span - pace->rate * (double)count) / (double)breaks;
	}
}

/* The timestamp that ends the next interval, or the end of @marks. */
static const struct mark *find_stamp(struct pace *pace, const struct marks *marks, u64 origin)
{
	const struct mark *mark = marks->next + pace->searched;

	for (; mark < marks->end; mark++) {
		pace->searched_count += mark->count;
		if (!is_stamp(mark))
			continue;
		/* A clock that has stood still for so long will catch up with a jump. */
		if (mark->type != EVENT_TIME || pace->searched_count <= MOST_IN_TICK ||
		    !pace->started || mark->time != origin + (u64)pace->until)
			break;
		pace->stalled = mark + 1 - marks->next;
	}
	return mark;
}

/* Begin the next interval. Returns false if its end is not among @marks yet. */
bool pace_plan(struct pace *pace, const struct marks *marks, u64 origin)
{
	const struct mark *stamp = find_stamp(pace, marks, origin);

	pace->searched = stamp - marks->next;
	if (stamp == marks->end && !marks->final)
		return false;
	pace->left = pace->searched + (stamp < marks->end);
	pace->searched = 0;
	pace->searched_count = 0;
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
	pace->stalled = 0;
	pace->time = pace->since;
	return true;
}
