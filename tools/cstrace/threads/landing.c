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
#define FIBER_BASE	1		/* frames that all fibers have alike */
#define MAX_WORK	BIT(24)		/* for one landing: candidates times returns */
#define SEVERAL \
	"several calls waited at this place, and the trace does not tell which went on"

/* Suspended stacks with the same frames, which only their order tells apart. */
struct group {
	u64 signature;
	struct stack *first, *last;
	bool doubted;		/* one that was taken from it may have been another of it */
	bool guessed;		/* or of another group */
};

struct candidate {
	struct stack *stack;
	struct group *group;	/* NULL for the thread's own stack */
	size_t depth;		/* that the landing leaves */
	size_t reached;		/* and the returns after it; 0 once they lead beyond the stack */
};

/* A call that began after the landing. */
struct later_call {
	u64 return_address;
	const struct symbol *caller;
};

static u64 signature_of(const struct stack *stack)
{
	u64 hash = stack->track.fiber ? 0 : stack->track.tid;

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

/* Keep @stack's track for another fiber. That of a thread is for no other thread. */
static void retire(struct process *process, struct runner *runner, struct stack *stack,
		   bool returned)
{
	bool is_runners = runner && !runner->spare && !stack->is_fiber;

	stack_pop_to(stack, 0, returned);
	stack->is_fiber = false;
	stack->is_over = false;
	stack->doubted = false;
	stack->next = NULL;
	if (is_runners) {
		runner->spare = stack;
	} else if (stack->track.fiber) {
		stack->next = process->spare;
		process->spare = stack;
	} else {
		stack_close(stack);
	}
}

static void drop_oldest(struct process *process)
{
	struct group *oldest = process->groups;
	struct stack *stack;

	for (size_t i = 1; i < process->nr_groups; i++)
		if (process->groups[i].first->suspended < oldest->first->suspended)
			oldest = &process->groups[i];
	stack = oldest->first;
	oldest->guessed = true;
	take_out(process, oldest, stack);
	retire(process, NULL, stack, false);
}

/* Forget the suspended stacks that @runner may have taken up, or with NULL all. */
void process_forget(struct process *process, struct runner *runner)
{
	size_t kept = 0;

	for (size_t i = 0; i < process->nr_groups; i++) {
		struct group *group = &process->groups[i];
		struct stack *stack = group->first;

		if (runner && !stack->track.fiber && stack->track.tid != runner->stack->track.tid) {
			process->groups[kept++] = *group;
			continue;
		}
		while ((stack = group->first)) {
			group->first = stack->next;
			process->nr_suspended--;
			process->nr_lost += !!stack->track.fiber;
			retire(process, stack->track.fiber ? NULL : runner, stack, false);
		}
	}
	process->nr_groups = kept;
}

void process_close(struct process *process)
{
	struct stack *stack;

	process_forget(process, NULL);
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
	else
		retire(runner->process, runner, old, true);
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
	frame.doubted = !frame.whole;
	frame.guessed = !frame.whole;
	if (!frame.whole) {
		runner->process->nr_lost -= !!runner->process->nr_lost;
		stack_note(runner->stack, format("gap: unknown stack"),
			   "a fiber goes on whose earlier calls the trace does not show");
	}
	stack_push(runner->stack, &frame);
}

static void add(struct plan *plan, struct stack *stack, struct group *group, size_t depth)
{
	plan->list = grow(plan->list, plan->nr, sizeof(*plan->list));
	plan->list[plan->nr++] = (struct candidate){ stack, group, depth, depth };
}

/* How the frames of a stack may have to do with a landing, from the surest. */
enum fit {
	FIT_SWITCH,		/* it was left by a switch that comes back here */
	FIT_RETURN,		/* one of its calls returns here */
	FIT_FUNCTION,		/* it has called on from this function */
};

static void add_frames(struct plan *plan, struct stack *stack, struct group *group,
		       const struct spot *to, enum fit fit)
{
	const struct frame *frames = stack->track.stack;
	size_t depth = stack->track.depth, base = stack_below(stack, depth);

	if (fit == FIT_SWITCH) {
		if (base && frames[base].return_address == to->address) {
			add(plan, stack, group, base);
			return;
		}
		for (; depth > base && frames[depth - 1].symbol != to->symbol; depth--)
			;
		if (depth > base)
			add(plan, stack, group, depth);
		return;
	}
	for (; depth > 1; depth--)
		if (fit == FIT_RETURN ? frames[depth - 1].return_address == to->address :
					frames[depth - 2].symbol == to->symbol &&
					!frames[depth - 1].role->resumes_unwinding)
			add(plan, stack, group, depth - 1);
}

/* A switcher that returns takes up a stack that it has left itself, and @track is none. */
static bool is_foreign(const struct runner *runner, const struct track *track)
{
	return runner->by_return && track_top(track)->symbol != stack_top(runner->stack)->symbol;
}

static void add_suspended(struct plan *plan, const struct runner *runner, enum fit fit)
{
	for (size_t i = 0; i < runner->process->nr_groups; i++) {
		struct group *group = &runner->process->groups[i];
		const struct track *track = &group->first->track;

		if (fit == FIT_SWITCH && is_foreign(runner, track))
			continue;
		/* A thread's own stack stays with it. */
		if (track->fiber ? group->first->suspended <= runner->until :
				   track->tid == runner->stack->track.tid)
			add_frames(plan, group->first, group, &runner->stack->track.here, fit);
	}
}

/* An exception that has one place to clean up in recursive calls takes them one by one. */
static bool add_next_to_unwind(struct plan *plan, struct stack *stack)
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
			add(plan, stack, NULL, found);
		if (found)
			return true;
		found = depth;
	}
	return false;
}

