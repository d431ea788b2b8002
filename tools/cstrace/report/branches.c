// SPDX-License-Identifier: GPL-2.0-only
/*
 * cstrace branches: a line for each taken branch. Putting the text together
 * would take most of the time, so that of recent branches is kept.
 */
#include <stdlib.h>

#include "report/command.h"

#define MAX_HELD	BIT(23)	/* bytes of text before a scan waits for its turn */
#define CHUNK		BIT(16)	/* once it has its turn, it writes while the text is in the cache */
#define NR_KEPT		BIT(14)
#define PREFIX_SIZE	32
#define STEP		64	/* text is copied in whole steps, as that needs no call */

/* A line without its thread and CPU. */
struct kept {
	u64 from, from_offset, to, to_offset;
	const struct image *from_image;
	const struct symbol *to_symbol;
	struct buf text;
};

struct branches {
	const struct options *options;
	bool found;
};

struct lines {
	struct buf text;
	s32 tid, cpu;
	char prefix[PREFIX_SIZE];
	size_t prefix_len;
	struct kept kept[NR_KEPT];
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
	if (!spot->symbol || spot->symbol->stands_in) {
		add_text(text, " [unknown]");
		return;
	}
	add_text(text, " ");
	add_text(text, spot->symbol->name);
	add_text(text, "+");
	add_hex(text, spot->offset - spot->symbol->start);
}

static void flush(struct scan *scan)
{
	struct branches *branches = scan->shared;
	struct lines *lines = scan->state;

	if (!lines->text.len)
		return;
	scan_wait_for_turn(scan);
	fwrite(lines->text.data, 1, lines->text.len, branches->options->out);
	branches->found = true;
	lines->text.len = 0;
}

static const struct buf *text_for(struct lines *lines, const struct event *event)
{
	static const char * const kinds[] = {
		[BRANCH_COND] = "cond ",
		[BRANCH_JUMP] = "jump ",
		[BRANCH_CALL] = "call ",
		[BRANCH_RETURN] = "return ",
		[BRANCH_ERET] = "eret ",
	};
	const struct spot *from = &event->from, *to = &event->to;
	u64 hash = (from->address * 31 + to->address) * 0x9e3779b97f4a7c15ULL;
	struct kept *kept = &lines->kept[(hash >> 40) % NR_KEPT];

	if (kept->from == from->address && kept->from_offset == from->offset &&
	    kept->to == to->address && kept->to_offset == to->offset &&
	    kept->from_image == from->image && kept->to_symbol == to->symbol)
		return &kept->text;
	*kept = (struct kept){
		from->address, from->offset, to->address, to->offset, from->image, to->symbol,
		{ kept->text.data, 0, kept->text.room },
	};
	add_text(&kept->text, kinds[event->kind]);
	add_spot(&kept->text, from);
	add_text(&kept->text, " => ");
	add_spot(&kept->text, to);
	add_text(&kept->text, "\n");
	buf_reserve(&kept->text, STEP);
	return &kept->text;
}

static void add_line(struct lines *lines, const struct buf *text)
{
	size_t len = text->len, most = PREFIX_SIZE + len + STEP;
	const u8 *from = text->data;
	u8 *to;

	to = buf_reserve(&lines->text, most);
	memcpy(to, lines->prefix, PREFIX_SIZE);
	to += lines->prefix_len;
	for (size_t at = 0; at < len; at += STEP)
		memcpy(to + at, from + at, STEP);
	lines->text.len = to + len - lines->text.data;
}

static bool is_selected(const struct selection *selection, const struct spot *spot)
{
	return spot->image &&
	       (!selection->symbol ||
		code_is_called(spot->image, spot->offset, selection->symbol)) &&
	       (!selection->object ||
		object_is_called(function_of(spot->image, spot->symbol), selection->object));
}

static void on_event(struct scan *scan, const struct event *event)
{
	const struct selection *selection = &((struct branches *)scan->shared)->options->selection;
	struct lines *lines = scan->state;

	if (event->type != EVENT_BRANCH || event->kind == BRANCH_NONE || !scan->selected)
		return;
	if (selects_code(selection) && !is_selected(selection, &event->from) &&
	    !is_selected(selection, &event->to))
		return;
	if (!*lines->prefix || lines->tid != scan->tid || lines->cpu != scan->cpu) {
		lines->tid = scan->tid;
		lines->cpu = scan->cpu;
		lines->prefix_len = snprintf(lines->prefix, PREFIX_SIZE, "%d %d ", lines->tid,
					     lines->cpu);
	}
	add_line(lines, text_for(lines, event));
	if (lines->text.len > CHUNK && (lines->text.len > MAX_HELD || scan_has_turn(scan)))
		flush(scan);
}

static void finish(struct scan *scan)
{
	struct lines *lines = scan->state;

	for (size_t i = 0; i < NR_KEPT; i++)
		free(lines->kept[i].text.data);
	free(lines->text.data);
}

static int run_branches(struct decoder *decoder, const struct options *options)
{
	static const struct scanner scanner = {
		.detail = DETAIL_BRANCHES,
		.state_size = sizeof(struct lines),
		.event = on_event,
		.flush = flush,
		.finish = finish,
	};
	struct branches branches = { .options = options };

	decoder_scan(decoder, &scanner, &branches);
	return branches.found ? EXIT_WHOLE : report_nothing(decoder, options);
}

DEFINE_COMMAND(branches) = {
	.name = "branches",
	.rank = 30,
	.operands = "[FILE]",
	.summary = "each taken branch",
	.details = "Print the thread, CPU, kind, source and target of each taken branch.\n"
		   "A branch is selected if either of its ends is.\n",
	.options = SELECTING_OPTIONS,
	.read = run_branches,
};
