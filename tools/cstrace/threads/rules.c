// SPDX-License-Identifier: GPL-2.0-only
/* What each of a thread's marks does to its stack. */
#include "threads/stack.h"

#define MAX_CHAIN	1024	/* functions that jump to each other */
#define EPILOGUE	4	/* instructions between the last change of SP and a return */
#define ADD_SP_X4	0x8b2463ff	/* with bit 16, X5 */
#define BR_X30		0xd61f03c0

/* The instruction at @address, which is in the function that is running. */
static struct spot nearby(const struct stack *stack, u64 address)
{
	struct spot spot = stack->track.here;

	spot.offset += address - spot.address;
	spot.address = address;
	return spot;
}

/* End the calls up to one that returns to @to, if there is one. */
static bool return_to(struct stack *stack, const struct spot *to, bool handlers_only)
{
	for (size_t i = stack->track.depth; i; i--) {
		const struct frame *frame = &stack->track.stack[i - 1];

		if (frame->return_address == to->address && (frame->is_handler || !handlers_only)) {
			stack_pop_to(stack, i - 1, true);
			return true;
		}
	}
	return false;
}

static bool unwind_to(struct stack *stack, const struct spot *to)
{
	for (size_t i = stack->track.depth; i; i--) {
		if (stack->track.stack[i - 1].symbol == to->symbol) {
			stack_pop_to(stack, i, true);
			return true;
		}
	}
	return false;
}

/* Control is at @to, by a way that the trace does not show. */
static void land_in(struct stack *stack, const struct spot *to)
{
	if (!stack_is_in(stack, to) && !unwind_to(stack, to))
		stack_replace(stack, to, is_entry(to));
}

/* The innermost function returns to a caller that was not seen, which takes its place. */
void rules_leave_to(struct stack *stack, const struct spot *to)
{
	struct frame frame = frame_at(stack, to, false);

	frame.whole = false;
	frame.entered = false;
	if (stack->track.depth) {
		size_t depth = stack_below(stack, stack->track.depth);
		const struct frame *old = &stack->track.stack[depth];

		frame.return_address = old->return_address;
		frame.site = old->site;
		frame.exception = old->exception;
		frame.is_handler = old->is_handler;
		frame.doubted = old->doubted;
		frame.guessed = old->guessed;
		stack->is_over |= !depth && stack->is_fiber;
		stack_pop_to(stack, depth, true);
	}
	stack_push(stack, &frame);
}

/* Trace is missing: whatever the thread was in may have returned, and other fibers have run. */
void rules_forget(struct runner *runner)
{
	stack_pop_to(runner->stack, 0, false);
	runner->stack->is_fiber = false;
	runner->stack->is_over = false;
	runner->idle = false;
	process_forget(runner->process, runner);
}

/* The handler at @depth ends, and the thread is where the exception left it. */
static void leave_handler(struct runner *runner, size_t depth)
{
	const struct frame *frame = &runner->stack->track.stack[depth];

	runner->interrupted = frame->site;
	runner->exception = frame->exception;
	stack_pop_to(runner->stack, depth, true);
}

/* An ERET ends the innermost handler, though it may go to a signal's handler instead. */
static void leave_kernel(struct runner *runner)
{
	const struct track *track = &runner->stack->track;

	for (size_t i = track->depth; i; i--) {
		if (track->stack[i - 1].is_handler) {
			leave_handler(runner, i - 1);
			return;
		}
	}
	stack_pop_to(runner->stack, 0, true);
}

static enum away absence(const struct runner *runner, const struct mark *mark)
{
	const struct track *track = &runner->stack->track;

	if (runner->interrupted.address && !is_kernel_address(mark->to.address)) {
		if (runner->exception == TAKEN_CALL)
			return AWAY_SYSCALL;
		return runner->exception >= TAKEN_IRQ ? AWAY_INTERRUPT : AWAY_FAULT;
	}
	if (!mark->after_break)
		return AWAY_NOT;
	for (size_t i = track->depth; i && is_kernel_address(track->stack[i - 1].site.address); i--)
		if (track->stack[i - 1].role->schedules)
			return AWAY_OFF_CPU;
	return AWAY_UNTRACED;
}