/* The likeliest comes first. */
static void gather(struct plan *plan, const struct runner *runner)
{
	struct stack *stack = runner->stack;
	const struct spot *to = &stack->track.here;
	bool in_user = !is_kernel_address(to->address);
	bool own = !stack_top(stack)->role->ends_stack;

	if (runner->landing == LANDING_SWITCH) {
		if (is_entry(to))
			return;
		add_suspended(plan, runner, FIT_SWITCH);
		if (own)
			add_frames(plan, stack, NULL, to, FIT_SWITCH);
		plan->checks = plan->nr &&
			       (plan->list->group || !stack_top(stack)->role->has_frame);
	}
	/* A landing pad may well follow the call of a throw, and yet be for another call. */
	for (enum fit fit = runner->landing == LANDING_UNWIND ? FIT_FUNCTION : FIT_RETURN;
	     fit <= FIT_FUNCTION && !plan->nr; fit++) {
		if (fit == FIT_FUNCTION && runner->landing != LANDING_SWITCH &&
		    (is_entry(to) || add_next_to_unwind(plan, stack)))
			return;
		if (own)
			add_frames(plan, stack, NULL, to, fit);
		if (runner->landing == LANDING_SWITCH ||
		    (runner->landing == LANDING_RETURN && fit == FIT_RETURN && in_user))
			add_suspended(plan, runner, fit);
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

/* Whether the frame that @candidate is in may be another fiber's, after an earlier guess. */
static bool is_guessed(const struct candidate *candidate)
{
	const struct stack *stack = candidate->stack;

	return stack->track.stack[stack_below(stack, candidate->reached)].guessed ||
	       (candidate->group && candidate->group->guessed);
}

/* Keep the candidates that such a branch fits. Returns false if it fits none. */
static bool narrow(struct plan *plan, const struct spot *to, bool returns)
{
	size_t kept = 0;

	for (size_t i = 0; i < plan->nr; i++) {
		size_t depth = reach(&plan->list[i], to, returns);

		if (depth) {
			plan->list[kept] = plan->list[i];
			plan->list[kept++].reached = depth;
		} else {
			plan->unproven |= plan->list[i].group && is_guessed(&plan->list[i]);
		}
	}
	if (kept) {
		plan->nr = kept;
		return true;
	}
	/* Then the right one has no more frames that we are sure of. */
	for (size_t i = 0; i < plan->nr && returns; i++) {
		const struct candidate *each = &plan->list[i];

		if (!stack_below(each->stack, each->reached) || is_guessed(each))
			plan->list[kept++] = *each;
	}
	if (kept || (returns && plan->checks))
		plan->nr = kept;
	return false;
}

static bool is_open(const struct plan *plan)
{
	return plan->nr > 1 || (plan->nr && plan->checks);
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
static bool look_ahead(struct plan *plan, struct runner *runner, const struct marks *ahead)
{
	const struct symbol *current = runner->stack->track.here.symbol;
	bool in_kernel = is_kernel_address(runner->stack->track.here.address);
	struct later_call *calls = NULL;
	size_t nr = 0, most = 0, work = 0;
	const struct mark *mark;

	for (mark = ahead->next; mark < ahead->end && is_open(plan) && work < MAX_WORK; mark++) {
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
		work += plan->nr;
		if ((nr && mark->kind == BRANCH_RETURN) ||
		    !narrow(plan, to, mark->kind == BRANCH_RETURN))
			break;
		nr = 0;
	}
	free(calls);
	return mark < ahead->end || !is_open(plan) || ahead->final;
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

static void unwind(struct stack *stack, const struct plan *plan)
{
	size_t least = plan->list->depth;

	for (size_t i = 1; i < plan->nr && !plan->list[i].group; i++)
		least = plan->list[i].depth;
	if (least < plan->list->depth)
		stack_doubt(stack, least, true, SEVERAL);
	stack_pop_to(stack, plan->list->depth, true);
}

/*
 * A return shows that the thread's stack is @other up to @depth, and was mistaken for one
 * that looked alike. So the frames above that are those of the stack that it now leaves.
 */
static void trade_tops(struct stack *own, const struct stack *other, size_t depth)
{
	stack_pop_to(own, stack_below(own, own->track.depth), true);
	for (size_t i = depth; i < other->track.depth; i++) {
		struct frame frame = other->track.stack[i];

		if (i == depth) {
			frame.return_address = own->track.stack[own->track.depth].return_address;
			frame.site = own->track.stack[own->track.depth].site;
		}
		frame.whole = false;
		frame.doubted = true;
		frame.guessed = true;
		stack_push(own, &frame);
	}
}

/* Whether a suspended stack that is none of the candidates may be the one that goes on. */
static bool may_be_unlisted(const struct runner *runner, const struct plan *plan, bool contested)
{
	const struct process *process = runner->process;
	const struct track *track = &plan->list->stack->track;

	/* The later returns have not checked all frames of the fiber, and it has a rival. */
	if (track->fiber && plan->list->reached > FIBER_BASE &&
	    (contested || plan->unproven || process->nr_lost || process->has_guessed))
		return true;
	/* The thread's own stack may lack the frame, if its calls are in doubt. */
	if (!plan->checks && runner->stack->track.stack->doubted)
		return true;
	return runner->landing == LANDING_SWITCH && is_foreign(runner, track);
}

/* The first candidate is taken. Mark the groups that this may leave with a wrong member. */
static void doubt_groups(const struct runner *runner, const struct plan *plan, bool contested)
{
	struct group *group = plan->list->group;
	const struct stack *twin = plan->list->stack->next;

	group->doubted |= twin && twin->suspended <= runner->until;
	group->guessed |= may_be_unlisted(runner, plan, contested);
	for (size_t i = 1; i < plan->nr; i++) {
		if (plan->list[i].group && plan->list[i].group != group) {
			plan->list[i].group->guessed = true;
			group->guessed = true;
		}
	}
}

static void take_up(struct runner *runner, const struct plan *plan, bool contested)
{
	const struct track *own = &runner->stack->track;
	const struct candidate *chosen = plan->list;
	struct stack *stack = NULL;
	bool doubted = false, guessed = false;

	for (size_t i = 0; i < plan->nr && !stack; i++) {
		chosen = &plan->list[i];
		stack = chosen->group ? regrown(runner, chosen->group) : NULL;
	}
	if (!stack) {
		doubt_groups(runner, plan, contested);
		chosen = plan->list;
		stack = chosen->stack;
		doubted = chosen->group->doubted;
		guessed = chosen->group->guessed;
	}
	take_out(runner->process, chosen->group, stack);
	if (runner->landing == LANDING_RETURN &&
	    own->stack[stack_below(runner->stack, own->depth)].guessed) {
		trade_tops(runner->stack, stack, chosen->depth);
		runner->stack->doubted = true;
		stack_pop_to(stack, chosen->depth, false);
		guessed = true;
	}
	guessed |= stack->doubted;
	runner->process->has_guessed |= guessed;
	stack->doubted = false;
	switch_to(runner, stack);
	if (doubted || guessed)
		stack_doubt(stack, 0, guessed, SEVERAL);
	stack_pop_to(stack, chosen->depth, true);
}

/* The depth of the innermost call of the function that @frame is a cold part of, or 0. */
static size_t depth_of_rest(const struct stack *stack, const struct frame *frame)
{
	size_t depth = stack->track.depth;

	for (; depth; depth--) {
		const struct symbol *symbol = stack->track.stack[depth - 1].symbol;

		if (symbol && function_is_called(frame->function, symbol->name))
			break;
	}
	return depth;
}

/* An exception is caught in a cold part, or else by a call that the stack lacks. */
static void unwind_afresh(struct stack *stack, struct frame *frame)
{
	size_t depth = depth_of_rest(stack, frame);

	if (!depth && (stack->track.fiber || stack->track.stack->entered)) {
		stack_doubt(stack, 0, true, "an exception was caught by none of the calls in hand");
		frame->doubted = true;
		frame->guessed = true;
	}
	stack_pop_to(stack, depth, true);
	frame->is_tail = depth;
	stack_push(stack, frame);
}

/* If the callers were a guess, a return that fits none of them refutes it. */
static void return_afresh(struct stack *stack, const struct spot *to)
{
	size_t depth = stack_below(stack, stack->track.depth);
	const struct frame *left = &stack->track.stack[depth];
	bool refuted = depth && left->guessed && !left->is_handler;

	if (refuted)
		stack_pop_to(stack, 0, false);
	rules_leave_to(stack, to);
	if (refuted)
		stack_doubt(stack, 0, true, "a function returned to none of the calls in hand");
}

/* No frame is known that the landing could be in. */
static void land_afresh(struct runner *runner)
{
	struct stack *stack = runner->stack;
	const struct spot to = stack->track.here;
	struct frame frame = frame_at(stack, &to, false);

	if (runner->landing == LANDING_SWITCH && stack_top(stack)->role->stays_in_fiber &&
	    !is_entry(&to)) {
		if (stack->track.stack->doubted)
			stack_doubt(stack, 0, true, SEVERAL);
		stack_pop_to(stack, 0, true);
		stack_push(stack, &frame);
	} else if (runner->landing == LANDING_UNWIND) {
		unwind_afresh(stack, &frame);
	} else if (runner->landing == LANDING_JUMP) {
		frame.is_tail = true;
		stack_push(stack, &frame);
	} else if (runner->landing == LANDING_SWITCH) {
		start_fiber(runner);
	} else {
		return_afresh(stack, &to);
	}
}

/* Returns false, with no @plan, if it takes more marks than there are @ahead. */
bool landing_plan(struct runner *runner, const struct marks *ahead, struct plan *plan)
{
	size_t nr_ahead = ahead->end - ahead->next;

	*plan = (struct plan){};
	/* Each try starts over, so they must be few. */
	if (nr_ahead < runner->looked_ahead + runner->looked_ahead / 2 && !ahead->final)
		return false;
	gather(plan, runner);
	if (!look_ahead(plan, runner, ahead)) {
		runner->looked_ahead = nr_ahead;
		free(plan->list);
		return false;
	}
	runner->looked_ahead = 0;
	plan->is_local = plan->nr ? !plan->list->group || !plan->list->stack->track.fiber :
				    is_entry(&runner->stack->track.here);
	return true;
}

/* @contested: another thread's switch may have come first. @plan is freed. */
void landing_make(struct runner *runner, struct plan *plan, bool contested)
{
	if (!plan->nr)
		land_afresh(runner);
	else if (plan->list->group)
		take_up(runner, plan, contested);
	else
		unwind(runner->stack, plan);
	stack_top(runner->stack)->landed = plan->nr || !is_entry(&runner->stack->track.here);
	runner->landing = LANDING_NONE;
	free(plan->list);
}
