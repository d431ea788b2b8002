/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Call stacks, and the threads that run them. stack.c keeps a stack and shows it to
 * the player, rules.c says what each mark does to it, and landing.c finds the stack
 * and the frame that a jump out of the ordinary has come to.
 */
#ifndef CSTRACE_STACK_H
#define CSTRACE_STACK_H

#include "threads/mark.h"
#include "threads/role.h"

/* What all threads of a play share. */
struct stage {
	const struct player *player;
	void *shared;
	const struct clock *clock;
	enum weight by;
	struct roles roles;
	struct table processes;
	bool has_shown;
	u32 nr_fibers;
	u64 doubts;		/* landings that may have been in another fiber */
};

struct stack {
	struct track track;
	struct stage *stage;
	size_t room;		/* for frames */
	bool opened, selected;
	bool is_fiber;		/* it began with a jump to a function */
	bool is_over;		/* and that has returned */
	bool doubted;		/* it is suspended, with frames that were another's */
	s32 told_cpu;
	double suspended;	/* not before then */
	struct stack *next;	/* among those that wait alike, or the spare ones */
};

/* The stacks that a process's threads have left, and may take up again. */
struct process {
	struct group *groups;
	size_t nr_groups, nr_suspended;
	size_t nr_lost;		/* fibers that a gap made us forget, and that may yet go on */
	bool has_guessed;	/* which fiber went on, so any of its stacks may be another's */
	struct stack *spare;
	size_t nr_runners;
};

enum landing_kind {
	LANDING_NONE,
	LANDING_JUMP,		/* in a caller, or in a part of the function that lies apart */
	LANDING_UNWIND,		/* in a caller, as for an exception in C++ */
	LANDING_RETURN,		/* to another place than the call's */
	LANDING_SWITCH,		/* from a switcher */
};

/* The frames that a landing may be in, the likeliest first. */
struct plan {
	struct candidate *list;
	size_t nr;
	bool checks;		/* even a single one, as the right fiber may be unknown */
	bool unproven;		/* one was ruled out by a frame that is in doubt */
	bool is_local;		/* it owes nothing to another thread */
};

/* A thread. */
struct runner {
	struct stage *stage;
	struct process *process;
	struct stack *stack;
	struct stack *spare;	/* for code that a switcher calls, such as a scheduler */
	struct stack *left;	/* the one that it last suspended, while that is so */
	double last_active, cycle_rate;
	double since, until;	/* the timestamps around the mark in hand */
	struct spot interrupted;	/* by an exception that has led nowhere yet, if not at 0 */
	u8 exception;
	bool idle;		/* nothing has run since the stack's place was last known */
	enum landing_kind landing;	/* at the stack's place, if that is still to be made */
	bool by_return;		/* and not by a jump */
	size_t looked_ahead;	/* marks that were too few to make it */
};

struct stack *stack_new(struct stage *stage);
void stack_select(struct stack *stack, bool selected);
void stack_push(struct stack *stack, const struct frame *frame);
void stack_pop_to(struct stack *stack, size_t depth, bool returned);
void stack_replace(struct stack *stack, const struct spot *to, bool called);
void stack_show_away(struct stack *stack, enum away away, double from, double until);
void stack_note(struct stack *stack, char *name, const char *detail);
void stack_doubt(struct stack *stack, size_t depth, bool guessed, const char *why);
void stack_close(struct stack *stack);

void rules_run(struct runner *runner, const struct mark *mark, double time);
void rules_apply(struct runner *runner, const struct mark *mark, double time);
void rules_forget(struct runner *runner);
void rules_leave_to(struct stack *stack, const struct spot *to);

u64 inlined_step(struct stack *stack, u64 count);

bool landing_plan(struct runner *runner, const struct marks *ahead, struct plan *plan);
void landing_make(struct runner *runner, struct plan *plan, bool contested);
void landing_call(struct runner *runner);
void process_forget(struct process *process, struct runner *runner);
void process_close(struct process *process);

static inline struct frame *stack_top(const struct stack *stack)
{
	return track_top(&stack->track);
}

static inline bool stack_is_in(const struct stack *stack, const struct spot *spot)
{
	return stack->track.depth && stack_top(stack)->symbol == spot->symbol;
}

/* The depth that is left when the innermost of @depth frames returns. */
static inline size_t stack_below(const struct stack *stack, size_t depth)
{
	while (depth > 1 && stack->track.stack[depth - 1].is_tail)
		depth--;
	return depth - 1;
}

/* A frame for code that has been reached at @spot. */
static inline struct frame frame_at(struct stack *stack, const struct spot *spot, bool called)
{
	const struct role *role = role_of(&stack->stage->roles, spot->image, spot->symbol);

	return (struct frame){
		.function = role->function,
		.symbol = spot->symbol,
		.role = role,
		.in_kernel = is_kernel_address(spot->address),
		.whole = is_entry(spot),
		.entered = is_entry(spot),
		.called = called && spot->image,
	};
}

#endif
