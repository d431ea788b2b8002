// SPDX-License-Identifier: GPL-2.0-only
/*
 * longjmp(), an exception and a switch of fibers all end in a jump to the middle of a
 * function: a "landing". Trace holds no stack pointer, and several frames may be of that
 * function, in the thread's stack or in suspended ones. So each is a candidate, and
 * the returns that follow rule out those whose callers are others.
 */
#include <stdlib.h>

#include "threads/stack.h"

#define MAX_SUSPENDED	BIT(14)		/* some never go on, and the trace does not tell */
#define MAX_GROUPS	BIT(10)
#define MAX_WORK	BIT(24)		/* for one landing: candidates times returns */

/* Suspended stacks with the same frames, which only their order tells apart. */
struct group {
	u64 signature;
	struct stack *first, *last;
	bool doubted;		/* one that was taken from it may have been another */
};

struct candidate {
	struct stack *stack;
	struct group *group;	/* NULL for the thread's own stack */
	size_t depth;		/* that the landing leaves */
	size_t reached;		/* and the returns after it; 0 once they lead beyond the stack */
};

struct candidates {
	struct candidate *list;
	size_t nr;
};

/* A call that began after the landing. */
struct later_call {
	u64 return_address;
	const struct symbol *caller;
};

static u64 signature_of(const struct stack *stack)
{
	u64 hash = 0;

	for (size_t i = 0; i < stack->track.depth; i++) {
		const struct frame *frame = &stack->track.stack[i];

		hash = (hash ^ frame->return_address ^ (unsigned long)frame->symbol << 16) *
		       0x9e3779b97f4a7c15ULL;
		hash ^= hash >> 29;
	}
	return hash;
}

static void take_out(struct process *process, struct group *group, struct stack *stack)
{
	struct stack **link = &group->first, *before = NULL;

	for (; *link && *link != stack; link = &before->next)
		before = *link;
	*link = stack->next;
	if (group->last == stack)
		group->last = before;
	process->nr_suspended--;
	if (!group->first)
		memmove(group, group + 1,
			(process->groups + --process->nr_groups - group) * sizeof(*group));
}

static void make_spare(struct stack **list, struct stack *stack, bool returned)
{
	stack_pop_to(stack, 0, returned);
	stack->is_fiber = false;
	stack->is_over = false;
	stack->next = *list;
	*list = stack;
}

static void drop_oldest(struct process *process)
{
	struct group *oldest = process->groups;
	struct stack *stack;

	for (size_t i = 1; i < process->nr_groups; i++)
		if (process->groups[i].first->suspended < oldest->first->suspended)
			oldest = &process->groups[i];
	stack = oldest->first;
	oldest->doubted = true;
	take_out(process, oldest, stack);
	make_spare(&process->spare, stack, false);
}

void process_forget(struct process *process)
{
	for (size_t i = 0; i < process->nr_groups; i++) {
		struct stack *stack;

		while ((stack = process->groups[i].first)) {
			process->groups[i].first = stack->next;
			make_spare(&process->spare, stack, false);
		}
	}
	process->nr_groups = 0;
	process->nr_suspended = 0;
}

void process_close(struct process *process)
{
	struct stack *stack;

	process_forget(process);
	while ((stack = process->spare)) {
		process->spare = stack->next;
		stack_close(stack);
	}
	free(process->groups);
}

static void suspend(struct runner *runner, struct stack *stack)
{
	struct process *process = runner->process;
	u64 signature = signature_of(stack);
	struct group *group;

	while (process->nr_suspended == MAX_SUSPENDED || process->nr_groups == MAX_GROUPS)
		drop_oldest(process);
	if (!process->groups)
		process->groups = zalloc(MAX_GROUPS * sizeof(*group));
	group = process->groups;
	while (group < process->groups + process->nr_groups && group->signature != signature)
		group++;
	if (group == process->groups + process->nr_groups) {
		*group = (struct group){ .signature = signature, .first = stack };
		process->nr_groups++;
	} else {
		group->last->next = stack;
	}
	group->last = stack;
	stack->next = NULL;
	stack->suspended = runner->since;
	process->nr_suspended++;
	runner->left = stack;
}

