// SPDX-License-Identifier: GPL-2.0-only
/*
 * cstrace timeline: calls for each thread, as JSON for Perfetto.
 *
 * A call stack needs its thread's trace in order, but a file has it by CPU. So
 * workers put marks into a temporary file, in "stretches" of one thread on one
 * CPU, and those are then played back in order of time.
 */
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "commands.h"
#include "flow/decode.h"
#include "report/track.h"

#define MAX_MARKS	BIT(16)
#define NO_THREAD	0x40000000	/* plus the CPU: the row for idle and unknown threads */

struct stretch {
	const struct thread *thread;
	s32 row, cpu;
	u64 piece, start;	/* the piece's number, and the instructions in it before */
	u64 instructions;
	u64 time;		/* its first timestamp, or else the last before it, or 0 */
	u64 offset, nr_marks;	/* in the temporary file */
};

/* Each worker has one, and so has the command for all stretches. */
struct store {
	struct stretch *stretches;
	size_t nr;

	struct stretch open;
	struct buf marks;
	u64 last_time;
	bool timed;

	int fd;
	atomic_ullong size;
	atomic_int error;
};

static void add_stretch(struct store *store, const struct stretch *stretch)
{
	store->stretches = grow(store->stretches, store->nr, sizeof(*stretch));
	store->stretches[store->nr++] = *stretch;
}

static void close_stretch(struct worker *worker, const struct follower *f)
{
	struct store *own = worker->state, *all = worker->shared;
	struct stretch *stretch = &own->open;
	ssize_t len = (ssize_t)own->marks.len;

	if (!stretch->nr_marks)
		return;
	stretch->instructions = f->instructions - stretch->start;
	stretch->offset = atomic_fetch_add(&all->size, len);
	errno = ENOSPC;
	if (pwrite(all->fd, own->marks.data, len, (off_t)stretch->offset) != len)
		all->error = errno;
	add_stretch(own, stretch);
	stretch->nr_marks = 0;
	own->marks.len = 0;
}

static void add_mark(struct worker *worker, const struct follower *f, struct mark *mark)
{
	s32 tid = follower_tid(f), cpu = f->piece->source.cpu;
	s32 row = tid > 0 ? tid : NO_THREAD + (cpu & 0xffff);
	struct store *own = worker->state;
	struct stretch *stretch = &own->open;

	/* With nothing traced in between, a stay on another CPU looks like any exception. */
	if (stretch->row != row || stretch->nr_marks == MAX_MARKS ||
	    (mark->type == EVENT_RESUME && f->locator.visit->comes_back))
		close_stretch(worker, f);
	if (!stretch->nr_marks) {
		*stretch = (struct stretch){
			.thread = tid > 0 ? f->locator.visit->thread : NULL,
			.row = row,
			.cpu = cpu,
			.piece = f->piece->number,
			.start = f->instructions,
			.time = own->last_time,
		};
		own->timed = false;
	}
	if (mark->type == EVENT_TIME) {
		own->last_time = mark->address;
		if (!own->timed)
			stretch->time = mark->address;
		own->timed = true;
	}
	mark->instructions = f->instructions - stretch->start;
	buf_add(&own->marks, mark, sizeof(*mark));
	stretch->nr_marks++;
}

static void on_event(struct worker *worker, const struct follower *f, const struct event *event)
{
	struct mark mark = { .type = event->type, .kind = event->kind, .address = event->value };
	struct store *own = worker->state;

	if (event->type == EVENT_BRANCH && event->kind < BRANCH_CALL &&
	    event->from.symbol == event->to.symbol)
		return;
	if (event->type == EVENT_BRANCH || event->type == EVENT_RESUME) {
		mark.address = event->to.address;
		mark.symbol = event->to.symbol;
		mark.return_address = event->from.address + INSN_SIZE;
		mark.is_call = event->value;
	} else if (event->type == EVENT_GAP) {
		mark.gap = event->gap;
	}
	if (event->type != EVENT_HW_ID && event->type != EVENT_END)
		add_mark(worker, f, &mark);
	if (event->type == EVENT_END || f->piece->type != PIECE_TRACE) {
		close_stretch(worker, f);
		own->last_time = 0;
	}
}

static void finish(struct worker *worker)
{
	struct store *own = worker->state;

	for (size_t i = 0; i < own->nr; i++)
		add_stretch(worker->shared, &own->stretches[i]);
	free(own->stretches);
	free(own->marks.data);
}

static int by_file_order(const void *left, const void *right)
{
	const struct stretch *a = left, *b = right;

	if (a->row != b->row)
		return compare(a->row, b->row);
	return a->piece != b->piece ? compare(a->piece, b->piece) : compare(a->offset, b->offset);
}

