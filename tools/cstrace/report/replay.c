// SPDX-License-Identifier: GPL-2.0-only
/*
 * Workers turn events into marks, and hand them in by turns, in the order of the
 * file. Without timestamps that is the best order known. With them a survey has
 * found the true one, and only a stretch that comes too early is held in memory.
 */
#include <stdlib.h>

#include "report/pace.h"
#include "report/replay.h"
#include "report/stretch.h"

#define MAX_UNSENT	BIT(21)		/* bytes of marks before a worker waits for its turn */

struct row {
	s32 id;
	struct track track;	/* without a player until the thread is selected */
	struct pace pace;
	struct stretch *due;	/* the next to be played */
};

/* What a worker has to hand in: marks, and where among them stretches begin. */
struct scribe {
	struct stretch_cutter cutter;
	struct buf marks, heads;
	u64 count;		/* instructions that are in no mark yet */
	bool switched;		/* to another thread, which has not resumed yet */
};

struct head {
	size_t first_mark;
	const struct thread *thread;
	s32 row, cpu;
	bool selected;
};

struct stage {
	struct track model;
	struct clock clock;
	struct survey survey;
	struct table rows;

	/* The stretch that is being handed in. */
	size_t nr_begun;
	struct row *row;
	bool wanted;
	struct stretch *stretch;	/* NULL without a survey */
};

static struct row *row_for(struct stage *stage, const struct head *head)
{
	struct row *row = table_obtain(&stage->rows, head->row, 0, sizeof(*row));
	struct track *track = &row->track;

	row->id = head->row;
	if (track->player || !head->selected)
		return row;
	*track = stage->model;
	track->state = zalloc(track->player->state_size);
	track->pid = head->thread ? head->thread->pid : head->row;
	track->tid = head->row;
	track->name = head->thread ? head->thread->name : "no known thread";
	if (track->player->open)
		track->player->open(track);
	return row;
}

static void play(struct row *row, const struct mark *marks, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		pace_mark(&row->pace, &row->track, &marks[i]);
}

static void arrive(const struct stage *stage, struct row *row, s32 cpu, u64 time)
{
	struct track *track = &row->track;

	pace_arrive(&row->pace, track, clock_time(&stage->clock, time));
	if (cpu != track->cpu && time && time <= stage->survey.horizon && !track->player->classic)
		track_forget(track);
	track->cpu = cpu;
}

/* Play what has been held, as far as its turn has come. */
static void catch_up(const struct stage *stage, struct row *row)
{
	for (; row->due && row->due->complete; row->due = row->due->next) {
		struct buf *held = &row->due->held;

		if (!held->len)
			continue;
		arrive(stage, row, row->due->cpu, row->due->time);
		play(row, (struct mark *)held->data, held->len / sizeof(struct mark));
		free(held->data);
		*held = (struct buf){};
	}
}

static void end_stretch(struct stage *stage)
{
	struct stretch *stretch = stage->stretch;

	if (!stretch)
		return;
	stretch->complete = true;
	if (stage->row->due != stretch)
		return;
	stage->row->due = stretch->next;
	catch_up(stage, stage->row);
}

static void begin_stretch(struct stage *stage, const struct head *head)
{
	struct stretch *stretch = NULL;

	end_stretch(stage);
	if (stage->nr_begun < stage->survey.nr)
		stretch = &stage->survey.stretches[stage->nr_begun++];
	stage->stretch = stretch;
	stage->row = row_for(stage, head);
	stage->wanted = head->selected;
	if (stretch && stretch->is_first)
		stage->row->due = stretch;
	if (stage->wanted && (!stretch || stage->row->due == stretch))
		arrive(stage, stage->row, head->cpu, stretch ? stretch->time : 0);
}

static void take_marks(struct stage *stage, const struct mark *marks, size_t nr)
{
	if (!stage->wanted)
		return;
	if (stage->stretch && stage->row->due != stage->stretch)
		buf_add(&stage->stretch->held, marks, nr * sizeof(*marks));
	else
		play(stage->row, marks, nr);
}

static void hand_in(struct worker *worker)
{
	struct scribe *own = worker->state;
	const struct head *heads = (struct head *)own->heads.data;
	const struct mark *marks = (struct mark *)own->marks.data;
	size_t done = 0;

	if (!marks)
		return;
	wait_for_turn(worker);
	for (size_t i = 0; i < own->heads.len / sizeof(*heads); i++) {
		take_marks(worker->shared, marks + done, heads[i].first_mark - done);
		done = heads[i].first_mark;
		begin_stretch(worker->shared, &heads[i]);
	}
	take_marks(worker->shared, marks + done, own->marks.len / sizeof(*marks) - done);
	own->marks.len = 0;
	own->heads.len = 0;
}

static struct mark *add_mark(struct scribe *own, enum event_type type, bool selected)
{
	struct mark *mark = (struct mark *)buf_reserve(&own->marks, sizeof(*mark));

