// SPDX-License-Identifier: GPL-2.0-only
#include "flow/follow.h"

#define EXCEPTION_CALL	2

void follow_tell(struct follower *f, const struct event *event)
{
	f->listen(f->listener, f, event);
}

static void forget_pc(struct follower *f)
{
	f->block = NULL;
	f->has_pc = false;
	f->strayed = false;
	f->away = true;
}

static void set_pc(struct follower *f, u64 address)
{
	f->pc = address;
	f->has_pc = true;
}

static void tell_gap(struct follower *f, u64 doubted, struct gap gap)
{
	if (gap.cause < GAP_FIRST_LASTING || gap.cause != f->told.cause ||
	    gap.detail != f->told.detail)
		follow_tell(f, &(struct event){ .type = EVENT_GAP, .gap = gap, .value = doubted });
	if (gap.cause < GAP_FIRST_LASTING)
		locator_lose_sight(&f->locator);
	forget_pc(f);
	f->told = gap;
	f->branch = NULL;
	f->depth = 0;
	f->agreed = f->instructions;
}

/* Tell of a gap, once, and wait for an address. */
void follow_gap(struct follower *f, struct gap gap)
{
	tell_gap(f, 0, gap);
}

/* Wrong code may have been followed ever since the trace last confirmed the way. */
static void tell_misfit(struct follower *f, const char *detail)
{
	tell_gap(f, f->instructions - f->agreed, (struct gap){ GAP_DECODE, detail });
}

/* Assume nothing of what came before. */
void follow_restart(struct follower *f)
{
	forget_pc(f);
	f->has_context = false;
	f->broken = false;
	f->excepted = false;
	f->unseen = false;
	f->branch = NULL;
	f->depth = 0;
}

void follow_start(struct follower *f, const struct piece *piece)
{
	const struct tracer *tracer = piece->tracer;

	f->piece = piece;
	f->instructions = 0;
	f->cycles = 0;
	f->lost_bytes = 0;
	f->agreed = 0;
	f->skipping = false;
	f->skipped = false;
	f->told.cause = GAP_NONE;
	f->view_flags = 0;
	if (tracer && (tracer->idr2 & IDR2_WFX_IS_BRANCH))
		f->view_flags |= VIEW_WFX;
	if (tracer && (tracer->configr & CONFIGR_RETURN_STACK))
		f->view_flags |= VIEW_RETURN_STACK;
	f->branch_event.type = EVENT_BRANCH;
	locator_start(&f->locator, piece);
	follow_restart(f);
}

void follower_free(struct follower *f)
{
	locator_free(&f->locator);
	memo_free(&f->memo);
	code_free(&f->code);
}

/*
 * The code at the address cannot have made this trace. The kernel patches
 * itself, so there the trace is sound and its next address will do.
 */
static void mismatch(struct follower *f)
{
	f->broken = !is_kernel_address(f->pc);
	tell_misfit(f, f->broken ? "the trace does not fit the code; skipped to the next sync" :
		    "the trace does not fit the kernel's code, which may have been patched");
}

/* The instruction @skip bytes into the block at @pc. */
static inline struct spot spot_in(const struct block *block, u64 pc, u64 skip)
{
	return (struct spot){
		.address = pc + skip,
		.image = block->image,
		.symbol = block->symbol,
		.offset = block->offset + skip,
	};
}

static inline struct spot spot_at(const struct block *block, u64 pc)
{
	return block ? spot_in(block, pc, 0) : (struct spot){ .address = pc };
}

static inline void tell_branch(struct follower *f, const struct block *from, u64 from_pc)
{
	struct event *event = &f->branch_event;

	if (!follower_tells(f, from, f->block))
		return;
	event->kind = from->kind;
	event->from = spot_in(from, from_pc, INSN_SIZE * (from->nr_insns - 1));
	event->to = spot_at(f->block, f->has_pc ? f->pc : 0);
	event->value = f->block && is_call(from, f->block);
	f->take_branch(f->listener, f, event);
}