static int by_time(const void *left, const void *right)
{
	const struct stretch *a = left, *b = right;

	return a->row == b->row && a->time != b->time ? compare(a->time, b->time) :
							by_file_order(a, b);
}

/* Returns the first timestamp, or 0 if there is none. */
static u64 put_in_order(struct store *all)
{
	u64 origin = 0;

	sort(all->stretches, all->nr, sizeof(*all->stretches), by_file_order);
	for (size_t i = 0; i < all->nr; i++) {
		struct stretch *stretch = &all->stretches[i];

		if (!stretch->time && i && stretch[-1].row == stretch->row)
			stretch->time = stretch[-1].time;
		if (stretch->time && (!origin || stretch->time < origin))
			origin = stretch->time;
	}
	sort(all->stretches, all->nr, sizeof(*all->stretches), by_time);
	return origin;
}

/* Spread the time between two timestamps evenly over the instructions between them. */
static void play_timed(struct track *track, const struct stretch *stretch, const struct mark *marks,
		       u64 origin, u64 end_time)
{
	u64 done = 0, time = max_u64(stretch->time, origin), next = 0;

	for (size_t i = 0; i < stretch->nr_marks; i = next + 1) {
		u64 until = stretch->instructions, then = end_time;
		double rate;

		for (next = i; next < stretch->nr_marks && marks[next].type != EVENT_TIME;)
			next++;
		if (next < stretch->nr_marks) {
			until = marks[next].instructions;
			then = marks[next].address;
		}
		then = max_u64(then, time);
		rate = (double)(then - time) / (double)max_u64(until - done, 1);
		for (; i < next; i++) {
			double now = (double)(time - origin) +
				     rate * (double)(marks[i].instructions - done);

			track->time = now > track->time ? now : track->time;
			track_move(track, stretch->cpu);
			track_mark(track, &marks[i]);
		}
		done = until;
		time = then;
	}
	if ((double)(time - origin) > track->time)
		track->time = (double)(time - origin);
}

static void play_counted(struct track *track, const struct stretch *stretch,
			 const struct mark *marks)
{
	double start = track->time;

	track_move(track, stretch->cpu);
	for (size_t i = 0; i < stretch->nr_marks; i++) {
		track->time = start + (double)marks[i].instructions;
		track_mark(track, &marks[i]);
	}
	track->time = start + (double)stretch->instructions;
}

static void open_row(struct track *track, const struct stretch *stretch)
{
	const struct thread *thread = stretch->thread;

	track_open(track, thread ? thread->pid : stretch->row, stretch->row,
		   thread ? thread->name : "no known thread");
}

static void play(struct store *all, FILE *out)
{
	struct mark *marks = zalloc(MAX_MARKS * sizeof(*marks));
	struct track track = { .out = out, .separator = "\n" };
	u64 origin = put_in_order(all);

	fprintf(out, "{\"otherData\":{\"clock\":\"%s\"},\"traceEvents\":[",
		origin ? "timestamps" : "instructions");
	for (size_t i = 0; i < all->nr; i++) {
		const struct stretch *stretch = &all->stretches[i];
		bool is_last = i + 1 == all->nr || stretch[1].row != stretch->row;
		ssize_t len = (ssize_t)(stretch->nr_marks * sizeof(*marks));

		if (pread(all->fd, marks, len, (off_t)stretch->offset) != len) {
			all->error = EIO;
			track_close(&track);
			break;
		}
		if (!i || stretch[-1].row != stretch->row)
			open_row(&track, stretch);
		if (origin)
			play_timed(&track, stretch, marks, origin, is_last ? 0 : stretch[1].time);
		else
			play_counted(&track, stretch, marks);
		if (is_last)
			track_close(&track);
	}
	fputs("\n]}\n", out);
	free(marks);
}

int run_timeline(struct recording *rec, const struct options *options)
{
	static const struct listener listener = {
		.wants_flow = true,
		.state_size = sizeof(struct store),
		.event = on_event,
		.finish = finish,
	};
	const char *directory = getenv("TMPDIR");
	char *path = format("%s/cstrace.XXXXXX", directory && *directory ? directory : "/tmp");
	struct store all = { .fd = mkstemp(path) };
	u64 gaps = 0;

	if (all.fd < 0) {
		all.error = errno;
	} else {
		unlink(path);
		gaps = decode(rec, options->jobs, &listener, &all);
		if (!all.error)
			play(&all, options->out);
		close(all.fd);
	}
	if (all.error)
		complain("temporary file %s: %s; set TMPDIR", path, strerror(all.error));
	free(all.stretches);
	free(path);
	return all.error ? EXIT_UNREADABLE : warn_of_gaps(gaps);
}
