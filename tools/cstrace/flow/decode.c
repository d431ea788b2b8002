// SPDX-License-Identifier: GPL-2.0-only
/*
 * The calling thread splits the file and packs the pieces into batches. Workers
 * take them in order from a short queue, which is what bounds memory. When that
 * is full the caller is the first worker, so no thread has to sleep.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "flow/bearings.h"
#include "flow/decode.h"
#include "input/split.h"

#define BATCH_BYTES	0x8000
#define BATCH_PIECES	256
#define QUEUED_PER_THREAD 4
#define IDLE		(~0ULL)

struct batch {
	struct batch *next;
	u64 number;
	struct buf bytes, arrivals;	/* of all its pieces, end to end */
	size_t nr;
	struct piece pieces[BATCH_PIECES];
};

struct pool {
	const struct listener *listener;
	struct worker *workers;
	unsigned int nr_workers;
	unsigned int nr_threads;	/* one for each worker but the first */

	/* The splitting thread's own. */
	struct batch *filling;
	u64 nr_batches, done_bytes, all_bytes;
	bool on_terminal, progress_shown;
	time_t progress_time, glimpse_time;

	pthread_mutex_t lock;	/* covers what follows, and each worker's batch number */
	pthread_cond_t has_work, turn_moved;
	struct batch *head, **tail;
	unsigned int queued;
	bool closed;
};

static void judge(struct verdict *verdict, const struct follower *f, const struct event *event)
{
	if (f->piece->is_echo)
		return;
	if (event->type == EVENT_GAP) {
		verdict_add_gap(verdict, &event->gap);
		verdict->doubted_instructions += event->value;
		if (event->value)
			verdict->reasons |= WHY_MISFIT;
		return;
	}
	verdict->bytes += f->piece->len;
	verdict->lost_bytes += f->lost_bytes;
	verdict->instructions += f->instructions;
	if (f->skipped)
		verdict->reasons |= WHY_FILTERED;
}

static void on_event(void *context, const struct follower *f, const struct event *event)
{
	struct worker *worker = context;

	if (event->type == EVENT_GAP || event->type == EVENT_END)
		judge(&worker->verdict, f, event);
	if (worker->pool->listener->event)
		worker->pool->listener->event(worker, f, event);
}

static void ignore(struct worker *worker, const struct follower *f, const struct event *event)
{
}

static void run_piece(struct worker *worker, struct piece *piece)
{
	struct follower *f = &worker->follower;

	if (piece->heritage)
		locator_take_over(&f->locator, piece);
	if (piece->type == PIECE_TRACE && piece->starts_blind)
		piece->from = find_bearings(&worker->scout, &f->locator, piece);
	follow_start(f, piece);
	if (piece->type == PIECE_HW_ID) {
		follow_tell(f, &(struct event){ .type = EVENT_HW_ID });
	} else if (piece->type == PIECE_GAP) {
		follow_gap(f, piece->gap);
	} else {
		packets_decode(&worker->reader, piece);
		follow_stop(f);
	}
}

static void run_batch(struct worker *worker, struct batch *batch)
{
	const struct arrival *arrivals = (struct arrival *)batch->arrivals.data;
	const u8 *bytes = batch->bytes.data;

	worker->has_turn = !worker->pool->nr_threads;
	for (size_t i = 0; i < batch->nr; i++) {
		struct piece *piece = &batch->pieces[i];

		piece->bytes = bytes;
		piece->arrivals = arrivals;
		run_piece(worker, piece);
		bytes += piece->len + piece->lookahead;
		arrivals += piece->nr_arrivals;
	}
	if (worker->pool->listener->flush)
		worker->pool->listener->flush(worker);
	free(batch->bytes.data);
	free(batch->arrivals.data);
	free(batch);
}

/* NULL if no more than @reserve batches wait, and the worker has other work or none will come. */
static struct batch *next_batch(struct worker *worker, unsigned int reserve)
{
	struct pool *pool = worker->pool;
	struct batch *batch;

	pthread_mutex_lock(&pool->lock);
	worker->batch = IDLE;
	pthread_cond_broadcast(&pool->turn_moved);
	while (worker != pool->workers && !pool->head && !pool->closed)
		pthread_cond_wait(&pool->has_work, &pool->lock);
	batch = pool->queued > reserve ? pool->head : NULL;
	if (batch) {
		worker->batch = batch->number;
		pool->head = batch->next;
		if (!pool->head)
			pool->tail = &pool->head;
		pool->queued--;
	}
	pthread_mutex_unlock(&pool->lock);
	return batch;
}

static void *work(void *context)
{
	struct batch *batch;

	while ((batch = next_batch(context, 0)))
		run_batch(context, batch);
	return NULL;
}

/* Wait until all earlier pieces are done. The turn is the worker's until its batch ends. */
void wait_for_turn(struct worker *worker)
{
	struct pool *pool = worker->pool;

	if (worker->has_turn)
		return;
	worker->has_turn = true;
	pthread_mutex_lock(&pool->lock);
	for (unsigned int i = 0; i < pool->nr_workers; i++)
		while (pool->workers[i].batch < worker->batch)
			pthread_cond_wait(&pool->turn_moved, &pool->lock);
	pthread_mutex_unlock(&pool->lock);
}

static void wait_for_earlier(void *worker)
{
	wait_for_turn(worker);
}

/* The cursor goes back to the start of the line, where any output covers the figure. */
static void show_progress(struct pool *pool)
{
	time_t now = time(NULL);

	if (!pool->on_terminal || now == pool->progress_time)
		return;
	pool->progress_time = now;
	pool->progress_shown = true;
	if (pool->all_bytes)
		fprintf(stderr, "decoding %3llu%%\r",
			min_u64(100 * pool->done_bytes / pool->all_bytes, 99));
	else
		fprintf(stderr, "decoded %llu MB\r", pool->done_bytes / 1000000);
}