static void resume_freely(struct runner *runner, const struct spot *to, bool after_break)
{
	struct stack *stack = runner->stack;

	if (runner->idle && to->address == stack->track.here.address && stack_is_in(stack, to))
		return;
	/* Between two windows of a strobed trace, a program goes anywhere. */
	if (after_break && !is_kernel_address(to->address)) {
		if (stack->track.depth && !return_to(stack, to, false))
			rules_forget(runner);
	} else if (!stack_is_in(stack, to)) {
		return_to(stack, to, false);
	}
}

/* Whether the exception at @left was a signal handler's call of rt_sigreturn. */
static bool is_sigreturn(const struct runner *runner, const struct spot *left)
{
	static const u32 code[] = { 0xd2801168, 0xd4000001 };	/* MOV X8, #139; SVC #0 */

	return runner->exception == TAKEN_CALL && stack_top(runner->stack)->is_handler &&
	       left->image && left->offset >= sizeof(code) && left->offset <= left->image->size &&
	       !memcmp(left->image->bytes + left->offset - sizeof(code), code, sizeof(code));
}

/*
 * Whether a thread that was interrupted at @left just goes on at @to. A system call that
 * is restarted goes back by one instruction, and the kernel skips one that it emulates.
 */
static bool goes_on(const struct spot *left, const struct spot *to)
{
	return to->address == left->address || to->address + INSN_SIZE == left->address ||
	       (to->address == left->address + INSN_SIZE && !is_entry(to));
}

static void resume(struct runner *runner, const struct mark *mark)
{
	struct spot left = runner->interrupted;
	struct stack *stack = runner->stack;
	const struct spot *to = &mark->to;
	struct frame handler;

	/* A handler may have changed where it returns to, and the next signal may be due. */
	if (left.address && stack->track.depth && !is_kernel_address(to->address) &&
	    is_sigreturn(runner, &left)) {
		leave_handler(runner, stack->track.depth - 1);
		left = runner->interrupted;
	}
	runner->interrupted.address = 0;
	if (!left.address || !stack->track.depth) {
		resume_freely(runner, to, mark->type == EVENT_RESUME && mark->after_break);
		return;
	}
	if (goes_on(&left, to))
		return;
	if (!is_kernel_address(to->address)) {
		/* The kernel may take one exception on top of another at the same place. */
		if (return_to(stack, to, true))
			return;
		/* No handler starts in the middle of a function. This is a fix-up's work. */
		if (to->symbol && !is_entry(to) &&
		    (!to->symbol->stands_in || stack_is_in(stack, to))) {
			if (!unwind_to(stack, to))
				rules_forget(runner);
			return;
		}
	}
	handler = frame_at(stack, to, is_entry(to));
	handler.return_address = left.address;
	handler.site = left;
	handler.exception = runner->exception;
	handler.is_handler = true;
	stack_push(stack, &handler);
}

/* Whether @mark leaves a switcher that has put another stack in place for good. */
static bool has_switched(const struct stack *stack, const struct mark *mark)
{
	const struct frame *frame = stack_top(stack);

	return frame->role->switches && !frame->landed && !is_kernel_address(mark->from) &&
	       nearby(stack, mark->from).offset > frame->role->switch_offset &&
	       !(frame->role->has_frame && mark->kind != BRANCH_RETURN &&
		 (mark->kind == BRANCH_CALL || is_entry(&mark->to)));
}

static void call(struct runner *runner, const struct mark *mark)
{
	struct frame frame = frame_at(runner->stack, &mark->to, true);

	frame.return_address = mark->from + INSN_SIZE;
	frame.site = nearby(runner->stack, mark->from);
	if (runner->stack->track.depth && has_switched(runner->stack, mark)) {
		landing_call(runner);
		frame.return_address = 0;
		frame.site.address = 0;
	}
	stack_push(runner->stack, &frame);
}

