// SPDX-License-Identifier: GPL-2.0-only
#include "flow/follow.h"

void follow_tell(struct follower *f, const struct event *event)
{
	f->listen(f->listener, f, event);
}

static void tell_flow(struct follower *f, enum event_type type, u64 value)
{
	if (f->wants_flow)
		follow_tell(f, &(struct event){ .type = type, .value = value });
}

static void forget_pc(struct follower *f)
{
	f->block = NULL;
	f->has_pc = false;
	f->away = true;
}

/* Tell of a gap, once, and wait for an address. */
void follow_gap(struct follower *f, struct gap gap)
{
	if (gap.cause < GAP_FIRST_LASTING || gap.cause != f->told.cause ||
	    gap.detail != f->told.detail)
		follow_tell(f, &(struct event){ .type = EVENT_GAP, .gap = gap });
	forget_pc(f);
	f->told = gap;
	f->branch = NULL;
	f->depth = 0;
}

/* Assume nothing of what came before. */
void follow_restart(struct follower *f)
{
	forget_pc(f);
	f->has_context = false;
	f->broken = false;
	f->branch = NULL;
	f->depth = 0;
}

void follow_start(struct follower *f, const struct piece *piece)
{
	f->piece = piece;
	f->instructions = 0;
	f->cycles = 0;
	f->told.cause = GAP_NONE;
	f->mapping = NULL;
	f->wfx = piece->tracer && (piece->tracer->idr2 & IDR2_WFX_IS_BRANCH);
	locator_start(&f->locator, piece);
	follow_restart(f);
}

void follower_free(struct follower *f)
{
	locator_free(&f->locator);
	code_free(&f->code);
}

/*
 * The code at the address cannot have made this trace. The kernel patches
 * itself, so there the trace is sound and its next address will do.
 */
static void mismatch(struct follower *f)
{
	f->broken = !is_kernel_address(f->pc);
	follow_gap(f, (struct gap){ GAP_DECODE, f->broken ?
		   "the trace does not fit the code; skipped to the next sync" :
		   "the trace does not fit the kernel's code, which may have been patched" });
}

static struct spot spot_at(const struct block *block, u64 pc, bool at_end)
{
	struct spot spot = { .address = pc };
	u64 skip;

	if (!block)
		return spot;
	skip = at_end ? INSN_SIZE * (block->nr_insns - 1) : 0;
	spot.address += skip;
	spot.image = block->image;
	spot.symbol = at_end ? block->last : block->first;
	if (spot.symbol)
		spot.into = block->offset + skip - spot.symbol->start;
	return spot;
}

static void tell_branch(struct follower *f, const struct block *from, u64 from_pc)
{
	follow_tell(f, &(struct event){
		.type = EVENT_BRANCH,
		.kind = from->kind,
		.from = spot_at(from, from_pc, true),
		.to = spot_at(f->block, f->has_pc ? f->pc : 0, false),
		.value = f->block && is_call(from, f->block),
	});
}

/* The block at the present address, or NULL and the reason. */
static struct block *look_up(struct follower *f, struct gap *gap)
{
	if (!f->is_64bit) {
		*gap = (struct gap){ GAP_UNSUPPORTED, "AArch32 code" };
		return NULL;
	}
	if (!mapping_covers(f->mapping, f->pc) || f->mapping->contested) {
		struct gap found = {};

		f->mapping = locator_find(&f->locator, f->pc, &found);
		if (!f->mapping) {
			*gap = found;
			return NULL;
		}
		if (found.cause)
			follow_tell(f, &(struct event){ .type = EVENT_GAP, .gap = found });
	}
	*gap = (struct gap){ GAP_IMAGE, "code ran beyond the end of its file" };
	return code_block(&f->code, f->mapping->image, f->pc - f->mapping->bias, f->wfx);
}

static void enter_user(struct follower *f)
{
	if (is_kernel_address(f->pc))
		return;
	f->mapping = NULL;
	if (locator_enter_user(&f->locator, f->pc))
		tell_flow(f, EVENT_EXEC, 0);
}

static void push_return(struct follower *f, u64 address)
{
	f->returns[++f->top % RETURN_STACK_SIZE] = address;
	f->depth += f->depth < RETURN_STACK_SIZE;
}

/* The waiting indirect branch went to @target. */
static void land(struct follower *f, u64 target)
{
	const struct block *from = f->branch;
	struct gap gap;

	f->branch = NULL;
	f->pc = target;
	f->has_pc = true;
	if (from->kind == BRANCH_CALL)
		push_return(f, f->branch_pc + from->step[0]);
	else if (from->kind == BRANCH_ERET)
		enter_user(f);
	f->block = look_up(f, &gap);
	if (f->block)
		f->block->calls += from->kind == BRANCH_ERET ? f->block->is_entry :
							       is_call(from, f->block);
	if (f->wants_flow)
		tell_branch(f, from, f->branch_pc);
}

/* No address came for the waiting branch. Returns whether the return stack has one. */
static bool land_unaided(struct follower *f)
{
	if ((f->piece->tracer->configr & CONFIGR_RETURN_STACK) && f->depth) {
		f->depth--;
		land(f, f->returns[f->top-- % RETURN_STACK_SIZE]);
		return true;
	}
	if (f->wants_flow)
		tell_branch(f, f->branch, f->branch_pc);
	f->branch = NULL;
	forget_pc(f);
	return false;
}

/*
 * To resume at the start of a function is to enter it from where trace does not
 * reach, such as outside an address filter, or to come back after a break just
 * there. So the first counts as a call, and such a break as minus one.
 */
static void suspend(struct follower *f)
{
	if (f->block)
		f->block->calls -= f->block->is_entry;
	f->block = NULL;
	f->away = true;
}

