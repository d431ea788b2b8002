// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "report/track.h"

#define MAX_UNWIND	1024	/* frames that a return is looked for in */

/* Frames for the time in which the trace does not follow a thread. */
static const struct symbol in_syscall = { .name = "[kernel: system call]", .module = "[kernel]" };
static const struct symbol in_irq = { .name = "[kernel: interrupt]", .module = "[kernel]" };
static const struct symbol in_fault = { .name = "[kernel: fault]", .module = "[kernel]" };
static const struct symbol off_cpu = { .name = "[off CPU]", .module = "[kernel]" };
static const struct symbol not_traced = { .name = "[not traced]" };

static struct frame *top(const struct track *track)
{
	return &track->stack[track->depth - 1];
}

/* Show the frame at @index, if it or one below it is selected. */
static void show(struct track *track, size_t index)
{
	struct frame *frame = &track->stack[index];

	if (track->hidden >= index) {
		track->hidden = index + 1;
		if (!track->selected ||
		    !selection_has_code(track->selection, frame->image, frame->symbol)) {
			frame->whole = false;
			return;
		}
		track->hidden = index;
	}
	frame->start = track->time;
	if (track->player->enter)
		track->player->enter(track, frame);
}

static void hide(struct track *track, size_t index, bool returned)
{
	track->stack[index].whole &= returned;
	if (index >= track->hidden && track->player->leave)
		track->player->leave(track, &track->stack[index]);
}

static void push(struct track *track, const struct frame *frame)
{
	track->stack = grow(track->stack, track->depth, sizeof(*frame));
	track->stack[track->depth++] = *frame;
	show(track, track->depth - 1);
}

static void pop_to(struct track *track, size_t depth, bool returned)
{
	for (; track->depth > depth; track->depth--)
		hide(track, track->depth - 1, returned);
}

static void set_selected(struct track *track, bool selected)
{
	track->selected = selected;
	for (size_t i = track->depth; i; i--)
		hide(track, i - 1, false);
	track->hidden = 0;
	for (size_t i = 0; i < track->depth; i++)
		show(track, i);
}

static void note(struct track *track, char *name, const char *detail)
{
	if (track->player->note && track->selected)
		track->player->note(track, name, detail);
	free(name);
}

static bool is_in(const struct track *track, const struct place *place)
{
	return track->depth && top(track)->symbol == place->symbol;
}

static bool is_entry(const struct place *place)
{
	return place->symbol && place->symbol->start == place->offset;
}

static struct frame frame_at(const struct place *place)
{
	return (struct frame){
		.image = place->image,
		.symbol = place->symbol,
		.whole = is_entry(place),
	};
}

/* The instruction at @address, which is in the function that is running. */
static struct place nearby(const struct track *track, u64 address)
{
	struct place place = track->here;

	place.offset += address - place.address;
	place.address = address;
	return place;
}

/* The innermost function gives way to another, which will return in its place. */
static void replace(struct track *track, const struct place *to)
{
	struct frame frame = {};

	if (track->depth) {
		frame = *top(track);
		pop_to(track, track->depth - 1, is_entry(to));
	}
	frame.image = to->image;
	frame.symbol = to->symbol;
	frame.whole = is_entry(to);
	push(track, &frame);
}

static size_t unwind_limit(const struct track *track)
{
	return track->depth - min_u64(track->depth, MAX_UNWIND);
}

/* The depth that is left when the frame at @index returns. */
static size_t below(const struct track *track, size_t index)
{
	while (index && track->stack[index].is_tail)
		index--;
	return index;
}

/* End the calls up to one that returns to @to, if there is one. */
static bool return_to(struct track *track, const struct place *to, bool handlers_only)
{
	for (size_t i = track->depth; i > unwind_limit(track); i--) {
		const struct frame *frame = &track->stack[i - 1];

		if (frame->return_address == to->address && (frame->is_handler || !handlers_only)) {
			pop_to(track, i - 1, true);
			if (!track->depth)
				replace(track, to);
			return true;
		}
	}
	return false;
}

