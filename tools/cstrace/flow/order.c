// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "flow/order.h"

/* Where a stretch begins among a scribe's marks. */
struct head {
	size_t at;
	const struct thread *thread;
	s32 id, cpu;
	u64 time, last_time;	/* 0 if its piece has had no timestamp yet */
	u64 piece, piece_time, horizon, settled, origin, lacking_until;	/* of its piece */
	bool continues;		/* the stretch that the piece before ended with */
};

/* A stretch that has come before its turn. */
struct early {
	struct early *next;	/* in time */
	struct stretch stretch;
	struct buf marks;
};

struct row {
	struct strand strand;
	struct early *first, *last;
	struct row *next_waiting;
	bool is_waiting;
	s32 cpu;		/* of the stretch that was played last */
	u64 time;
	size_t number;
};

struct order {
	void (*play)(void *context, const struct stretch *stretch, const void *marks, size_t len);
	void *context;
	struct table rows, cpu_times;
	struct row *waiting;	/* those that may have early stretches */
	struct row **list;	/* sorted once it is finished */
	u64 origin, settled, lacking_until;

	/* The stretch that is being handed in. */
	u64 piece, horizon, will_settle;
	struct stretch stretch;
	struct early *early;	/* NULL if it is its turn */
};

static s32 id_of(const struct follower *f)
{
	s32 tid = follower_tid(f);

	return tid > 0 ? tid : NO_THREAD + (f->piece->source.cpu & 0xffff);
}

static void note_time(struct scribe *scribe, u64 time)
{
	struct head *head;

	scribe->time = time;
	if (!scribe->heads.len)
		return;
	head = (struct head *)(scribe->heads.data + scribe->heads.len) - 1;
	head->last_time = time;
	if (!scribe->timed)
		head->time = time;
	scribe->timed = true;
}

/* To be called with each event but branches. If it says so, scribe_begin() must follow. */
bool scribe_turns(struct scribe *scribe, const struct follower *f, const struct event *event)
{
	enum event_type type = event->type;
	bool begins = !scribe->open || scribe->id != id_of(f) ||
		      scribe->thread != f->locator.visit->thread;

	if (type == EVENT_END || type == EVENT_HW_ID) {
		scribe->open = false;
		scribe->time = 0;
		return false;
	}
	/* With nothing traced in between, a stay on another CPU looks like any exception. */
	if (f->locator.visit->comes_back)
		begins |= type == EVENT_RESUME || (type == EVENT_TIME && scribe->away);
	scribe->away = type == EVENT_EXCEPTION || (scribe->away && type == EVENT_TIME);
	if (!begins && type == EVENT_TIME)
		note_time(scribe, event->value);
	return begins;
}

/* The marks from here on are of a new stretch, which starts with @event. */
void scribe_begin(struct scribe *scribe, const struct follower *f, const struct event *event)
{
	const struct piece *piece = f->piece;
	struct head head = {
		.at = scribe->marks.len,
		.thread = follower_tid(f) > 0 ? f->locator.visit->thread : NULL,
		.id = id_of(f),
		.cpu = piece->source.cpu,
		.time = scribe->time,
		.last_time = scribe->time,
		.piece = piece->number,
		.piece_time = piece->time,
		.horizon = piece->horizon,
		.settled = piece->settled,
		.origin = piece->origin,
		.lacking_until = piece->lacking_until,
		.continues = piece->lead && !f->instructions,
	};

	buf_add(&scribe->heads, &head, sizeof(head));
	scribe->id = head.id;
	scribe->thread = f->locator.visit->thread;
	scribe->open = piece->type == PIECE_TRACE;
	scribe->timed = false;
	if (event->type == EVENT_TIME)
		note_time(scribe, event->value);
}

void scribe_free(struct scribe *scribe)
{
	free(scribe->marks.data);
	free(scribe->heads.data);
}

struct order *order_new(void (*play)(void *context, const struct stretch *stretch,
				     const void *marks, size_t len), void *context)
{
	struct order *order = zalloc(sizeof(*order));

	order->play = play;
	order->context = context;
	return order;
}

static void play(struct order *order, struct stretch *stretch, const void *marks, size_t len)
{
	struct row *row = (struct row *)stretch->strand;

	if (!len)
		return;
	/* It came too late for its turn, or a snapshot lacks another CPU's trace of that time. */
	if (stretch->begins && stretch->cpu != row->cpu && stretch->time && row->time)
		stretch->after_loss = stretch->time < row->time ||
				      row->time < order->lacking_until;
	row->cpu = stretch->cpu;
	row->time = stretch->time;
	order->play(order->context, stretch, marks, len);
	stretch->begins = false;
	stretch->after_loss = false;
}

/* Play the early stretches of @row that begin before @limit. */
static void catch_up(struct order *order, struct row *row, u64 limit)
{
	while (row->first && (row->first->stretch.time < limit || limit == NO_HORIZON)) {
		struct early *early = row->first;

		row->first = early->next;
		play(order, &early->stretch, early->marks.data, early->marks.len);
		free(early->marks.data);
		free(early);
	}
}

