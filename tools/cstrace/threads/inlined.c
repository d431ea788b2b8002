// SPDX-License-Identifier: GPL-2.0-only
/*
 * Frames for the selected function where it was inlined. Such a frame has its host's
 * symbol and returns with it, so that the other rules need not know of it. A compiler
 * mixes the two functions' instructions, so one call may have several frames in turn.
 */
#include "threads/stack.h"

static void enter(struct stack *stack, const struct inlined_range *range)
{
	const struct spot *here = &stack->track.here;
	const struct role *role = &stack->stage->roles.inlined;
	bool called = here->offset == range->entry;

	stack_push(stack, &(struct frame){
		.function = role->function,
		.symbol = here->symbol,
		.role = role,
		.site = spot_after(*here, (s64)(range->entry - here->offset) / (s64)INSN_SIZE),
		.is_inlined = true,
		.is_tail = true,
		.called = called,
		.whole = called,
	});
}

/* Fit the stack to its place. Returns for how many of the next @count instructions that holds. */
u64 inlined_step(struct stack *stack, u64 count)
{
	const struct frame *top = stack_top(stack);
	const struct role *host = (top - top->is_inlined)->role;
	const struct inlined_range *range = host->copies, *end = range + host->nr_copies;
	u64 offset = stack->track.here.offset, until;
	bool inside, goes_on;

	while (range < end && range->end <= offset)
		range++;
	inside = range < end && range->start <= offset;
	/* To come to the entry from within a call is a loop. */
	goes_on = inside && top->is_inlined && top->site.offset == range->entry &&
		  (top->whole || offset != range->entry);
	if (top->is_inlined && !goes_on)
		stack_pop_to(stack, stack->track.depth - 1, true);
	if (range == end)
		return count;
	if (inside && !goes_on)
		enter(stack, range);
	until = inside ? range->end : range->start;
	if (inside && range->entry > offset)
		until = min_u64(until, range->entry);
	return min_u64(count, (until - offset + INSN_SIZE - 1) / INSN_SIZE);
}
