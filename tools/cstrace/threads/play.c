// SPDX-License-Identifier: GPL-2.0-only
/*
 * Workers turn events into marks, and flow/order.c hands these back by thread. A
 * thread plays them at once, unless it needs to see further: to the next timestamp,
 * or beyond a landing. A fiber may have been suspended by another thread, so a
 * switch also waits until all others have been played up to its time.
 */
#include <stdlib.h>

#include "flow/order.h"
#include "threads/pace.h"
#include "threads/reading.h"
#include "threads/stack.h"

#define MAX_UNSENT	BIT(18)		/* bytes of marks before a worker waits for its turn */
#define MAX_QUEUED	BIT(24)		/* and before a thread stops waiting for more */
#define MAX_TIED	8

struct actor {
	struct runner runner;
	struct pace pace;
	struct buf queue;
	size_t played;		/* bytes at its start */
	char name[16];
	void *state;		/* the player's */
	size_t place;		/* among those that wait, from 1; or 0 */
};

struct play {
	struct stage stage;
	const struct decoder *decoder;
	struct order *order;
	struct actor **waiting;		/* with marks or a landing still to be played */
	struct actor *latest;		/* that has had a stretch */
	size_t nr_waiting, most_waiting, nr_switching;
	bool timed, finished;
};

/* Each worker has one. */
struct own {
	struct scribe scribe;
	struct cursor cursor;
	struct cycle_rate cycles;
	size_t cycles_end;	/* of the mark that waits for that rate, or 0 */
	s32 tid;
	bool switched;		/* to another thread, which has not resumed yet */
};

static u64 origin_of_play(const struct play *play)
{
	return clock_time(play->stage.clock, order_origin(play->order));
}

static struct actor *new_actor(struct play *play, const struct strand *strand)
{
	const struct thread *thread = strand->thread;
	s32 pid = thread ? thread->pid : strand->id;
	struct actor *actor;
	struct track *track;

	if (!selection_has_process(play->decoder->settings.selection, thread ? pid : -1))
		return NULL;
	actor = zalloc(sizeof(*actor));
	actor->state = zalloc(play->stage.player->thread_state_size);
	actor->runner = (struct runner){
		.stage = &play->stage,
		.process = table_obtain(&play->stage.processes, pid, 0, sizeof(struct process)),
		.stack = stack_new(&play->stage),
	};
	actor->runner.process->nr_runners++;
	track = &actor->runner.stack->track;
	track->thread_state = actor->state;
	track->pid = pid;
	track->tid = strand->id;
	track->cpu = -1;
	track->name = actor->name;
	return actor;
}

/* What rules_run() does for nearly all marks. Returns false if this one needs more. */
static inline bool run_plainly(struct runner *runner, const struct mark *mark, double time)
{
	const struct stage *stage = runner->stage;
	struct track *track = &runner->stack->track;

	if (stage->by || stage->roles.inlined.selected ||
	    mark->selected != runner->stack->selected || time < track->time)
		return false;
	track->time = time;
	track->weight = mark->count;
	if (stage->player->run && track->depth > track->hidden)
		stage->player->run(track, mark->count);
	if (!mark->stays)
		track->here = spot_after(track->here, mark->count);
	runner->last_active = time;
	runner->idle = false;
	return true;
}

static void play_mark(struct play *play, struct actor *actor, const struct mark *mark)
{
	struct runner *runner = &actor->runner;
	double time = play->timed ? pace_run(&actor->pace, mark) :
				    runner->stack->track.time + mark->count;

	if (mark->count && !run_plainly(runner, mark, time))
		rules_run(runner, mark, time);
	if (play->timed)
		time = pace_pass(&actor->pace, mark);
	if (mark->stays && mark->count) {
		runner->stack->track.here = mark->to;
	} else if (mark->type == MARK_ARRIVAL) {
		if (mark->after_loss)
			rules_forget(runner);
		if (!runner->stack->opened)
			runner->stack->track.time = time;
		runner->stack->track.cpu = mark->cpu;
	} else if (mark->type == EVENT_CYCLES) {
		runner->cycle_rate = mark->cycle_rate;
	} else if (mark->type != EVENT_TIME && mark->type != EVENT_END) {
		rules_apply(runner, mark, time);
	}
}

/* Whether it is at a switch, which must wait for its time. */
static bool switches(const struct actor *actor)
{
	return actor->runner.landing == LANDING_SWITCH && actor->pace.started;
}