static void tell_run_on(struct follower *f, const struct block *from, u64 from_pc)
{
	follow_tell(f, &(struct event){
		.type = EVENT_BRANCH,
		.kind = BRANCH_NONE,
		.from = spot_in(from, from_pc, INSN_SIZE * (from->nr_insns - 1)),
		.to = spot_at(f->block, f->pc),
	});
}

static struct block *search(struct follower *f, u64 address, struct gap *gap)
{
	struct region *region = locator_find(&f->locator, address);

	*gap = region->gap;
	if (gap->cause)
		return NULL;
	if (!region->view || region->view->flags != f->view_flags)
		region->view = code_view(&f->code, (struct view){
			region->image, region->start - region->bias, region->end - region->bias,
			f->view_flags });
	*gap = (struct gap){ GAP_IMAGE, "code ran beyond the end of its file" };
	return code_block(&f->code, region->view, address - region->bias);
}

/* The block at @address, or NULL and the reason. */
struct block *follower_look_up(struct follower *f, u64 address, struct gap *gap)
{
	struct landmark *landmark = memo_landmark(&f->memo, address);
	struct block *block = landmark->block;

	if (!f->is_64bit) {
		*gap = (struct gap){ GAP_UNSUPPORTED, "AArch32 code" };
		return NULL;
	}
	if (block && landmark->address == address && landmark->scope == f->locator.scope &&
	    block->view->flags == f->view_flags)
		return block;
	block = search(f, address, gap);
	*landmark = (struct landmark){ address, f->locator.scope, block };
	return block;
}

static struct block *block_at_pc(struct follower *f)
{
	struct gap unused;

	return follower_look_up(f, f->pc, &unused);
}

static void enter_user(struct follower *f)
{
	enum entry entry = is_kernel_address(f->pc) ? ENTRY_PLAIN :
						      locator_enter_user(&f->locator, f->pc);

	if (entry == ENTRY_EXEC && f->wants_flow)
		follow_tell(f, &(struct event){ .type = EVENT_EXEC, .value = f->pc });
	/* The threads that it may be have the same code here, so that can be followed. */
	if (entry == ENTRY_UNKNOWN_THREAD && f->locator.visit->space)
		follow_tell(f, &(struct event){ EVENT_GAP, .gap.cause = GAP_UNKNOWN_THREAD });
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

	f->branch = NULL;
	set_pc(f, target);
	if (from->kind == BRANCH_CALL)
		push_return(f, f->branch_pc + from->step[0]);
	else if (from->kind == BRANCH_ERET)
		enter_user(f);
	else if (f->locator.visit->remapper && !is_kernel_address(target))
		locator_note_return(&f->locator, block_at_pc(f));
	f->block = block_at_pc(f);
	if (f->block) {
		f->block->calls += from->kind == BRANCH_ERET ? f->block->is_entry :
							       is_call(from, f->block);
		f->away = false;
	}
	tell_branch(f, from, f->branch_pc);
}

/*
 * No address came for the waiting branch. Returns whether the return stack has one.
 *
 * A tracer empties its return stack at each sync. Ours need not follow: the
 * tracer predicts only what is on its own, which is the top of ours. So it does
 * not matter where between the atoms the sync was sent.
 */
static bool land_unaided(struct follower *f)
{
	if ((f->view_flags & VIEW_RETURN_STACK) && f->depth) {
		f->depth--;
		land(f, f->returns[f->top-- % RETURN_STACK_SIZE]);
		return true;
	}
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
			.to = spot_at(f->block, f->pc),
			.value = f->unseen,
		});
	f->away = false;
	f->excepted = false;
	f->unseen = false;
	f->told.cause = GAP_NONE;
}