/* A jump to another function. A chain of them holds each function once. */
static void pass_on(struct runner *runner, const struct mark *mark)
{
	struct stack *stack = runner->stack;
	const struct track *track = &stack->track;
	const struct spot *to = &mark->to;
	bool called = is_entry(to) && mark->kind != BRANCH_NONE;
	size_t first = stack_below(stack, track->depth);
	struct frame frame;

	for (size_t i = first; i < track->depth; i++) {
		if (track->stack[i].symbol != to->symbol)
			continue;
		stack_pop_to(stack, i + 1, true);
		if (is_entry(to))
			stack_replace(stack, to, called);
		return;
	}
	if (stack_top(stack)->role->is_stub || stack_top(stack)->binds ||
	    track->depth - first >= MAX_CHAIN) {
		stack_replace(stack, to, called);
		return;
	}
	frame = frame_at(stack, to, called);
	frame.site = nearby(stack, mark->from);
	frame.is_tail = true;
	stack_push(stack, &frame);
}

/* The instruction that is so far @back from the branch of @mark, or 0. */
static u32 insn_before(const struct stack *stack, const struct mark *mark, u64 back)
{
	struct spot at = nearby(stack, mark->from - back * INSN_SIZE);

	return at.image && at.offset < at.image->size && at.image->size - at.offset >= INSN_SIZE ?
	       load32(at.image->bytes + at.offset) : 0;
}

/* Whether @mark ends GCC's unwinder, which has dropped the frames in between from SP. */
static bool unwinds(const struct stack *stack, const struct mark *mark)
{
	for (u64 back = 1; back <= EPILOGUE; back++)
		if ((insn_before(stack, mark, back) & ~BIT(16)) == ADD_SP_X4)
			return mark->to.image;
	return false;
}

static void jump(struct runner *runner, const struct mark *mark)
{
	struct stack *stack = runner->stack;
	const struct spot *to = &mark->to;
	bool may_land = mark->indirect && !stack_top(stack)->role->is_stub;

	if (may_land && has_switched(stack, mark))
		runner->landing = LANDING_SWITCH;
	else if (may_land && unwinds(stack, mark))
		runner->landing = LANDING_UNWIND;
	else if (!may_land || !to->symbol || is_entry(to))
		pass_on(runner, mark);
	else
		runner->landing = insn_before(stack, mark, 0) == BR_X30 ? LANDING_RETURN :
									  LANDING_JUMP;
}

/* Whether @mark returns from a call that was seen, @frame, though not to its caller. */
static bool strays(const struct frame *frame, const struct mark *mark)
{
	return frame->entered && frame->return_address && !frame->is_handler && !frame->guessed &&
	       !frame->in_kernel && mark->to.image;
}

/* The stack was changed, by code that was not known to do so. */
static void stray(struct runner *runner)
{
	struct stack *stack = runner->stack;

	if (role_learn_switch(&runner->stage->roles, stack_top(stack)->role)) {
		runner->landing = LANDING_SWITCH;
		return;
	}
	stack_doubt(stack, 0, true, "a function returned to another than its caller");
	runner->landing = LANDING_RETURN;
}

static void come_back(struct runner *runner, const struct mark *mark)
{
	struct stack *stack = runner->stack;
	size_t depth = stack_below(stack, stack->track.depth);

	if (has_switched(stack, mark) && mark->to.address)
		runner->landing = LANDING_SWITCH;
	else if (stack->track.stack[depth].return_address == mark->to.address || !mark->to.address)
		stack_pop_to(stack, depth, true);
	else if (stack->track.stack[depth].is_handler && (is_entry(&mark->to) || !mark->to.image))
		rules_leave_to(stack, &mark->to);
	else if (unwinds(stack, mark))
		runner->landing = LANDING_UNWIND;
	else if (strays(&stack->track.stack[depth], mark))
		stray(runner);
	else
		runner->landing = LANDING_RETURN;
}

static void branch(struct runner *runner, const struct mark *mark)
{
	const struct stack *stack = runner->stack;

	runner->by_return = mark->kind == BRANCH_RETURN;
	if (mark->kind == BRANCH_CALL) {
		call(runner, mark);
	} else if (mark->kind == BRANCH_ERET) {
		leave_kernel(runner);
		if (mark->to.address)
			resume(runner, mark);
	} else if (!stack->track.depth) {
		return;
	} else if (mark->kind == BRANCH_RETURN) {
		come_back(runner, mark);
	} else if (mark->to.address && !stack_is_in(stack, &mark->to)) {
		jump(runner, mark);
	}
}