static bool unwind_to(struct track *track, const struct place *to)
{
	for (size_t i = track->depth; i > unwind_limit(track); i--) {
		if (track->stack[i - 1].symbol == to->symbol) {
			pop_to(track, i, true);
			return true;
		}
	}
	return false;
}

/* Control is in the middle of a function: after a longjmp, or in a caller that we never saw. */
static void land_in(struct track *track, const struct place *to)
{
	if (!unwind_to(track, to))
		replace(track, to);
}

/* An ERET ends the innermost handler, though it may go to a signal's handler instead. */
static void leave_handler(struct track *track)
{
	for (size_t i = track->depth; i > unwind_limit(track); i--) {
		const struct frame *frame = &track->stack[i - 1];

		if (frame->is_handler) {
			track->interrupted = frame->site;
			track->exception = frame->exception;
			pop_to(track, i - 1, true);
			return;
		}
	}
	pop_to(track, 0, true);
}

static const struct symbol *absence(const struct track *track, const struct mark *mark)
{
	if (track->interrupted.address && !is_kernel_address(mark->to.address)) {
		if (track->exception == TAKEN_CALL)
			return &in_syscall;
		return track->exception >= TAKEN_IRQ ? &in_irq : &in_fault;
	}
	if (!mark->after_break)
		return NULL;
	for (size_t i = track->depth; i > unwind_limit(track); i--) {
		const struct frame *frame = &track->stack[i - 1];

		if (!is_kernel_address(frame->site.address))
			break;
		if (!strcmp(symbol_name(frame->symbol), "__schedule"))
			return &off_cpu;
	}
	return &not_traced;
}

/* Give the time since the thread was last seen to a frame of its own. */
static void show_absence(struct track *track, const struct mark *mark, double until)
{
	const struct symbol *symbol = absence(track, mark);

	if (!symbol || !track->depth || until <= track->last_active)
		return;
	track->time = track->last_active;
	push(track, &(struct frame){ .symbol = symbol, .whole = true });
	track->time = until;
	pop_to(track, track->depth - 1, true);
}

static void resume_freely(struct track *track, const struct mark *mark)
{
	const struct place *to = &mark->to;

	/* Between two windows of a strobed trace, a program goes anywhere. */
	if (mark->after_break && !track->player->classic && !is_kernel_address(to->address)) {
		if (return_to(track, to, false))
			return;
		pop_to(track, 0, false);
	}
	if (!is_in(track, to) && !return_to(track, to, false))
		land_in(track, to);
}

static void resume(struct track *track, const struct mark *mark)
{
	struct place left = track->interrupted;
	struct frame handler = frame_at(&mark->to);
	u64 address = mark->to.address;

	track->interrupted.address = 0;
	if (!left.address || !track->depth) {
		resume_freely(track, mark);
		return;
	}
	/* A system call that is restarted goes back by one instruction. */
	if (address == left.address || address + INSN_SIZE == left.address)
		return;
	/* The kernel may take one exception on top of another at the same place. */
	if (!is_kernel_address(address) && return_to(track, &mark->to, true))
		return;
	handler.return_address = left.address;
	handler.site = left;
	handler.exception = track->exception;
	handler.is_handler = true;
	push(track, &handler);
}

/* Code that only passes a call on. */
static bool is_stub(const struct frame *frame)
{
	const char *name = symbol_name(frame->symbol);

	return !frame->symbol || frame->binds || strstr(name, "@plt") || !strcmp(name, "[plt]");
}

/* A jump to another function. A chain of them holds each function once. */
static void pass_on(struct track *track, const struct mark *mark)
{
	struct frame frame = frame_at(&mark->to);
	size_t first = track->depth ? below(track, track->depth - 1) : 0;

	for (size_t i = first; i < track->depth; i++) {
		if (track->stack[i].symbol != frame.symbol)
			continue;
		pop_to(track, i + 1, true);
		if (frame.whole)
			replace(track, &mark->to);
		return;
	}
	if (!frame.whole && unwind_to(track, &mark->to))
		return;
	if (!track->depth || is_stub(top(track)) || track->depth - first >= MAX_UNWIND) {
		bool binds = track->depth && !strcmp(symbol_name(top(track)->symbol), "[plt]");

		replace(track, &mark->to);
		top(track)->binds = binds;
		return;
	}
	frame.site = nearby(track, mark->from);
	frame.is_tail = true;
	push(track, &frame);
}