/* The trace goes on, so an address that was still awaited will not come. */
static void give_up_waiting(struct follower *f)
{
	if (f->branch && !land_unaided(f)) {
		/* After a gap the tracer's return stack holds more than ours. */
		if (f->view_flags & VIEW_RETURN_STACK)
			follow_gap(f, (struct gap){ GAP_DECODE, "a return to an unknown caller" });
		else
			mismatch(f);
	}
	if (f->strayed) {
		tell_misfit(f,
			    "the trace does not fit the code, which does not lead to its next address");
		f->has_pc = true;
	}
}

/* Find the block at the present address, if that can be known. It is a gap only if it @ran. */
static struct block *settle(struct follower *f, bool ran)
{
	struct gap gap;

	if (f->block || !f->has_pc || !f->has_context)
		return f->block;
	if (f->away)
		enter_user(f);
	f->block = follower_look_up(f, f->pc, &gap);
	if (!f->block && ran)
		follow_gap(f, gap);
	else if (f->block && f->away)
		resume(f);
	return f->block;
}

static void run(struct follower *f, struct block *block)
{
	block->runs++;
	f->instructions += block->nr_insns;
}

/* Run on into the next function or view, as no branch ends this one. */
static struct block *run_through(struct follower *f, struct block *block)
{
	run(f, block);
	f->pc += block->step[0];
	f->block = NULL;
	if (follower_tells_run_on(f, block, settle(f, true)))
		tell_run_on(f, block, f->pc - block->step[0]);
	return f->block;
}

/* A piece that starts in a loss may well have atoms inside its first sync sequence. */
static void lack_address(struct follower *f)
{
	const struct piece *piece = f->piece;

	if (f->instructions || piece->lead || piece->gap.cause == GAP_NO_SYNC)
		follow_gap(f, (struct gap){ GAP_NO_SYNC, "trace came before its address" });
	else if (piece->gap.cause)
		follow_gap(f, piece->gap);
}

/* The block that ends with the next branch. If there is none, a gap has been told. */
static struct block *reach_branch(struct follower *f)
{
	struct block *block;

	give_up_waiting(f);
	block = settle(f, true);
	while (block && block->kind == BRANCH_NONE)
		block = run_through(f, block);
	if (!block && !f->told.cause)
		lack_address(f);
	return block;
}

static inline void take_atom(struct follower *f, bool taken)
{
	struct block *block = f->block, *next;
	u64 pc;

	if (!block || block->kind == BRANCH_NONE)
		block = reach_branch(f);
	if (!block)
		return;
	if (!fits_atom(block, taken)) {
		mismatch(f);
		return;
	}
	run(f, block);
	block->taken += taken;
	pc = f->pc;
	if (block->indirect) {
		f->branch = block;
		f->branch_pc = pc;
		f->block = NULL;
		f->has_pc = false;
		return;
	}
	f->pc += block->step[taken];
	next = block->next[taken];
	if (!next)
		next = code_link(&f->code, block, taken);
	if (!next)
		next = block_at_pc(f);
	f->block = next;
	if (!taken || block->kind == BRANCH_BARRIER) {
		if (follower_tells_run_on(f, block, next))
			tell_run_on(f, block, pc);
		return;
	}
	if (next)
		next->calls += is_call(block, next);
	if (block->kind == BRANCH_CALL)
		push_return(f, pc + block->step[0]);
	tell_branch(f, block, pc);
}

void follow_atoms(struct follower *f, struct atoms atoms)
{
	for (; atoms.count && !f->broken; atoms.count--, atoms.taken >>= 1)
		take_atom(f, atoms.taken & 1);
}

/* The branch at @address was taken, and none before it. */
void follow_source(struct follower *f, u64 address)
{
	const struct block *block;

	while (!f->broken && (block = reach_branch(f))) {
		u64 last = f->pc + block->step[0] - INSN_SIZE;

		if (last > address) {
			mismatch(f);
			break;
		}
		take_atom(f, last == address);
		if (last == address)
			return;
	}
	/* The way there is lost, but not the way on. */
	if (f->broken || !f->has_context)
		return;
	set_pc(f, address);
	take_atom(f, true);
}

