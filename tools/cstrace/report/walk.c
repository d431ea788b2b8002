// SPDX-License-Identifier: GPL-2.0-only
#include "report/walk.h"

/* One worker's place in its piece. It follows the walker's own state. */
struct cursor {
	struct walk_step step;
	u64 instructions;	/* in the piece, up to the last event */
	bool in_piece, cpu_selected, time_selected;
	s32 tid;
	const struct image *unnamed_in;
	const struct symbols *stand_ins;	/* of that image */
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

static void name_spot(struct cursor *cursor, struct spot *spot)
{
	u64 end;

	if (spot->symbol || !spot->image)
		return;
	if (cursor->unnamed_in != spot->image)
		cursor->stand_ins = stand_ins(spot->image);
	cursor->unnamed_in = spot->image;
	spot->symbol = symbols_find(cursor->stand_ins, spot->offset, &end);
	spot->into = spot->symbol ? spot->offset - spot->symbol->start : 0;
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

/* Step over the ends of functions that @count instructions cross. Returns those left. */
static u64 run_on(struct worker *worker, struct walk_step *step, u64 count)
{
	while (step->start.symbol &&
	       step->start.offset + (count - 1) * INSN_SIZE >= step->start.symbol->end) {
		u64 end = max_u64(step->start.symbol->end, step->start.offset);
		u64 within = (end - step->start.offset + INSN_SIZE - 1) / INSN_SIZE;
		struct event event = {
			.type = EVENT_BRANCH,
			.kind = BRANCH_NONE,
			.from = spot_after(step->start, within - 1),
			.to = spot_after(step->start, within),
		};

		event.to.symbol = symbol_or_stand_in(event.to.image, event.to.offset);
		event.to.into = event.to.symbol ? event.to.offset - event.to.symbol->start : 0;
		take_step(worker, step, &event, within);
		count -= within;
	}
	return count;
}

static void take_run(struct worker *worker, struct cursor *cursor, const struct event *event,
		     u64 count)
{
	struct event named;

	if (count)
		count = run_on(worker, &cursor->step, count);
	if ((event->from.image && !event->from.symbol) || (event->to.image && !event->to.symbol)) {
		named = *event;
		name_spot(cursor, &named.from);
		name_spot(cursor, &named.to);
		event = &named;
	}
	take_step(worker, &cursor->step, event, count);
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
		take_run(worker, cursor, event, count);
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