/* Play up to where more marks are needed, or to a switch that must wait for its turn. */
static void play_marks(struct play *play, struct actor *actor, struct marks *marks)
{
	struct runner *runner = &actor->runner;
	struct plan plan;

	for (;;) {
		if (switches(actor))
			return;
		if (runner->landing && !landing_plan(runner, marks, &plan))
			return;
		if (runner->landing)
			landing_make(runner, &plan, false);
		while (!runner->landing) {
			if (marks->next == marks->end)
				return;
			if (play->timed && !actor->pace.left) {
				if (!actor->pace.started)
					runner->stack->track.origin = origin_of_play(play);
				if (!pace_plan(&actor->pace, marks, runner->stack->track.origin))
					return;
				runner->since = actor->pace.since;
				runner->until = actor->pace.until;
			}
			play_mark(play, actor, marks->next++);
		}
	}
}

static bool is_overfull(const struct actor *actor)
{
	return actor->queue.len - actor->played >= MAX_QUEUED;
}

static struct marks marks_of(const struct actor *actor, bool final)
{
	return (struct marks){
		.next = (struct mark *)(actor->queue.data + actor->played),
		.end = (struct mark *)(actor->queue.data + actor->queue.len),
		.final = final,
	};
}

static void set_waiting(struct play *play, struct actor *actor, bool waits)
{
	if (waits && !actor->place) {
		if (play->nr_waiting == play->most_waiting)
			play->waiting = (struct actor **)grow((void *)play->waiting,
							      play->most_waiting++, sizeof(void *));
		play->waiting[play->nr_waiting++] = actor;
		actor->place = play->nr_waiting;
	} else if (!waits && actor->place) {
		struct actor *last = play->waiting[--play->nr_waiting];

		play->waiting[actor->place - 1] = last;
		last->place = actor->place;
		actor->place = 0;
	}
}

static void play_queue(struct play *play, struct actor *actor)
{
	struct marks marks = marks_of(actor, play->finished || is_overfull(actor));
	struct buf *queue = &actor->queue;

	play->nr_switching -= switches(actor);
	play_marks(play, actor, &marks);
	play->nr_switching += switches(actor);
	set_waiting(play, actor, actor->runner.landing || marks.next < marks.end);
	actor->played = (const u8 *)marks.next - queue->data;
	if (actor->played < queue->len / 2)
		return;
	queue->len -= actor->played;
	memmove(queue->data, marks.next, queue->len);
	actor->played = 0;
}

/* The switch that is next by the clock, and those of its process that may have come before. */
static size_t find_ties(const struct play *play, struct actor *tied[MAX_TIED], bool pressed)
{
	size_t nr = 1;

	tied[0] = NULL;
	for (size_t i = 0; i < play->nr_waiting; i++) {
		struct actor *actor = play->waiting[i];

		if (switches(actor) && (!tied[0] || actor->pace.time < tied[0]->pace.time))
			tied[0] = actor;
	}
	for (size_t i = 0; tied[0] && i < play->nr_waiting; i++) {
		struct actor *actor = play->waiting[i];

		if (actor == tied[0] || actor->runner.process != tied[0]->runner.process ||
		    (actor->pace.left ? actor->pace.since : actor->pace.until) >
		    tied[0]->pace.until)
			continue;
		/* The marks that it cannot play yet may hold a switch. */
		if (!switches(actor) && !pressed)
			return 0;
		if (switches(actor) && nr < MAX_TIED)
			tied[nr++] = actor;
	}
	return tied[0] ? nr : 0;
}

/*
 * Timestamps cannot order switches that lie close together. Of such, one that needs no
 * other thread goes first, and one that finds no fiber goes last.
 */
static bool make_switch(struct play *play, struct actor **tied, size_t nr, bool final)
{
	struct plan chosen = {};
	struct actor *best = NULL;
	bool contested = false;

	for (size_t i = 0; i < nr && !chosen.is_local; i++) {
		struct marks ahead = marks_of(tied[i], final);
		struct plan plan;

		if (!landing_plan(&tied[i]->runner, &ahead, &plan)) {
			free(chosen.list);
			return false;
		}
		if (best && !plan.is_local && (chosen.nr || !plan.nr)) {
			contested |= tied[i]->pace.time <= best->pace.time;
			free(plan.list);
			continue;
		}
		free(chosen.list);
		chosen = plan;
		best = tied[i];
	}
	contested |= best->pace.since == best->pace.until && best->runner.process->nr_runners > 1;
	landing_make(&best->runner, &chosen, contested);
	play->nr_switching--;
	play_queue(play, best);
	return true;
}

