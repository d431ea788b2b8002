// SPDX-License-Identifier: GPL-2.0-only
/* One call stack, shown to the player as it changes. */
#include <stdlib.h>

#include "threads/stack.h"

#define FIRST_ROOM	16
#define MAX_DEPTH	BIT(20)		/* reached only by calls that never return */

static const struct symbol away_symbols[NR_AWAYS] = {
	[AWAY_SYSCALL] = { .name = "[kernel: system call]", .module = "[kernel]" },
	[AWAY_INTERRUPT] = { .name = "[kernel: interrupt]", .module = "[kernel]" },
	[AWAY_FAULT] = { .name = "[kernel: fault]", .module = "[kernel]" },
	[AWAY_OFF_CPU] = { .name = "[off CPU]", .module = "[kernel]" },
	[AWAY_UNTRACED] = { .name = "[not traced]" },
	[AWAY_SUSPENDED] = { .name = "[suspended]" },
};

const char *away_name(enum away away)
{
	return away_symbols[away].name;
}

struct stack *stack_new(struct stage *stage)
{
	struct stack *stack = zalloc(sizeof(*stack));

	stack->stage = stage;
	stack->told_cpu = -1;
	stack->track.shared = stage->shared;
	stack->track.state = zalloc(stage->player->state_size);
	stack->track.clock = stage->clock;
	return stack;
}

/* Show the frame at @index, if it or one below it is selected. */
static inline void show(struct stack *stack, size_t index)
{
	struct track *track = &stack->track;
	struct frame *frame = &track->stack[index];

	if (track->hidden >= index) {
		track->hidden = index + 1;
		if (!stack->selected || !frame->role->selected) {
			frame->whole = false;
			frame->called = false;
			return;
		}
		track->hidden = index;
		stack->stage->has_shown = true;
	}
	frame->start = track->time;
	if (stack->stage->player->enter)
		stack->stage->player->enter(track, frame);
	frame->called = false;
}

static inline void hide(struct stack *stack, size_t index, bool returned)
{
	struct track *track = &stack->track;

	if (index < track->hidden || !stack->stage->player->leave)
		return;
	track->stack[index].whole &= returned;
	track->stack[index].returned = returned;
	stack->stage->player->leave(track, &track->stack[index]);
}

void stack_select(struct stack *stack, bool selected)
{
	struct track *track = &stack->track;

	if (selected == stack->selected)
		return;
	stack->selected = selected;
	if (!stack->opened && stack->stage->player->open)
		stack->stage->player->open(track);
	stack->opened = true;
	for (size_t i = track->depth; i; i--)
		hide(stack, i - 1, false);
	track->hidden = 0;
	for (size_t i = 0; i < track->depth; i++)
		show(stack, i);
}

void stack_push(struct stack *stack, const struct frame *frame)
{
	struct track *track = &stack->track;

	if (track->depth == MAX_DEPTH)
		stack_pop_to(stack, 0, false);
	if (track->depth == stack->room) {
		stack->room = max_u64(2 * stack->room, FIRST_ROOM);
		track->stack = checked(reallocarray(track->stack, stack->room, sizeof(*frame)));
	}
	track->stack[track->depth++] = *frame;
	show(stack, track->depth - 1);
}

void stack_pop_to(struct stack *stack, size_t depth, bool returned)
{
	for (; stack->track.depth > depth; stack->track.depth--)
		hide(stack, stack->track.depth - 1, returned);
}

/* The innermost function gives way to another, which will return in its place. */
void stack_replace(struct stack *stack, const struct spot *to, bool called)
{
	struct frame frame = frame_at(stack, to, called);

	if (stack->track.depth) {
		const struct frame *old = stack_top(stack);

		frame.return_address = old->return_address;
		frame.site = old->site;
		frame.exception = old->exception;
		frame.is_handler = old->is_handler;
		frame.is_tail = old->is_tail;
		frame.binds = old->role->is_plt_head;
		stack_pop_to(stack, stack->track.depth - 1, is_entry(to));
	}
	stack_push(stack, &frame);
}

/* Give a span of time a frame of its own. */
void stack_show_away(struct stack *stack, enum away away, double from, double until)
{
	const struct spot spot = { .symbol = &away_symbols[away] };
	struct track *track = &stack->track;

	if (track->depth > track->hidden && until > from) {
		struct frame frame = frame_at(stack, &spot, false);

		frame.away = away;
		track->time = from;
		stack_push(stack, &frame);
		track->time = until;
		track->weight = until - from;
		/* The time of a suspended fiber is that of the others. */
		if (stack->stage->by == BY_TIME && away != AWAY_SUSPENDED &&
		    stack->stage->player->run)
			stack->stage->player->run(track, 0);
		stack_pop_to(stack, track->depth - 1, true);
	}
	track->time = until;
}

/* @name is freed. */
void stack_note(struct stack *stack, char *name, const char *detail)
{
	if (stack->stage->player->note && stack->selected)
		stack->stage->player->note(&stack->track, name, detail);
	free(name);
}

/* The frames from @depth up may be others of the same calls or, if @guessed, any others. */
void stack_doubt(struct stack *stack, size_t depth, bool guessed, const char *why)
{
	for (; depth < stack->track.depth; depth++) {
		stack->track.stack[depth].doubted = true;
		stack->track.stack[depth].guessed |= guessed;
	}
	stack->stage->doubts += stack->selected;
	stack_note(stack, format("gap: ambiguous stack"), why);
}

void stack_close(struct stack *stack)
{
	stack_pop_to(stack, 0, false);
	if (stack->opened && stack->stage->player->close)
		stack->stage->player->close(&stack->track);
	free(stack->track.state);
	free(stack->track.stack);
	free(stack);
}