static void end_piece(struct order *order)
{
	order->early = NULL;
	for (struct row **link = &order->waiting, *row; (row = *link);) {
		catch_up(order, row, order->horizon);
		row->is_waiting = row->first;
		if (row->is_waiting)
			link = &row->next_waiting;
		else
			*link = row->next_waiting;
	}
	order->settled = max_u64(order->settled, order->will_settle);
}

static struct early *hold(struct order *order, struct row *row)
{
	struct early *early = zalloc(sizeof(*early)), **link = &row->first;

	early->stretch = order->stretch;
	if (row->first && row->last->stretch.time <= early->stretch.time)
		link = &row->last->next;
	while (*link && (*link)->stretch.time <= early->stretch.time)
		link = &(*link)->next;
	early->next = *link;
	*link = early;
	if (!early->next)
		row->last = early;
	if (!row->is_waiting) {
		row->next_waiting = order->waiting;
		order->waiting = row;
	}
	row->is_waiting = true;
	return early;
}

static struct row *row_for(struct order *order, const struct head *head)
{
	size_t nr = order->rows.used;
	struct row *row = table_obtain(&order->rows, head->id, (unsigned long)head->thread,
				       sizeof(*row));

	if (order->rows.used != nr) {
		row->strand = (struct strand){ .thread = head->thread, .id = head->id };
		order->list = (struct row **)grow((void *)order->list, nr, sizeof(*order->list));
		order->list[nr] = row;
		row->number = nr;
	}
	return row;
}

/* Whether the earlier part of @stretch waits, with the same timestamp. */
static bool holds_start(const struct row *row, const struct stretch *stretch)
{
	for (const struct early *early = row->first; early && early->stretch.time <= stretch->time;
	     early = early->next)
		if (early->stretch.time == stretch->time && early->stretch.cpu == stretch->cpu)
			return true;
	return false;
}

static void begin(struct order *order, const struct head *head)
{
	u64 *cpu_time = table_obtain(&order->cpu_times, head->cpu, 0, sizeof(*cpu_time));
	u64 time = head->time ?: max_u64(head->piece_time, *cpu_time);
	struct row *row = row_for(order, head);

	if (head->piece != order->piece)
		end_piece(order);
	order->piece = head->piece;
	order->horizon = head->horizon;
	order->will_settle = head->settled;
	order->origin = order->origin ?: head->origin ?: head->time;
	order->lacking_until = head->lacking_until;
	*cpu_time = head->last_time ?: time;

	order->stretch = (struct stretch){ &row->strand, head->cpu, time, true, false };
	order->early = NULL;
	if (time > head->horizon)
		order->early = hold(order, row);
	else
		catch_up(order, row,
			 time + (!head->continues || holds_start(row, &order->stretch)));
}

static void take_marks(struct order *order, const struct buf *marks, size_t start, size_t end)
{
	if (start == end)
		return;
	if (order->early)
		buf_add(&order->early->marks, marks->data + start, end - start);
	else
		play(order, &order->stretch, marks->data + start, end - start);
}

/* To be called when a worker ends a batch, and whenever its marks have grown large. */
void order_hand_in(struct order *order, struct scribe *scribe, struct worker *worker)
{
	const struct head *heads = (struct head *)scribe->heads.data;
	size_t done = 0;

	if (!scribe->marks.len && !scribe->heads.len)
		return;
	wait_for_turn(worker);
	for (size_t i = 0; i < scribe->heads.len / sizeof(*heads); i++) {
		take_marks(order, &scribe->marks, done, heads[i].at);
		done = heads[i].at;
		begin(order, &heads[i]);
	}
	take_marks(order, &scribe->marks, done, scribe->marks.len);
	scribe->marks.len = 0;
	scribe->heads.len = 0;
	if (!scribe->open)
		end_piece(order);
}

/* The recording's first timestamp, from the first play that has a time on. Until then, 0. */
u64 order_origin(const struct order *order)
{
	return order->origin;
}

/* Every stretch of any strand that begins before this timestamp has been played. */
u64 order_settled(const struct order *order)
{
	return order->settled;
}

static int by_id(const void *left, const void *right)
{
	const struct row *a = *(struct row * const *)left, *b = *(struct row * const *)right;

	return compare(a->strand.id, b->strand.id) ?: compare(a->number, b->number);
}

/* Play all that is left. */
void order_finish(struct order *order)
{
	order->horizon = NO_HORIZON;
	order->will_settle = NO_HORIZON;
	end_piece(order);
	sort((void *)order->list, order->rows.used, sizeof(*order->list), by_id);
	for (size_t i = 0; i < order->rows.used; i++)
		order->list[i]->number = i;
}

/* Walk the strands, from @previous == NULL. Once it is finished, they come by ID. */
struct strand *order_next(const struct order *order, const struct strand *previous)
{
	size_t next = previous ? ((const struct row *)previous)->number + 1 : 0;

	return next < order->rows.used ? &order->list[next]->strand : NULL;
}

void order_free(struct order *order)
{
	free((void *)order->list);
	table_free(&order->rows);
	table_free(&order->cpu_times);
	free(order);
}