static void submit(struct pool *pool)
{
	struct batch *batch = pool->filling;

	pool->filling = NULL;
	batch->number = pool->nr_batches++;
	show_progress(pool);
	pthread_mutex_lock(&pool->lock);
	*pool->tail = batch;
	pool->tail = &batch->next;
	pool->queued++;
	pthread_cond_signal(&pool->has_work);
	pthread_mutex_unlock(&pool->lock);
	while ((batch = next_batch(pool->workers, QUEUED_PER_THREAD * pool->nr_threads)))
		run_batch(pool->workers, batch);
}

static void take_piece(void *context, const struct piece *piece)
{
	struct pool *pool = context;
	struct batch *batch = pool->filling;

	if (!batch) {
		batch = zalloc(sizeof(*batch));
		buf_reserve(&batch->bytes, piece->len + piece->lookahead);
		buf_reserve(&batch->arrivals, 0);
		pool->filling = batch;
	}
	batch->pieces[batch->nr++] = *piece;
	buf_add(&batch->bytes, piece->bytes, piece->len + piece->lookahead);
	buf_add(&batch->arrivals, piece->arrivals, piece->nr_arrivals * sizeof(*piece->arrivals));
	pool->done_bytes += piece->len;
	if (batch->nr == BATCH_PIECES || batch->bytes.len >= BATCH_BYTES)
		submit(pool);
}

static void rest(void *context, bool fully)
{
	struct pool *pool = context;
	bool glimpses = pool->listener->glimpse && time(NULL) != pool->glimpse_time;
	struct batch *batch;

	if (pool->filling)
		submit(pool);
	if (!fully && !glimpses)
		return;
	while ((batch = next_batch(pool->workers, 0)))
		run_batch(pool->workers, batch);
	pool->workers->has_turn = false;
	wait_for_turn(pool->workers);
	for (unsigned int i = 0; glimpses && i < pool->nr_workers; i++) {
		memo_spill(&pool->workers[i].follower);
		pool->listener->glimpse(&pool->workers[i], i + 1 == pool->nr_workers);
		pool->glimpse_time = time(NULL);
	}
}

static void start_workers(struct pool *pool, struct recording *rec, void *shared)
{
	pool->workers = zalloc(pool->nr_workers * sizeof(*pool->workers));
	for (unsigned int i = 0; i < pool->nr_workers; i++) {
		struct worker *worker = &pool->workers[i];

		worker->pool = pool;
		worker->shared = shared;
		worker->state = zalloc(pool->listener->state_size);
		worker->batch = IDLE;
		worker->reader.follower = &worker->follower;
		worker->follower.locator.rec = rec;
		worker->follower.locator.wait_for_turn = wait_for_earlier;
		worker->follower.locator.context = worker;
		worker->follower.wants_flow = pool->listener->wants_flow;
		worker->follower.calls_only = pool->listener->calls_only;
		worker->follower.wants_cycles = pool->listener->wants_cycles;
		worker->follower.code.watched = pool->listener->watched;
		worker->follower.listen = on_event;
		worker->follower.take_branch = pool->listener->event ?: ignore;
		worker->follower.listener = worker;
	}
	pthread_mutex_lock(&pool->lock);
	for (unsigned int i = 1; i < pool->nr_workers; i++) {
		if (pthread_create(&pool->workers[i].thread, NULL, work, &pool->workers[i]))
			break;
		pool->nr_threads++;
	}
	pthread_mutex_unlock(&pool->lock);
}

static void stop_workers(struct pool *pool, struct verdict *verdict)
{
	pthread_mutex_lock(&pool->lock);
	pool->closed = true;
	pthread_cond_broadcast(&pool->has_work);
	pthread_mutex_unlock(&pool->lock);
	work(pool->workers);
	for (unsigned int i = 1; i <= pool->nr_threads; i++)
		pthread_join(pool->workers[i].thread, NULL);
	if (pool->progress_shown)
		fputs("\033[K", stderr);

	for (unsigned int i = 0; i < pool->nr_workers; i++) {
		struct worker *worker = &pool->workers[i];

		memo_spill(&worker->follower);
		pool->listener->finish(worker);
		verdict_add(verdict, &worker->verdict);
		verdict_free(&worker->verdict);
		scout_free(worker->scout);
		packets_free(&worker->reader);
		follower_free(&worker->follower);
		free(worker->state);
	}
	free(pool->workers);
}

/* Leaves its verdict in @rec. */
void decode(struct recording *rec, unsigned int jobs, const struct listener *listener,
	    void *shared)
{
	struct pool pool = {
		.listener = listener,
		.nr_workers = jobs ? jobs : 1,
		.all_bytes = rec->file.is_stream ? 0 : rec->aux_bytes + 1,
		.on_terminal = isatty(STDERR_FILENO) && !listener->glimpse,
		.progress_time = rec->live ? time(NULL) : 0,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_work = PTHREAD_COND_INITIALIZER,
		.turn_moved = PTHREAD_COND_INITIALIZER,
		.tail = &pool.head,
	};

	verdict_free(&rec->verdict);
	for (size_t i = 0; i < rec->tasks.nr_spaces; i++)
		space_unmark(rec->tasks.spaces[i]);
	start_workers(&pool, rec, shared);
	split_recording(rec, &(struct taker){ listener->in_order, take_piece, rest, &pool });
	if (pool.filling)
		submit(&pool);
	stop_workers(&pool, &rec->verdict);
	recording_judge(rec);
}