/* The thread goes on with @next, which is in no list. */
static void switch_to(struct runner *runner, struct stack *next)
{
	struct stack *old = runner->stack;
	const struct track *from = &old->track;
	struct track *to = &next->track;
	double now = from->time > to->time ? from->time : to->time;

	to->thread_state = from->thread_state;
	to->pid = from->pid;
	to->tid = from->tid;
	to->cpu = from->cpu;
	to->name = from->name;
	to->origin = from->origin;
	to->here = from->here;
	stack_show_away(next, AWAY_SUSPENDED, to->time, now);
	stack_select(next, old->selected);
	runner->stack = next;
	runner->last_active = now;

	if (!old->is_over && !stack_top(old)->role->ends_stack)
		suspend(runner, old);
	else if (old->is_fiber || runner->spare)
		make_spare(&runner->process->spare, old, true);
	else
		make_spare(&runner->spare, old, true);
}

static struct stack *empty_stack(struct runner *runner, struct stack **spare)
{
	struct stack *stack = *spare;

	if (stack) {
		*spare = stack->next;
		return stack;
	}
	stack = stack_new(runner->stage);
	stack->track.fiber = ++runner->stage->nr_fibers;
	return stack;
}

/* A switcher calls a function, on another stack. */
void landing_call(struct runner *runner)
{
	switch_to(runner, empty_stack(runner, runner->spare ? &runner->spare :
							      &runner->process->spare));
}

static void start_fiber(struct runner *runner)
{
	const struct spot to = runner->stack->track.here;
	struct frame frame = frame_at(runner->stack, &to, is_entry(&to));

	switch_to(runner, empty_stack(runner, &runner->process->spare));
	runner->stack->is_fiber = frame.whole;
	stack_push(runner->stack, &frame);
}

static void add(struct candidates *all, struct stack *stack, struct group *group, size_t depth)
{
	all->list = grow(all->list, all->nr, sizeof(*all->list));
	all->list[all->nr++] = (struct candidate){ stack, group, depth, depth };
}

/* How the frames of a stack may have to do with a landing, from the surest. */
enum fit {
	FIT_SWITCH,		/* it was left by a switch that comes back here */
	FIT_RETURN,		/* one of its calls returns here */
	FIT_FUNCTION,		/* it has called on from this function */
};

static void add_frames(struct candidates *all, struct stack *stack, struct group *group,
		       const struct spot *to, enum fit fit)
{
	const struct frame *frames = stack->track.stack;
	size_t depth = stack->track.depth, base = stack_below(stack, depth);

	if (fit == FIT_SWITCH) {
		if (base && frames[base].return_address == to->address) {
			add(all, stack, group, base);
			return;
		}
		for (; depth > base && frames[depth - 1].symbol != to->symbol; depth--)
			;
		if (depth > base)
			add(all, stack, group, depth);
		return;
	}
	for (; depth > 1; depth--)
		if (fit == FIT_RETURN ? frames[depth - 1].return_address == to->address :
					frames[depth - 2].symbol == to->symbol &&
					!frames[depth - 1].role->resumes_unwinding)
			add(all, stack, group, depth - 1);
}

static void add_suspended(struct candidates *all, const struct runner *runner, enum fit fit)
{
	for (size_t i = 0; i < runner->process->nr_groups; i++) {
		struct group *group = &runner->process->groups[i];

		if (group->first->suspended <= runner->until)
			add_frames(all, group->first, group, &runner->stack->track.here, fit);
	}
}

/* An exception that has one place to clean up in recursive calls takes them one by one. */
static bool add_next_to_unwind(struct candidates *all, struct stack *stack)
{
	const struct frame *frames = stack->track.stack;
	size_t found = 0;

	for (size_t depth = stack->track.depth - 1; depth; depth--) {
		if (frames[depth - 1].symbol != stack->track.here.symbol ||
		    frames[depth].role->resumes_unwinding)
			continue;
		if (found && frames[found].site.address != frames[depth].site.address)
			return false;
		if (found)
			add(all, stack, NULL, found);
		if (found)
			return true;
		found = depth;
	}
	return false;
}

