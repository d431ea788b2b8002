// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "report/track.h"

#define MAX_UNWIND	1024	/* calls that a return is looked for in */

struct call {
	const struct symbol *symbol;
	u64 return_address;	/* 0 if the call was not seen */
	bool is_handler;	/* of an exception or a signal */
};

/* Bytes beyond ASCII need not be UTF-8, which JSON demands: take them as Latin-1. */
static void print_string(FILE *out, const char *text)
{
	fputc_unlocked('"', out);
	for (; *text; text++) {
		u8 c = *text;

		if (c < ' ' || c > '~' || c == '"' || c == '\\')
			fprintf(out, "\\u%04x", c);
		else
			fputc_unlocked(c, out);
	}
	fputc_unlocked('"', out);
}

static void begin_event(struct track *track, char phase, const char *name)
{
	u64 thousandths = track->time < 1e15 ? (u64)(1000 * track->time) : (u64)1e18;

	fprintf(track->out, "%s{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"ts\":%llu.%03llu,\"name\":",
		track->separator, phase, track->pid, track->tid, thousandths / 1000,
		thousandths % 1000);
	print_string(track->out, name);
	track->separator = ",\n";
}

static void end_event(struct track *track, const char *key, const char *value)
{
	if (key) {
		fprintf(track->out, ",\"args\":{\"%s\":", key);
		print_string(track->out, value);
		fputc_unlocked('}', track->out);
	}
	fputc_unlocked('}', track->out);
}

static void instant(struct track *track, char *name, const char *detail)
{
	begin_event(track, 'i', name);
	fputs(",\"s\":\"t\"", track->out);
	end_event(track, detail ? "detail" : NULL, detail);
	free(name);
}

static void push(struct track *track, struct call call)
{
	track->stack = grow(track->stack, track->depth, sizeof(call));
	track->stack[track->depth++] = call;
	begin_event(track, 'B', symbol_name(call.symbol));
	end_event(track, NULL, NULL);
}

static void pop_to(struct track *track, size_t depth)
{
	while (track->depth > depth) {
		begin_event(track, 'E', symbol_name(track->stack[--track->depth].symbol));
		end_event(track, NULL, NULL);
	}
}

static bool is_in(const struct track *track, const struct symbol *symbol)
{
	return track->depth && track->stack[track->depth - 1].symbol == symbol;
}

/* The innermost function gives way to another, which will return in its place. */
static void replace(struct track *track, const struct symbol *symbol)
{
	struct call call = {};

	if (track->depth) {
		call = track->stack[track->depth - 1];
		pop_to(track, track->depth - 1);
	}
	call.symbol = symbol;
	push(track, call);
}

static size_t unwind_limit(const struct track *track)
{
	return track->depth - min_u64(track->depth, MAX_UNWIND);
}

/* End the calls up to one that returns to @address, if there is one. */
static bool return_to(struct track *track, const struct mark *mark, bool handlers_only)
{
	for (size_t i = track->depth; i > unwind_limit(track); i--) {
		const struct call *call = &track->stack[i - 1];

		if (call->return_address == mark->address && (call->is_handler || !handlers_only)) {
			pop_to(track, i - 1);
			if (!track->depth)
				replace(track, mark->symbol);
			return true;
		}
	}
	return false;
}

/* Control is in the middle of a function: after a longjmp, or in a caller that we never saw. */
static void land_in(struct track *track, const struct symbol *symbol)
{
	for (size_t i = track->depth; i > unwind_limit(track); i--) {
		if (track->stack[i - 1].symbol == symbol) {
			pop_to(track, i);
			return;
		}
	}
	replace(track, symbol);
}

/* An ERET ends the innermost handler, though it may go to a signal's handler instead. */
static void leave_handler(struct track *track)
{
	for (size_t i = track->depth; i > unwind_limit(track); i--) {
		if (track->stack[i - 1].is_handler) {
			track->interrupted_at = track->stack[i - 1].return_address;
			pop_to(track, i - 1);
			return;
		}
	}
	pop_to(track, 0);
}

static void resume(struct track *track, const struct mark *mark)
{
	u64 interrupted_at = track->interrupted_at;

	track->interrupted_at = 0;
	if (!interrupted_at || !track->depth) {
		if (!is_in(track, mark->symbol) && !return_to(track, mark, false))
			land_in(track, mark->symbol);
	} else if (mark->address != interrupted_at && mark->address + INSN_SIZE != interrupted_at) {
		/* The kernel may take one exception on top of another at the same place. */
		if (is_kernel_address(mark->address) || !return_to(track, mark, true))
			push(track, (struct call){ mark->symbol, interrupted_at, true });
	}
}

static void branch(struct track *track, const struct mark *mark)
{
	if (mark->kind == BRANCH_CALL) {
		push(track, (struct call){ mark->symbol, mark->return_address, false });
	} else if (mark->kind == BRANCH_ERET) {
		leave_handler(track);
		if (mark->address)
			resume(track, mark);
	} else if (!mark->address) {
		if (mark->kind == BRANCH_RETURN && track->depth)
			pop_to(track, track->depth - 1);
	} else if (mark->is_call || (mark->kind != BRANCH_RETURN && !mark->symbol)) {
		replace(track, mark->symbol);
	} else if (mark->kind != BRANCH_RETURN || !return_to(track, mark, false)) {
		land_in(track, mark->symbol);
	}
}

/* The mark happens at @track->time. */
void track_mark(struct track *track, const struct mark *mark)
{
	switch (mark->type) {
	case EVENT_BRANCH:
		branch(track, mark);
		break;
	case EVENT_RESUME:
		resume(track, mark);
		break;
	case EVENT_EXCEPTION:
		track->interrupted_at = mark->address;
		break;
	case EVENT_EXEC:
		pop_to(track, 0);
		instant(track, format("exec"), NULL);
		break;
	case EVENT_GAP:
		/* Code that is merely unknown comes back to its caller. Lost trace may not. */
		if (mark->gap.cause < GAP_FIRST_LASTING)
			pop_to(track, 0);
		instant(track, format("gap: %s", gap_name(&mark->gap)), gap_detail(&mark->gap));
		break;
	default:
		break;
	}
}

void track_move(struct track *track, s32 cpu)
{
	if (cpu != track->cpu && cpu >= 0)
		instant(track, format("CPU %d", cpu), NULL);
	track->cpu = cpu;
}

void track_open(struct track *track, s32 pid, s32 tid, const char *name)
{
	track->pid = pid;
	track->tid = tid;
	track->cpu = -1;
	track->time = 0;
	track->interrupted_at = 0;
	begin_event(track, 'M', "thread_name");
	end_event(track, "name", name);
}

void track_close(struct track *track)
{
	pop_to(track, 0);
	free(track->stack);
	track->stack = NULL;
}