	own->marks.len += sizeof(*mark);
	*mark = (struct mark){ .type = type, .selected = selected, .count = own->count };
	own->count = 0;
	return mark;
}

static void add_head(struct scribe *own, const struct walk_step *step)
{
	const struct follower *f = step->follower;
	struct head head = {
		.thread = follower_tid(f) > 0 ? f->locator.visit->thread : NULL,
		.row = own->cutter.row,
		.cpu = f->piece->source.cpu,
		.selected = step->thread_selected,
	};

	/* Instructions up to here belong to the stretch before. */
	if (own->count)
		add_mark(own, EVENT_END, step->selected);
	head.first_mark = own->marks.len / sizeof(struct mark);
	buf_add(&own->heads, &head, sizeof(head));
}

static struct place place_of(const struct spot *spot)
{
	return (struct place){ spot->address, spot->offset, spot->image, spot->symbol };
}

static void fill_mark(struct mark *mark, const struct event *event, const struct stage *stage)
{
	if (event->type == EVENT_TIME) {
		mark->time = clock_time(&stage->clock, event->value);
	} else if (event->type == EVENT_GAP) {
		mark->gap = event->gap;
	} else if (event->type == EVENT_EXEC) {
		mark->to.address = event->value;
	} else if (event->type == EVENT_EXCEPTION) {
		mark->to = place_of(&event->from);
		mark->exception = event->exception;
	} else if (event->type == EVENT_BRANCH || event->type == EVENT_RESUME) {
		mark->to = place_of(&event->to);
		mark->from = event->from.address;
		mark->kind = event->kind;
		mark->is_call = event->type == EVENT_BRANCH && event->value;
	}
}

static void on_step(struct worker *worker, const struct walk_step *step)
{
	const struct stage *stage = worker->shared;
	const struct event *event = step->event;
	struct scribe *own = worker->state;
	struct mark *mark;

	own->count += step->count;
	if (event->type != EVENT_BRANCH) {
		struct stretch_cutter before = own->cutter;

		if (stretch_begins(&own->cutter, step))
			add_head(own, step);
		own->switched |= before.open && before.row != own->cutter.row;
		if (event->type == EVENT_HW_ID || (event->type == EVENT_END && !own->count))
			return;
	} else if (event->kind < BRANCH_CALL && event->from.symbol == event->to.symbol &&
		   !stage->model.player->wants_runs) {
		return;
	}
	mark = add_mark(own, event->type, step->selected);
	fill_mark(mark, event, stage);
	if (event->type == EVENT_RESUME) {
		mark->after_break = event->value || own->switched;
		own->switched = false;
	}
	if (own->marks.len >= MAX_UNSENT)
		hand_in(worker);
}

static void finish(struct worker *worker)
{
	struct scribe *own = worker->state;

	free(own->marks.data);
	free(own->heads.data);
}

static int by_id(const void *left, const void *right)
{
	return compare(((const struct row *)left)->id, ((const struct row *)right)->id);
}

static void close_rows(struct stage *stage)
{
	struct row *rows = table_sorted(&stage->rows, sizeof(*rows), by_id);

	for (size_t i = 0; i < stage->rows.used; i++) {
		if (!rows[i].track.player)
			continue;
		pace_finish(&rows[i].pace, &rows[i].track);
		track_close(&rows[i].track);
		free(rows[i].track.state);
	}
	free(rows);
	table_free(&stage->rows);
}

void replay(struct recording *rec, const struct options *options, const struct player *player,
	    void *shared)
{
	const struct walker walker = {
		.detail = player->classic ? WALK_CALLS : WALK_RUNS,
		.quiet = player->quiet || rec->has_timestamps,
		.state_size = sizeof(struct scribe),
		.step = on_step,
		.flush = hand_in,
		.finish = finish,
	};
	struct stage stage = { .clock = clock_of(rec, options->timestamp_hz) };

	if (rec->has_timestamps)
		survey_stretches(&stage.survey, rec, options, player->quiet);
	if (!stage.survey.origin)
		stage.clock = (struct clock){ .unit = UNIT_INSTRUCTIONS };
	else if (player->in_ticks)
		stage.clock = (struct clock){ .unit = UNIT_TICKS };
	stage.model = (struct track){
		.player = player,
		.selection = &options->selection,
		.clock = &stage.clock,
		.shared = shared,
		.origin = clock_time(&stage.clock, stage.survey.origin),
		.cpu = -1,
		.told_cpu = -1,
	};
	if (player->start)
		player->start(shared, &stage.clock);
	walk(rec, options, &walker, &stage);
	end_stretch(&stage);
	close_rows(&stage);
	for (size_t i = 0; i < stage.survey.nr; i++)
		free(stage.survey.stretches[i].held.data);
	free(stage.survey.stretches);
}
