// SPDX-License-Identifier: GPL-2.0-only
/* The follower's events as they come, each with the instructions that led up to it. */
#include <stdio.h>

#include "threads/reading.h"

struct job {
	const struct decoder *decoder;
	const struct scanner *scanner;
	void *shared;
};

/* Each worker has one. */
struct own {
	struct scan scan;
	struct cursor cursor;
	struct worker *worker;
	max_align_t state[];
};

static struct own *own_of(struct worker *worker)
{
	struct own *own = worker->state;

	if (!own->worker) {
		own->worker = worker;
		own->scan.shared = ((struct job *)worker->shared)->shared;
		own->scan.state = own->state;
	}
	return own;
}

static void on_event(struct worker *worker, const struct follower *f, const struct event *event)
{
	const struct job *job = worker->shared;
	struct own *own = own_of(worker);
	struct scan *scan = &own->scan;

	scan->count = cursor_reach(&own->cursor, job->decoder, f);
	scan->tid = follower_tid(f);
	scan->cpu = f->piece->source.cpu;
	scan->timestamp = own->cursor.timestamp;
	scan->selected = own->cursor.selected;
	job->scanner->event(scan, event);
	if (event->type == EVENT_BRANCH || event->type == EVENT_RESUME)
		scan->start = event->to;
	else
		scan->start = spot_after(scan->start, (s64)scan->count);
	cursor_leave(&own->cursor, job->decoder, f, event);
}

static void flush(struct worker *worker)
{
	((struct job *)worker->shared)->scanner->flush(&own_of(worker)->scan);
}

static void glimpse(struct worker *worker, bool is_last)
{
	const struct job *job = worker->shared;

	code_for_each(&worker->follower.code, job->scanner->block, job->shared);
	if (is_last)
		job->scanner->glimpse(job->shared);
}

static void finish(struct worker *worker)
{
	const struct job *job = worker->shared;

	if (job->scanner->block)
		code_for_each(&worker->follower.code, job->scanner->block, job->shared);
	if (job->scanner->finish)
		job->scanner->finish(&own_of(worker)->scan);
}

struct part scan_part(const struct scan *scan)
{
	const struct follower *f = &((const struct own *)scan)->worker->follower;

	return (struct part){
		.offset = f->piece->offset,
		.sink = f->piece->source.sink,
		.trace_id = f->piece->source.id,
		.bytes = f->piece->len,
		.instructions = f->instructions,
		.cycles = f->cycles,
	};
}

/* Wait until all earlier parts are done, so that what this scan writes is in their order. */
void scan_wait_for_turn(struct scan *scan)
{
	wait_for_turn(((struct own *)scan)->worker);
}

bool scan_has_turn(const struct scan *scan)
{
	return ((const struct own *)scan)->worker->has_turn;
}

void decoder_scan(struct decoder *decoder, const struct scanner *scanner, void *shared)
{
	const struct listener listener = {
		.wants_flow = scanner->detail != DETAIL_COUNTS,
		.calls_only = scanner->detail == DETAIL_CALLS,
		.wants_cycles = scanner->cycles,
		.state_size = sizeof(struct own) + scanner->state_size,
		.event = scanner->event ? on_event : NULL,
		.flush = scanner->flush ? flush : NULL,
		.glimpse = scanner->glimpse ? glimpse : NULL,
		.finish = finish,
	};
	struct job job = { decoder, scanner, shared };

	decode(&decoder->rec, decoder->settings.jobs, &listener, &job);
	if (scanner->glimpse)
		fputs("\033[J", stderr);
	if (!scanner->quiet)
		verdict_tell(&decoder->rec.verdict);
}