/* A tracer repeats the address at a sync, and after a direct branch if it broadcasts. */
void follow_address(struct follower *f, u64 address)
{
	f->skipped = f->skipping;
	if (f->branch) {
		land(f, address);
	} else if (!f->has_pc || address != f->pc) {
		bool strayed = f->strayed || (f->has_pc && !f->away);

		suspend(f);
		set_pc(f, address);
		f->strayed = strayed;
	} else if (!f->strayed) {
		f->agreed = f->instructions;
	}
}

/* Run up to @address, with no branch on the way. Returns the block of the last instructions. */
static const struct block *run_to(struct follower *f, u64 address)
{
	struct block *block = settle(f, address != f->pc);

	while (block && block->kind == BRANCH_NONE && address - f->pc > (u64)block->step[0])
		block = run_through(f, block);
	if (!block || address == f->pc) {
		suspend(f);
		return NULL;
	}
	/* The branch at the block's end has not run, or it would have had an atom. */
	if (address - f->pc < INSN_SIZE ||
	    (address - f->pc) / INSN_SIZE > block->nr_insns - !!block->kind) {
		mismatch(f);
		return NULL;
	}
	block = code_prefix(&f->code, block, (address - f->pc) / INSN_SIZE);
	run(f, block);
	return block;
}

static void tell_exception(struct follower *f, unsigned int type, u64 address)
{
	struct gap unused;
	const struct block *block = f->has_context ? follower_look_up(f, address, &unused) : NULL;

	follow_tell(f, &(struct event){
		.type = EVENT_EXCEPTION,
		.from = spot_at(block, address),
		.value = address,
		.exception = type,
	});
}

/* The code ran up to @address, where the exception will return. */
void follow_exception(struct follower *f, unsigned int type, u64 address)
{
	const struct block *last;

	give_up_waiting(f);
	last = run_to(f, address);
	if (f->wants_flow && !f->broken)
		tell_exception(f, type, address);
	if (!is_kernel_address(address))
		locator_leave_user(&f->locator, address,
				   type != EXCEPTION_CALL ? NO_SYSCALL :
				   last ? code_syscall(last) : ANY_SYSCALL,
				   last ? last->image : NULL);
	forget_pc(f);
	f->agreed = f->instructions;
	f->excepted = true;
}

/* A @tid below zero leaves the thread as it is. */
void follow_context(struct follower *f, bool is_64bit, s32 tid)
{
	if (is_64bit != f->is_64bit || (tid >= 0 && tid != follower_tid(f)))
		suspend(f);
	if (tid >= 0)
		locator_name(&f->locator, tid);
	f->is_64bit = is_64bit;
	f->has_context = true;
}

/* Trace was off for a while: by a filter, between windows, or as the tracer was stopped. */
void follow_trace_off(struct follower *f)
{
	bool was_running = f->branch || !f->away || f->strayed;

	if (f->branch)
		land_unaided(f);
	if (was_running && !is_kernel_address(f->pc))
		locator_lose_sight(&f->locator);
	f->unseen |= was_running || !f->excepted;
	suspend(f);
	forget_pc(f);
	f->depth = 0;
}

/* A tracer that is stopped has sent an exception first. Otherwise it has left code out. */
void follow_trace_on(struct follower *f)
{
	f->skipping |= (f->branch || !f->away) && !is_kernel_address(f->pc);
	follow_trace_off(f);
}

void follow_stop(struct follower *f)
{
	/* The next piece finds no fault with the address that it starts from. */
	if (f->piece->lookahead && f->strayed)
		give_up_waiting(f);
	if (f->branch)
		land_unaided(f);
	if (f->piece->lookahead)
		suspend(f);
	follow_tell(f, &(struct event){ .type = EVENT_END });
	if (f->piece->legacy)
		locator_hand_on(&f->locator);
}