/* Make the switches that wait, as far as no earlier one can still come. */
static void play_switches(struct play *play)
{
	u64 settled = order_settled(play->order);
	double limit = (double)clock_time(play->stage.clock, settled) -
		       (double)origin_of_play(play);

	while (play->nr_switching) {
		struct actor *tied[MAX_TIED];
		bool pressed = play->finished;
		size_t nr;

		for (size_t i = 0; i < play->nr_waiting; i++)
			pressed |= is_overfull(play->waiting[i]);
		nr = find_ties(play, tied, pressed);
		if (!nr || (tied[0]->pace.until >= limit && settled != ~0ULL && !pressed) ||
		    !make_switch(play, tied, nr, pressed))
			return;
	}
}

/* Threads come and go for as long as a stream lasts, so one that rests keeps no spare room. */
static void turn_to(struct play *play, struct actor *actor)
{
	struct buf *queue = play->latest && play->latest != actor ? &play->latest->queue : NULL;

	if (queue && queue->room > 4 * queue->len + sizeof(struct mark)) {
		struct buf kept = { .len = queue->len, .room = queue->len + sizeof(struct mark) };

		kept.data = memcpy(checked(malloc(kept.room)), queue->data, kept.len);
		free(queue->data);
		*queue = kept;
	}
	play->latest = actor;
}

static void take_stretch(void *context, const struct stretch *stretch, const void *marks,
			 size_t len)
{
	struct play *play = context;
	struct actor *actor = stretch->strand->user ?: new_actor(play, stretch->strand);

	stretch->strand->user = actor;
	if (!actor)
		return;
	turn_to(play, actor);
	if (stretch->begins) {
		const struct thread *thread = stretch->strand->thread;
		struct mark arrival = {
			.type = MARK_ARRIVAL,
			.after_loss = stretch->after_loss,
			.time = clock_time(play->stage.clock, stretch->time),
			.cpu = stretch->cpu,
		};

		/* On a pipe, a thread's name changes as its records come. */
		memcpy(actor->name, thread ? thread->name : NO_THREAD_NAME,
		       sizeof(actor->name) - 1);
		make_printable(actor->name);
		buf_add(&actor->queue, &arrival, sizeof(arrival));
	}
	buf_add(&actor->queue, marks, len);
	play_queue(play, actor);
	if (is_overfull(actor))
		play_switches(play);
}

static void hand_in(struct worker *worker)
{
	struct play *play = worker->shared;
	struct own *own = worker->state;

	own->cycles_end = 0;
	order_hand_in(play->order, &own->scribe, worker);
	if (worker->has_turn)
		play_switches(play);
}

static struct mark *add_mark(struct own *own, u8 type, u64 count)
{
	for (;; count -= ~0U) {
		struct mark *mark = (struct mark *)buf_reserve(&own->scribe.marks, sizeof(*mark));

		own->scribe.marks.len += sizeof(*mark);
		mark->type = count > ~0U ? EVENT_END : type;
		mark->selected = own->cursor.selected;
		mark->stays = false;
		mark->count = min_u64(count, ~0U);
		if (count <= ~0U)
			return mark;
	}
}

static void add_branch(struct own *own, const struct event *event, u64 count)
{
	struct mark *mark = add_mark(own, EVENT_BRANCH, count);
	const struct spot *from = &event->from;

	mark->kind = event->kind;
	mark->stays = event->kind < BRANCH_CALL && event->to.symbol == from->symbol;
	mark->to = event->to;
	mark->from = from->address;
	/* Of the two kinds of jump, only B has a zero in this bit. */
	mark->indirect = event->kind == BRANCH_JUMP &&
			 load32(from->image->bytes + from->offset) >> 31;
}

/* A mark ahead of some instructions gives their cycles, once the count after them has come. */
static void add_cycles(struct own *own, const struct event *event, u64 count)
{
	double rate = cycle_rate_close(&own->cycles, event->value);

	if (own->cycles_end)
		((struct mark *)(own->scribe.marks.data + own->cycles_end))[-1].cycle_rate = rate;
	add_mark(own, EVENT_CYCLES, count)->cycle_rate = cycle_rate_usual(&own->cycles);
	own->cycles_end = own->scribe.marks.len;
}