/* A program's first instruction usually faults, and its thread may sleep there. */
static bool was_interrupted_at(const struct runner *runner, u64 address)
{
	const struct track *track = &runner->stack->track;

	for (size_t i = track->depth; i; i--)
		if (track->stack[i - 1].is_handler && track->stack[i - 1].return_address == address)
			return true;
	return runner->interrupted.address == address;
}

static void tell(const struct runner *runner, const struct mark *mark)
{
	const struct player *player = runner->stage->player;
	struct event event = { .type = mark->type };

	if (!player->event || !runner->stack->selected)
		return;
	if (mark->type == EVENT_GAP) {
		event.gap = mark->gap;
	} else if (mark->type == EVENT_RESUME) {
		event.to = mark->to;
		event.value = mark->after_break;
	} else {
		event.from = mark->to;
		event.value = mark->to.address;
		event.exception = mark->kind;
	}
	player->event(&runner->stack->track, &event);
}

static void change(struct runner *runner, const struct mark *mark)
{
	struct stack *stack = runner->stack;

	if (mark->type == EVENT_EXEC && was_interrupted_at(runner, mark->to.address))
		return;
	tell(runner, mark);
	switch (mark->type) {
	case EVENT_RESUME:
		resume(runner, mark);
		break;
	case EVENT_EXCEPTION:
		runner->interrupted = mark->to;
		runner->exception = mark->kind;
		/* The instruction after a function's last is in the next one, or in none. */
		if (mark->kind == TAKEN_CALL && !stack_is_in(stack, &mark->to) &&
		    stack->track.here.image)
			runner->interrupted = nearby(stack, mark->to.address);
		break;
	case EVENT_EXEC:
		rules_forget(runner);
		runner->process->nr_lost = 0;
		stack_note(stack, format("exec"), NULL);
		break;
	default:
		/* Code that is merely unknown comes back to its caller. Lost trace may not. */
		if (mark->gap.cause < GAP_FIRST_LASTING)
			rules_forget(runner);
		stack_note(stack, format("gap: %s", gap_name(&mark->gap)), gap_detail(&mark->gap));
	}
}

/* The instructions before @mark have run, up to @time. */
void rules_run(struct runner *runner, const struct mark *mark, double time)
{
	const struct player *player = runner->stage->player;
	struct track *track = &runner->stack->track;
	enum weight by = runner->stage->by;

	if (mark->selected != runner->stack->selected)
		stack_select(runner->stack, mark->selected);
	if (time < track->time)
		time = track->time;
	for (u64 left = mark->count, count; left; left -= count) {
		const struct frame *top = track->depth ? track_top(track) : NULL;
		double before;

		count = top && (top->role->nr_copies || top->is_inlined) ?
			inlined_step(runner->stack, left) : left;
		before = track->time;
		if (count < left)
			track->time += (time - track->time) * (double)count / (double)left;
		else
			track->time = time;
		if (player->run && track->depth > track->hidden) {
			track->weight = by == BY_TIME ? track->time - before :
					(double)count * (by ? runner->cycle_rate : 1);
			player->run(track, count);
		}
		track->here = spot_after(track->here, (s64)count);
	}
	runner->last_active = track->time;
	runner->idle = false;
}

/* Then comes its event, at @time. It may leave a landing to be made. */
void rules_apply(struct runner *runner, const struct mark *mark, double time)
{
	struct stack *stack = runner->stack;
	struct track *track = &stack->track;
	enum away away;

	if (mark->selected != stack->selected)
		stack_select(stack, mark->selected);
	away = mark->type == EVENT_RESUME ? absence(runner, mark) : AWAY_NOT;
	if (time < track->time)
		time = track->time;
	if (away)
		stack_show_away(stack, away, runner->last_active, time);
	track->time = time;
	runner->last_active = time;
	if (track->cpu != stack->told_cpu && track->cpu >= 0)
		stack_note(stack, format("CPU %d", track->cpu), NULL);
	stack->told_cpu = track->cpu;

	if (mark->type == EVENT_BRANCH) {
		branch(runner, mark);
	} else {
		change(runner, mark);
		if (mark->type != EVENT_RESUME)
			return;
	}
	runner->stack->track.here = mark->to;
	runner->idle = true;
	if (mark->to.address && !runner->landing)
		land_in(runner->stack, &mark->to);
}
