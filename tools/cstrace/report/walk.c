// SPDX-License-Identifier: GPL-2.0-only
#include "report/walk.h"

/* One worker's place in its piece. It follows the walker's own state. */
struct cursor {
	struct walk_step step;
	u64 instructions;	/* in the piece, up to the last event */
	bool in_piece, cpu_selected, time_selected;
	s32 tid;
};

/* The walk in progress; the listener's one shared pointer is the report's. */
static struct {
	const struct walker *walker;
	const struct selection *selection;
	struct clock clock;
	struct period period;
	size_t cursor_at;
} walking;

static struct cursor *cursor_of(const struct worker *worker)
{
	return (struct cursor *)((u8 *)worker->state + walking.cursor_at);
}

static void set_time(struct cursor *cursor, u64 timestamp)
{
	u64 time = walking.selection->by_time ? clock_time(&walking.clock, timestamp) : 0;

	cursor->step.timestamp = timestamp;
	cursor->time_selected = time >= walking.period.from && time <= walking.period.to;
}

static void set_thread(struct cursor *cursor, const struct follower *f)
{
	const struct thread *thread = f->locator.visit->thread;

	cursor->tid = follower_tid(f);
	cursor->step.thread_selected = selection_has_thread(walking.selection,
							    thread ? thread->pid : -1, cursor->tid);
}

static void start_piece(struct cursor *cursor, const struct follower *f)
{
	cursor->step = (struct walk_step){ .follower = f };
	cursor->instructions = 0;
	cursor->in_piece = true;
	cursor->cpu_selected = selection_has_cpu(walking.selection, f->piece->source.cpu);
	set_thread(cursor, f);
	set_time(cursor, 0);
}

static void take_step(struct worker *worker, struct walk_step *step, const struct event *event,
		      u64 count)
{
	step->event = event;
	step->count = count;
	walking.walker->step(worker, step);
	if (event->type == EVENT_BRANCH || event->type == EVENT_RESUME)
		step->start = event->to;
	else
		step->start = spot_after(step->start, count);
}

static void on_event(struct worker *worker, const struct follower *f, const struct event *event)
{
	struct cursor *cursor = cursor_of(worker);
	struct walk_step *step = &cursor->step;
	u64 count;

	if (!walking.walker->step)
		return;
	if (!cursor->in_piece)
		start_piece(cursor, f);
	count = f->instructions - cursor->instructions;
	cursor->instructions = f->instructions;
	/* Instructions before a change of thread are the old one's. */
	if (!count && cursor->tid != follower_tid(f))
		set_thread(cursor, f);
	step->selected = step->thread_selected && cursor->cpu_selected && cursor->time_selected;

	if (walking.walker->detail == WALK_RUNS) {
		take_step(worker, step, event, count);
	} else {
		step->event = event;
		step->count = count;
		walking.walker->step(worker, step);
	}

	if (event->type == EVENT_TIME)
		set_time(cursor, event->value);
	if (cursor->tid != follower_tid(f))
		set_thread(cursor, f);
	cursor->in_piece = event->type != EVENT_END && f->piece->type == PIECE_TRACE;
}

void walk(struct recording *rec, const struct options *options, const struct walker *walker,
	  void *shared)
{
	size_t cursor_at = (walker->state_size | (__alignof__(struct cursor) - 1)) + 1;
	const struct listener listener = {
		.wants_flow = walker->detail != WALK_COUNTS,
		.calls_only = walker->detail == WALK_CALLS,
		.state_size = cursor_at + sizeof(struct cursor),
		.event = on_event,
		.flush = walker->flush,
		.finish = walker->finish,
	};

	walking.walker = walker;
	walking.selection = &options->selection;
	walking.clock = clock_of(rec, options->timestamp_hz);
	walking.period = selection_period(&options->selection, &walking.clock);
	walking.cursor_at = cursor_at;
	decode(rec, options->jobs, &listener, shared);
	if (!walker->quiet)
		verdict_tell(&rec->verdict);
}