static void add_other(struct play *play, struct own *own, const struct follower *f,
		      const struct event *event, u64 count)
{
	struct mark *mark;

	if (scribe_turns(&own->scribe, f, event)) {
		/* Instructions up to here belong to the stretch before. */
		if (count)
			add_mark(own, EVENT_END, count);
		count = 0;
		scribe_begin(&own->scribe, f, event);
		if (f->wants_cycles) {
			add_mark(own, EVENT_CYCLES, 0)->cycle_rate = cycle_rate_usual(&own->cycles);
			own->cycles_end = own->scribe.marks.len;
		}
	}
	own->switched |= own->tid && own->tid != follower_tid(f);
	/* The worker's next piece may be any, and begin in the middle of a thread's run. */
	own->switched &= event->type != EVENT_END;
	own->tid = event->type == EVENT_END || f->piece->type != PIECE_TRACE ? 0 : follower_tid(f);
	if (event->type == EVENT_HW_ID || (event->type == EVENT_END && !count))
		return;
	if (event->type == EVENT_CYCLES) {
		add_cycles(own, event, count);
		return;
	}
	mark = add_mark(own, event->type, count);
	if (event->type == EVENT_TIME) {
		mark->time = clock_time(play->stage.clock, event->value);
	} else if (event->type == EVENT_GAP) {
		mark->gap = event->gap;
	} else if (event->type == EVENT_EXEC) {
		mark->to = (struct spot){ .address = event->value };
	} else if (event->type == EVENT_EXCEPTION) {
		mark->to = event->from;
		mark->kind = event->exception;
	} else if (event->type == EVENT_RESUME) {
		mark->to = event->to;
		mark->after_break = event->value || own->switched;
		own->switched = false;
	}
}

static void on_event(struct worker *worker, const struct follower *f, const struct event *event)
{
	struct play *play = worker->shared;
	struct own *own = worker->state;
	u64 count = cursor_reach(&own->cursor, play->decoder, f);

	if (f->wants_cycles)
		cycle_rate_note(&own->cycles, event, count);
	if (event->type == EVENT_BRANCH)
		add_branch(own, event, count);
	else
		add_other(play, own, f, event, count);
	cursor_leave(&own->cursor, play->decoder, f, event);
	if (own->scribe.marks.len >= (worker->has_turn ? MAX_UNSENT : 8 * MAX_UNSENT))
		hand_in(worker);
}

static void finish(struct worker *worker)
{
	scribe_free(&((struct own *)worker->state)->scribe);
}

static void end_actor(struct play *play, const struct strand *strand)
{
	struct runner *runner = &((struct actor *)strand->user)->runner;

	runner->stack->track.exited = strand->thread && strand->thread->exited;
	if (runner->stack->opened && play->stage.player->end)
		play->stage.player->end(&runner->stack->track);
	stack_close(runner->stack);
	if (runner->spare)
		stack_close(runner->spare);
	if (!--runner->process->nr_runners)
		process_close(runner->process);
}

static void end_play(struct play *play)
{
	struct strand *strand = NULL;

	order_finish(play->order);
	play->finished = true;
	while ((strand = order_next(play->order, strand)))
		if (strand->user)
			play_queue(play, strand->user);
	play_switches(play);
	while ((strand = order_next(play->order, strand)))
		if (strand->user)
			end_actor(play, strand);
	/* A fiber may have the name and the state of any thread of its process. */
	while ((strand = order_next(play->order, strand))) {
		struct actor *actor = strand->user;

		if (!actor)
			continue;
		free(actor->queue.data);
		free(actor->state);
		free(actor);
	}
	order_free(play->order);
	table_free(&play->stage.processes);
	table_free(&play->stage.roles.by_symbol);
	free((void *)play->waiting);
}

/* Returns whether any frame was shown. */
bool decoder_play(struct decoder *decoder, const struct player *player, void *shared)
{
	const struct listener listener = {
		.wants_flow = true,
		.calls_only = player->detail != DETAIL_BRANCHES,
		.wants_cycles = decoder->settings.by == BY_CYCLES,
		.watched = decoder->settings.selection->symbol,
		.in_order = true,
		.state_size = sizeof(struct own),
		.event = on_event,
		.flush = hand_in,
		.finish = finish,
	};
	struct play play = {
		.stage = {
			.player = player,
			.shared = shared,
			.clock = &decoder->clock,
			.by = decoder->settings.by,
			.roles.selection = decoder->settings.selection,
		},
		.decoder = decoder,
		.timed = decoder->clock.unit != UNIT_INSTRUCTIONS,
	};

	if (listener.watched) {
		decoder->inlined.name = (char *)listener.watched;
		decoder->inlined.module = "[inlined]";
		play.stage.roles.inlined.function = function_of(NULL, &decoder->inlined);
		play.stage.roles.inlined.selected = true;
	}
	play.order = order_new(take_stretch, &play);
	decode(&decoder->rec, decoder->settings.jobs, &listener, &play);
	if (!player->quiet)
		verdict_tell(&decoder->rec.verdict);
	end_play(&play);
	if (play.stage.doubts && !player->quiet)
		complain("warning: after %llu jump%s, the trace does not tell which call went on",
			 play.stage.doubts, play.stage.doubts == 1 ? "" : "s");
	return play.stage.has_shown;
}
