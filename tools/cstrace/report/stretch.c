// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "report/stretch.h"

/* Each worker has one. */
struct surveyor {
	struct stretch_cutter cutter;
	struct survey found;
	bool timed;		/* the open stretch has a timestamp of its own */
};

/* To be called with each step but branches. @cutter->row is then the step's. */
bool stretch_begins(struct stretch_cutter *cutter, const struct walk_step *step)
{
	const struct follower *f = step->follower;
	enum event_type type = step->event->type;
	s32 tid = follower_tid(f);
	s32 row = tid > 0 ? tid : NO_THREAD + (f->piece->source.cpu & 0xffff);
	bool begins = !cutter->open || cutter->row != row;

	if (type == EVENT_END || type == EVENT_HW_ID) {
		cutter->open = false;
		return false;
	}
	/* With nothing traced in between, a stay on another CPU looks like any exception. */
	if (f->locator.visit->comes_back)
		begins |= type == EVENT_RESUME || (type == EVENT_TIME && cutter->away);
	cutter->away = type == EVENT_EXCEPTION || (cutter->away && type == EVENT_TIME);
	cutter->open = f->piece->type == PIECE_TRACE;
	cutter->row = row;
	return begins;
}

static void add(struct survey *survey, const struct stretch *stretch)
{
	survey->stretches = grow(survey->stretches, survey->nr, sizeof(*stretch));
	survey->stretches[survey->nr++] = *stretch;
}

static void on_step(struct worker *worker, const struct walk_step *step)
{
	const struct event *event = step->event;
	struct surveyor *own = worker->state;
	struct stretch *open;

	if (event->type == EVENT_BRANCH)
		return;
	if (stretch_begins(&own->cutter, step)) {
		add(&own->found, &(struct stretch){
			.row = own->cutter.row,
			.cpu = step->follower->piece->source.cpu,
			.piece = step->follower->piece->number,
			.number = own->found.nr,
			.time = step->timestamp,
		});
		own->timed = false;
	}
	if (event->type != EVENT_TIME && event->type != EVENT_GAP)
		return;
	open = &own->found.stretches[own->found.nr - 1];
	if (event->type == EVENT_GAP) {
		open->overwritten |= event->gap.cause == GAP_OVERWRITTEN;
	} else if (!own->timed) {
		open->time = event->value;
		own->timed = true;
	}
}

static void finish(struct worker *worker)
{
	struct surveyor *own = worker->state;

	for (size_t i = 0; i < own->found.nr; i++)
		add(worker->shared, &own->found.stretches[i]);
	free(own->found.stretches);
}

static int by_file_order(const void *left, const void *right)
{
	const struct stretch *a = left, *b = right;

	return a->piece != b->piece ? compare(a->piece, b->piece) : compare(a->number, b->number);
}

static int by_row(const void *left, const void *right)
{
	const struct stretch *a = left, *b = right;

	return a->row != b->row ? compare(a->row, b->row) : by_file_order(a, b);
}

static int by_row_and_time(const void *left, const void *right)
{
	const struct stretch *a = left, *b = right;

	return a->row == b->row && a->time != b->time ? compare(a->time, b->time) : by_row(a, b);
}

/* What a snapshot overwrote lies just before the trace that follows the gap in the file. */
static void find_horizon(struct survey *survey)
{
	u64 following = 0;

	for (size_t i = survey->nr; i; i--) {
		struct stretch *stretch = &survey->stretches[i - 1];

		following = stretch->time ?: following;
		if (!stretch->overwritten)
			continue;
		stretch->time = following;
		survey->horizon = max_u64(survey->horizon, following);
	}
}

static void link_by_time(struct survey *survey)
{
	struct stretch *all = survey->stretches, *sorted = zalloc(survey->nr * sizeof(*all));

	for (size_t i = 0; i < survey->nr; i++) {
		all[i].number = i;
		sorted[i] = all[i];
	}
	sort(sorted, survey->nr, sizeof(*all), by_row);
	for (size_t i = 1; i < survey->nr; i++)
		if (!sorted[i].time && sorted[i - 1].row == sorted[i].row)
			sorted[i].time = sorted[i - 1].time;
	sort(sorted, survey->nr, sizeof(*all), by_row_and_time);
	for (size_t i = 0; i < survey->nr; i++) {
		struct stretch *stretch = &all[sorted[i].number];

		stretch->time = sorted[i].time;
		stretch->is_first = !i || sorted[i - 1].row != stretch->row;
		if (!stretch->is_first)
			all[sorted[i - 1].number].next = stretch;
		if (stretch->time && (!survey->origin || stretch->time < survey->origin))
			survey->origin = stretch->time;
	}
	free(sorted);
}

/* The caller frees @survey->stretches. */
void survey_stretches(struct survey *survey, struct recording *rec, const struct options *options,
		      bool quiet)
{
	const struct walker walker = {
		.detail = WALK_CALLS,
		.quiet = quiet,
		.state_size = sizeof(struct surveyor),
		.step = on_step,
		.finish = finish,
	};

	walk(rec, options, &walker, survey);
	sort(survey->stretches, survey->nr, sizeof(*survey->stretches), by_file_order);
	find_horizon(survey);
	link_by_time(survey);
}