/* The likeliest comes first. */
static void gather(struct candidates *all, const struct runner *runner)
{
	struct stack *stack = runner->stack;
	const struct spot *to = &stack->track.here;
	bool in_user = !is_kernel_address(to->address);
	bool own = !stack_top(stack)->role->ends_stack;

	if (runner->landing == LANDING_SWITCH) {
		if (is_entry(to))
			return;
		add_suspended(all, runner, FIT_SWITCH);
		if (own)
			add_frames(all, stack, NULL, to, FIT_SWITCH);
	}
	for (enum fit fit = FIT_RETURN; fit <= FIT_FUNCTION && !all->nr; fit++) {
		if (fit == FIT_FUNCTION && runner->landing != LANDING_SWITCH &&
		    (is_entry(to) || add_next_to_unwind(all, stack)))
			return;
		if (own)
			add_frames(all, stack, NULL, to, fit);
		if (runner->landing == LANDING_SWITCH ||
		    (runner->landing == LANDING_RETURN && fit == FIT_RETURN && in_user))
			add_suspended(all, runner, fit);
	}
}

/* The depth that @candidate has after a branch to @to beyond the later calls, or 0. */
static size_t reach(const struct candidate *candidate, const struct spot *to, bool returns)
{
	const struct frame *frames = candidate->stack->track.stack;
	size_t depth = candidate->reached;

	if (returns) {
		depth = stack_below(candidate->stack, depth);
		return frames[depth].return_address == to->address ? depth : 0;
	}
	while (depth && frames[depth - 1].symbol != to->symbol)
		depth--;
	return depth;
}

/* Keep the candidates that such a branch fits. Returns false if it fits none. */
static bool narrow(struct candidates *all, const struct spot *to, bool returns)
{
	size_t kept = 0;

	for (size_t i = 0; i < all->nr; i++) {
		size_t depth = reach(&all->list[i], to, returns);

		if (depth) {
			all->list[kept] = all->list[i];
			all->list[kept++].reached = depth;
		}
	}
	if (kept) {
		all->nr = kept;
		return true;
	}
	/* Then the right one has no more frames that we know of. */
	for (size_t i = 0; i < all->nr && returns; i++)
		if (!stack_below(all->list[i].stack, all->list[i].reached))
			all->list[kept++] = all->list[i];
	all->nr = kept ?: all->nr;
	return false;
}

/* How many of the @nr later calls go on after @mark, or @nr + 1 if it leads beyond them. */
static size_t calls_after(const struct later_call *calls, size_t nr, const struct mark *mark)
{
	for (size_t i = nr; i; i--)
		if (mark->kind == BRANCH_RETURN ? calls[i - 1].return_address == mark->to.address :
						  calls[i - 1].caller == mark->to.symbol)
			return i - 1;
	return nr + 1;
}

/* Narrow the candidates by the marks that follow. Returns false if more of them would help. */
static bool look_ahead(struct candidates *all, struct runner *runner, const struct marks *ahead)
{
	const struct symbol *current = runner->stack->track.here.symbol;
	bool in_kernel = is_kernel_address(runner->stack->track.here.address);
	struct later_call *calls = NULL;
	size_t nr = 0, most = 0, work = 0;
	const struct mark *mark;

	for (mark = ahead->next; mark < ahead->end && all->nr > 1 && work < MAX_WORK; mark++) {
		const struct symbol *from = current;
		const struct spot *to = &mark->to;
		const struct role *role;
		size_t left;

		if (mark->type == EVENT_EXEC ||
		    (mark->type == EVENT_GAP && mark->gap.cause < GAP_FIRST_LASTING))
			break;
		if (mark->type != EVENT_BRANCH && mark->type != EVENT_RESUME)
			continue;
		current = to->symbol;
		if (mark->type == EVENT_RESUME || mark->kind == BRANCH_ERET || !to->image ||
		    is_kernel_address(to->address) != in_kernel)
			continue;
		role = role_of(&runner->stage->roles, to->image, to->symbol);
		if (role->switches && !role->has_frame && is_entry(to))
			break;
		if (mark->kind == BRANCH_CALL) {
			if (nr == most)
				calls = grow(calls, most++, sizeof(*calls));
			calls[nr++] = (struct later_call){ mark->from + INSN_SIZE, from };
			continue;
		}
		/* A signal's handler returns to the start of a function. */
		if (is_entry(to) ||
		    (mark->kind != BRANCH_RETURN && (!mark->indirect || from == current)))
			continue;
		left = calls_after(calls, nr, mark);
		if (left < nr) {
			nr = left;
			continue;
		}
		work += all->nr;
		if ((nr && mark->kind == BRANCH_RETURN) ||
		    !narrow(all, to, mark->kind == BRANCH_RETURN))
			break;
		nr = 0;
	}
	free(calls);
	return mark < ahead->end || all->nr <= 1 || ahead->final;
}

