// SPDX-License-Identifier: GPL-2.0-only
/* cstrace branches: a line for each taken branch. printf() would take most of the time. */
#include <stdlib.h>

#include "commands.h"
#include "flow/decode.h"

#define MAX_HELD	BIT(23)	/* bytes of text before a worker waits for its turn */

struct lines {
	struct buf text;
	s32 tid, cpu;
	char prefix[32];
};

static void add_text(struct buf *text, const char *string)
{
	buf_add(text, string, strlen(string));
}

static void add_hex(struct buf *text, u64 value)
{
	size_t digits = (67 - __builtin_clzll(value | 1)) / 4;
	u8 *to = buf_reserve(text, 2 + digits);

	text->len += 2 + digits;
	to[0] = '0';
	to[1] = 'x';
	for (; digits; value >>= 4)
		to[1 + digits--] = "0123456789abcdef"[value & 0xf];
}

static void add_spot(struct buf *text, const struct spot *spot)
{
	add_hex(text, spot->address);
	add_text(text, " ");
	add_text(text, symbol_name(spot->symbol));
	if (spot->symbol) {
		add_text(text, "+");
		add_hex(text, spot->into);
	}
}

static void flush(struct worker *worker)
{
	struct lines *lines = worker->state;

	if (!lines->text.len)
		return;
	wait_for_turn(worker);
	fwrite(lines->text.data, 1, lines->text.len, worker->shared);
	lines->text.len = 0;
}

static void on_event(struct worker *worker, const struct follower *f, const struct event *event)
{
	static const char * const kinds[] = {
		[BRANCH_COND] = "cond ",
		[BRANCH_JUMP] = "jump ",
		[BRANCH_CALL] = "call ",
		[BRANCH_RETURN] = "return ",
		[BRANCH_ERET] = "eret ",
	};
	struct lines *lines = worker->state;

	if (event->type != EVENT_BRANCH)
		return;
	if (!*lines->prefix || lines->tid != follower_tid(f) ||
	    lines->cpu != f->piece->source.cpu) {
		lines->tid = follower_tid(f);
		lines->cpu = f->piece->source.cpu;
		snprintf(lines->prefix, sizeof(lines->prefix), "%d %d ", lines->tid, lines->cpu);
	}
	add_text(&lines->text, lines->prefix);
	add_text(&lines->text, kinds[event->kind]);
	add_spot(&lines->text, &event->from);
	add_text(&lines->text, " => ");
	add_spot(&lines->text, &event->to);
	add_text(&lines->text, "\n");
	if (lines->text.len > MAX_HELD)
		flush(worker);
}

static void finish(struct worker *worker)
{
	free(((struct lines *)worker->state)->text.data);
}

int run_branches(struct recording *rec, const struct options *options)
{
	static const struct listener listener = {
		.wants_flow = true,
		.state_size = sizeof(struct lines),
		.event = on_event,
		.flush = flush,
		.finish = finish,
	};

	return warn_of_gaps(decode(rec, options->jobs, &listener, options->out));
}