static void resume(struct follower *f)
{
	f->block->calls += f->block->is_entry;
	if (f->wants_flow)
		follow_tell(f, &(struct event){
			.type = EVENT_RESUME,
			.to = spot_at(f->block, f->pc, false),
		});
	f->away = false;
	f->told.cause = GAP_NONE;
}

/* Instructions have run: find the block that they start with, if that can be known. */
static struct block *settle(struct follower *f)
{
	struct gap gap;

	if (f->branch && !land_unaided(f)) {
		/* After a gap the tracer's return stack holds more than ours. */
		if (f->piece->tracer->configr & CONFIGR_RETURN_STACK)
			follow_gap(f, (struct gap){ GAP_DECODE, "a return to an unknown caller" });
		else
			mismatch(f);
	}
	if (f->block || !f->has_pc || !f->has_context)
		return f->block;
	if (f->away)
		enter_user(f);
	f->block = look_up(f, &gap);
	if (!f->block)
		follow_gap(f, gap);
	else if (f->away)
		resume(f);
	return f->block;
}

/* Look up the block that a direct branch, or none, has led to, and remember the way. */
static void link_next(struct follower *f, struct block *block, bool taken)
{
	const struct mapping *mapping = f->mapping;
	struct gap gap;

	f->block = look_up(f, &gap);
	if (!f->block)
		return;
	if (taken && block->kind != BRANCH_BARRIER)
		block->calls_next = is_call(block, f->block);
	if (f->mapping == mapping)
		block->next[taken] = f->block;
}

static void take_atom(struct follower *f, bool taken)
{
	struct block *block = f->block ? f->block : settle(f);
	u64 pc = f->pc;

	if (!block) {
		if (!f->told.cause)
			follow_gap(f, (struct gap){ GAP_NO_SYNC, "trace came before its address" });
		return;
	}
	/* Some tracers take a branch to the next instruction for one that is not taken. */
	if (block->kind == BRANCH_NONE ||
	    (!taken && block->kind > BRANCH_COND &&
	     (block->indirect || block->step[0] != block->step[1]))) {
		mismatch(f);
		return;
	}
	block->runs++;
	f->instructions += block->nr_insns;
	if (block->indirect) {
		f->branch = block;
		f->branch_pc = pc;
		f->block = NULL;
		f->has_pc = false;
		return;
	}
	f->pc += block->step[taken];
	f->block = block->next[taken];
	if (!f->block)
		link_next(f, block, taken);
	if (!taken || block->kind == BRANCH_BARRIER)
		return;
	if (f->block)
		f->block->calls += block->calls_next;
	if (block->kind == BRANCH_CALL)
		push_return(f, pc + block->step[0]);
	if (f->wants_flow)
		tell_branch(f, block, pc);
}

/* @atoms has the oldest in bit 0, and 1 for E. Most go a way that has been gone before. */
void follow_atoms(struct follower *f, u32 atoms, unsigned int count)
{
	for (; count && !f->broken; count--, atoms >>= 1) {
		struct block *block = f->block, *next;
		bool taken = atoms & 1;

		next = block && !f->wants_flow ? block->next[taken] : NULL;
		if (!next) {
			take_atom(f, taken);
			continue;
		}
		block->runs++;
		f->instructions += block->nr_insns;
		if (taken && block->calls_next) {
			next->calls++;
			if (block->kind == BRANCH_CALL)
				push_return(f, f->pc + block->step[0]);
		}
		f->pc += block->step[taken];
		f->block = next;
	}
}

void follow_address(struct follower *f, u64 address)
{
	if (f->branch) {
		land(f, address);
	} else if (!f->has_pc || address != f->pc) {
		forget_pc(f);
		f->pc = address;
		f->has_pc = true;
	}
}

/* The code ran up to @address, where the exception will return. */
void follow_exception(struct follower *f, bool is_call, u64 address)
{
	struct block *block = settle(f);
	int syscall = -1;

	if (block && address != f->pc) {
		u64 count = (address - f->pc) / INSN_SIZE;

		/* The branch at the block's end has not run, or it would have had an atom. */
		if (!count || count > block->nr_insns - !!block->kind) {
			mismatch(f);
			return;
		}
		block = code_prefix(&f->code, block, count);
		block->runs++;
		f->instructions += count;
		if (is_call)
			syscall = code_syscall(block);
	} else {
		suspend(f);
	}
	if (!is_kernel_address(address))
		locator_leave_user(&f->locator, address, is_call, syscall);
	tell_flow(f, EVENT_EXCEPTION, address);
	forget_pc(f);
}

/* A @tid below zero leaves the thread as it is. */
void follow_context(struct follower *f, bool is_64bit, s32 tid)
{
	if (tid >= 0 && tid != follower_tid(f)) {
		locator_switch(&f->locator, tid);
		f->mapping = NULL;
		suspend(f);
	} else if (is_64bit != f->is_64bit) {
		suspend(f);
	}
	f->is_64bit = is_64bit;
	f->has_context = true;
}

/* A Trace Info packet. The address that follows serves a branch that is waiting. */
void follow_sync(struct follower *f)
{
	f->depth = 0;
}

/* Trace was off for a while, by a filter or because the tracer was stopped. */
void follow_trace_on(struct follower *f)
{
	if (f->branch)
		land_unaided(f);
	suspend(f);
	forget_pc(f);
	f->depth = 0;
}

void follow_stop(struct follower *f)
{
	if (f->branch)
		land_unaided(f);
	if (f->piece->lookahead)
		suspend(f);
	follow_tell(f, &(struct event){ .type = EVENT_END });
}