/* Go's stacks grow by a switch to the scheduler's stack, and straight back. */
static struct stack *regrown(const struct runner *runner, const struct group *group)
{
	const struct stack *own = runner->stack;
	size_t base = stack_below(own, own->track.depth);

	if (!base || !own->track.stack[base - 1].role->regrows)
		return NULL;
	for (struct stack *stack = group->first; stack; stack = stack->next)
		if (stack == runner->left)
			return stack;
	return NULL;
}

static void take_up(struct runner *runner, const struct candidates *all)
{
	const struct candidate *chosen = all->list;
	struct stack *stack = NULL;
	bool doubted = false;

	for (size_t i = 0; i < all->nr && !stack; i++) {
		chosen = &all->list[i];
		stack = chosen->group ? regrown(runner, chosen->group) : NULL;
	}
	if (!stack) {
		chosen = all->list;
		stack = chosen->stack;
		doubted = stack->next && stack->next->suspended <= runner->until;
		for (size_t i = 1; i < all->nr; i++) {
			if (all->list[i].group && all->list[i].group != chosen->group) {
				all->list[i].group->doubted = true;
				doubted = true;
			}
		}
		chosen->group->doubted |= doubted;
		doubted = chosen->group->doubted;
	}
	take_out(runner->process, chosen->group, stack);
	switch_to(runner, stack);
	if (doubted) {
		for (size_t i = 0; i < stack->track.depth; i++)
			stack->track.stack[i].doubted = true;
		runner->stage->doubts += stack->selected;
		stack_note(stack, format("gap: ambiguous fiber"),
			   "several waited at this place, and the trace does not tell which went on");
	}
	stack_pop_to(stack, chosen->depth, true);
}

/* No frame is known that the landing could be in. */
static void land_afresh(struct runner *runner)
{
	struct stack *stack = runner->stack;
	const struct spot to = stack->track.here;
	const struct frame *base = &stack->track.stack[stack_below(stack, stack->track.depth)];
	struct frame frame = frame_at(stack, &to, false);

	if (runner->landing == LANDING_SWITCH && stack_top(stack)->role->stays_in_fiber &&
	    !is_entry(&to)) {
		stack_pop_to(stack, 0, true);
		stack_push(stack, &frame);
	} else if (runner->landing == LANDING_JUMP) {
		frame.is_tail = true;
		stack_push(stack, &frame);
	} else if (runner->landing == LANDING_SWITCH ||
		   (is_entry(&to) && base->whole && base->return_address &&
		    !is_kernel_address(to.address))) {
		start_fiber(runner);
	} else {
		rules_leave_to(stack, &to);
	}
}

/* Returns false if it takes more marks than there are @ahead. */
bool landing_make(struct runner *runner, const struct marks *ahead)
{
	size_t nr_ahead = ahead->end - ahead->next;
	struct candidates all = {};
	bool decided;

	/* Each try starts over, so they must be few. */
	if (nr_ahead < 2 * runner->looked_ahead && !ahead->final)
		return false;
	gather(&all, runner);
	decided = look_ahead(&all, runner, ahead);
	runner->looked_ahead = decided ? 0 : nr_ahead;
	if (decided) {
		if (!all.nr)
			land_afresh(runner);
		else if (all.list->group)
			take_up(runner, &all);
		else
			stack_pop_to(runner->stack, all.list->depth, true);
		stack_top(runner->stack)->landed = all.nr;
		runner->landing = LANDING_NONE;
	}
	free(all.list);
	return decided;
}