static void come_back(struct track *track, const struct place *to)
{
	if (to->address && (return_to(track, to, false) || unwind_to(track, to)))
		return;
	if (track->depth)
		pop_to(track, below(track, track->depth - 1) + !!to->address, true);
	if (to->address) {
		/* To a caller that was not seen: it has the place of the function that returned. */
		struct frame frame = track->depth ? *top(track) : (struct frame){};

		pop_to(track, track->depth - !!track->depth, true);
		frame.image = to->image;
		frame.symbol = to->symbol;
		frame.whole = false;
		push(track, &frame);
	}
}

static void branch(struct track *track, const struct mark *mark)
{
	const struct place *to = &mark->to;

	if (mark->kind == BRANCH_CALL) {
		struct frame frame = frame_at(to);

		frame.return_address = mark->from + INSN_SIZE;
		frame.site = nearby(track, mark->from);
		push(track, &frame);
	} else if (mark->kind == BRANCH_ERET) {
		leave_handler(track);
		if (to->address)
			resume(track, mark);
	} else if (mark->kind == BRANCH_RETURN) {
		come_back(track, to);
	} else if (!to->address || is_in(track, to)) {
		return;
	} else if (!track->player->classic) {
		pass_on(track, mark);
	} else if (mark->is_call || !to->symbol) {
		replace(track, to);
	} else {
		land_in(track, to);
	}
}

/* Trace is missing: whatever the thread was in may have returned. */
void track_forget(struct track *track)
{
	pop_to(track, 0, false);
}

/* A program's first instruction usually faults, and its thread may sleep there. */
static bool was_interrupted_at(const struct track *track, u64 address)
{
	for (size_t i = track->depth; i > unwind_limit(track); i--)
		if (track->stack[i - 1].is_handler && track->stack[i - 1].return_address == address)
			return true;
	return track->interrupted.address == address;
}

static void change_stack(struct track *track, const struct mark *mark)
{
	switch (mark->type) {
	case EVENT_BRANCH:
		branch(track, mark);
		break;
	case EVENT_RESUME:
		resume(track, mark);
		break;
	case EVENT_EXCEPTION:
		track->interrupted = mark->to;
		track->exception = mark->exception;
		return;
	case EVENT_EXEC:
		if (was_interrupted_at(track, mark->to.address))
			return;
		track_forget(track);
		note(track, format("exec"), NULL);
		return;
	case EVENT_GAP:
		/* Code that is merely unknown comes back to its caller. Lost trace may not. */
		if (mark->gap.cause < GAP_FIRST_LASTING)
			track_forget(track);
		note(track, format("gap: %s", gap_name(&mark->gap)), gap_detail(&mark->gap));
		return;
	default:
		return;
	}
	track->here = mark->to;
	if (mark->to.address && !track->player->classic && !is_in(track, &mark->to))
		land_in(track, &mark->to);
}

void track_mark(struct track *track, const struct mark *mark, double time)
{
	const struct player *player = track->player;
	bool acts = mark->type != EVENT_TIME && mark->type != EVENT_END;

	if (mark->selected != track->selected && (acts || mark->count))
		set_selected(track, mark->selected);
	if (mark->count && player->run && track->depth > track->hidden)
		player->run(track, mark->count);
	track->here = nearby(track, track->here.address + mark->count * INSN_SIZE);
	if (mark->type == EVENT_RESUME && !player->classic)
		show_absence(track, mark, time);
	track->time = time;
	if (!acts && !mark->count)
		return;
	track->last_active = time;
	if (track->cpu != track->told_cpu && track->cpu >= 0)
		note(track, format("CPU %d", track->cpu), NULL);
	track->told_cpu = track->cpu;
	if (player->mark && track->selected)
		player->mark(track, mark);
	change_stack(track, mark);
}

void track_close(struct track *track)
{
	track_forget(track);
	if (track->player->close)
		track->player->close(track);
	free(track->stack);
}
