// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "program/code.h"
#include "program/names.h"

#define MAX_BLOCK	BIT(20)
#define SVC_0		0xd4000001
#define SYSCALL_REACH	32	/* instructions between setting x8 and the SVC */

static const struct encoding {
	u32 mask, value;
	u8 kind;
	u8 shift, bits;		/* of the displacement; none for a branch to a register */
	bool wfx;
} encodings[] = {
	{ 0xfc000000, 0x14000000, BRANCH_JUMP, 0, 26, false },		/* B */
	{ 0xfc000000, 0x94000000, BRANCH_CALL, 0, 26, false },		/* BL */
	{ 0xff000000, 0x54000000, BRANCH_COND, 5, 19, false },		/* B.cond, BC.cond */
	{ 0x7e000000, 0x34000000, BRANCH_COND, 5, 19, false },		/* CBZ, CBNZ */
	{ 0x7e000000, 0x36000000, BRANCH_COND, 5, 14, false },		/* TBZ, TBNZ */
	{ 0x7f00c000, 0x74000000, BRANCH_COND, 5, 9, false },		/* CB, registers */
	{ 0xff008000, 0x74008000, BRANCH_COND, 5, 9, false },		/* CBB, CBH */
	{ 0x7f004000, 0x75000000, BRANCH_COND, 5, 9, false },		/* CB, immediate */
	{ 0xfefff000, 0xd61f0000, BRANCH_JUMP, 0, 0, false },		/* BR, BRA* */
	{ 0xfefff000, 0xd63f0000, BRANCH_CALL, 0, 0, false },		/* BLR, BLRA* */
	{ 0xfffff000, 0xd65f0000, BRANCH_RETURN, 0, 0, false },		/* RET, RETA* */
	{ 0xffc0001f, 0x5500001f, BRANCH_RETURN, 0, 0, false },		/* RETA*SPPC */
	{ 0xfffff000, 0xd69f0000, BRANCH_ERET, 0, 0, false },		/* ERET, ERETA* */
	{ 0xfffffbff, 0xd6ff03e0, BRANCH_ERET, 0, 0, false },		/* TEXIT */
	{ 0xffffffe0, 0xd5233060, BRANCH_BARRIER, 0, 0, false },	/* TSTART */
	{ 0xfffff0ff, 0xd50330df, BRANCH_BARRIER, 0, 0, false },	/* ISB */
	{ 0xffffffdf, 0xd503205f, BRANCH_BARRIER, 0, 0, true },		/* WFE, WFI */
	{ 0xffffffc0, 0xd5031000, BRANCH_BARRIER, 0, 0, true },		/* WFET, WFIT */
};

static const struct encoding *classify(u32 insn, bool wfx)
{
	/* All of them are in the group of branch and system instructions. */
	if ((insn & 0x1c000000) != 0x14000000)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(encodings); i++)
		if ((insn & encodings[i].mask) == encodings[i].value && (wfx || !encodings[i].wfx))
			return &encodings[i];
	return NULL;
}

/* BRANCH_NONE for an instruction that has no atom. */
enum branch_kind code_kind(u32 insn)
{
	const struct encoding *encoding = classify(insn, false);

	return encoding ? encoding->kind : BRANCH_NONE;
}

static void end_with(struct block *block, const struct encoding *encoding, u32 insn)
{
	block->kind = encoding->kind;
	if (encoding->bits) {
		u64 sign = BIT(encoding->bits - 1);
		u64 words = ((insn >> encoding->shift & (2 * sign - 1)) ^ sign) - sign;

		block->step[1] = (s64)((block->nr_insns - 1 + words) * INSN_SIZE);
	} else {
		block->indirect = encoding->kind != BRANCH_BARRIER;
	}
}

/* Where the direct branch at @offset leads. Any other instruction gives @offset. */
u64 code_target(const struct image *image, u64 offset)
{
	u32 insn = load32(image->bytes + offset);
	const struct encoding *encoding = classify(insn, false);
	struct block block = { .nr_insns = 1 };

	if (encoding)
		end_with(&block, encoding, insn);
	return offset + block.step[1];
}

static void describe(struct block *block, const struct view *view, const struct symbol *symbol,
		     u64 offset, u32 nr_insns)
{
	u64 size = nr_insns * INSN_SIZE;

	block->view = view;
	block->image = view->image;
	block->offset = offset;
	block->nr_insns = nr_insns;
	block->step[0] = (s64)size;
	block->step[1] = (s64)size;
	block->symbol = symbol;
	block->is_entry = symbol && symbol->start == offset;
}

/* The lasting copy of @view. */
const struct view *code_view(struct code *code, struct view view)
{
	view.end = min_u64(view.end, view.image->size);
	for (u64 key = (view.start * 0x100000001b3ULL + view.end) << 2 | view.flags;; key += 4) {
		struct view *known = table_obtain(&code->views, key, (unsigned long)view.image,
						  sizeof(view));

		if (!known->image)
			*known = view;
		if (known->start == view.start && known->end == view.end)
			return known;
	}
}

static struct block *scan(struct code *code, const struct view *view, u64 offset)
{
	const struct symbol *symbol = symbol_or_stand_in(view->image, offset);
	u64 limit = min_u64((view->end - offset) / INSN_SIZE, MAX_BLOCK);
	const struct encoding *encoding = NULL;
	u32 nr_insns = 0, insn = 0;
	struct block *block;

	if (symbol)
		limit = min_u64(limit, (symbol->end - offset + INSN_SIZE - 1) / INSN_SIZE);
	while (!encoding && nr_insns < limit) {
		insn = load32(view->image->bytes + offset + INSN_SIZE * nr_insns++);
		encoding = classify(insn, view->flags & VIEW_WFX);
	}
	code->numbered = (struct block **)grow((void *)code->numbered, code->whole.used,
					       sizeof(*code->numbered));
	block = table_obtain(&code->whole, offset, (unsigned long)view, sizeof(*block));
	block->number = code->whole.used;
	code->numbered[block->number - 1] = block;
	describe(block, view, symbol, offset, nr_insns);
	if (code->watched && symbol) {
		size_t nr;

		inlined_in(function_of(view->image, symbol), code->watched, &nr);
		block->is_watched = nr;
	}
	if (encoding)
		end_with(block, encoding, insn);
	return block;
}

/* The block at @offset. NULL if the view has no instruction there. */
struct block *code_block(struct code *code, const struct view *view, u64 offset)
{
	struct block *block;

	if (offset < view->start || offset >= view->end || view->end - offset < INSN_SIZE)
		return NULL;
	block = table_find(&code->whole, offset, (unsigned long)view);
	return block ? block : scan(code, view, offset);
}

/* Where an atom leads from a block with a direct branch. NULL if that is outside its view. */
struct block *code_link(struct code *code, struct block *block, bool taken)
{
	struct block *next = block->next[taken];

	if (next)
		return next;
	next = code_block(code, block->view, block->offset + block->step[taken]);
	block->next[taken] = next;
	if (next && taken)
		block->calls_next = block->kind != BRANCH_BARRIER && is_call(block, next);
	return next;
}

/* The part of a block that ran before an exception. */
struct block *code_prefix(struct code *code, const struct block *whole, u32 nr_insns)
{
	struct block *block = table_obtain(&code->partial, nr_insns, (unsigned long)whole,
					   sizeof(*block));

	if (!block->image)
		describe(block, whole->view, whole->symbol, whole->offset, nr_insns);
	return block;
}

/* The number of the system call before @end, if the code from @start on has it as a constant. */
static int find_syscall(const struct image *image, u64 start, u64 end)
{
	u64 reach = min_u64((end - start) / INSN_SIZE, SYSCALL_REACH);

	for (u64 back = 1; back <= reach; back++) {
		u32 insn = load32(image->bytes + end - INSN_SIZE * back);
		const struct encoding *branch = classify(insn, false);

		if ((insn & 0x7fe0001f) == 0x52800008)	/* MOVZ x8 or w8 */
			return (int)(insn >> 5 & 0xffff);
		if (branch && branch->kind > BRANCH_COND)
			break;
	}
	return -1;
}

/* The number of the system call that ends @block, or -1. A break may have begun the block late. */
int code_syscall(const struct block *block)
{
	return find_syscall(block->image, block->view->start,
			    block->offset + INSN_SIZE * block->nr_insns);
}

/* Likewise for one that returns to @offset, if there is any. */
int code_syscall_before(const struct image *image, u64 offset)
{
	if (offset < INSN_SIZE || offset > image->size ||
	    load32(image->bytes + offset - INSN_SIZE) != SVC_0)
		return -1;
	return find_syscall(image, 0, offset);
}

void code_for_each(struct code *code, void (*visit)(void *context, const struct block *block),
		   void *context)
{
	const struct table *tables[] = { &code->whole, &code->partial };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		const struct block *block;
		size_t cursor = 0;

		while ((block = table_next(tables[i], &cursor)))
			visit(context, block);
	}
}

void code_free(struct code *code)
{
	free((void *)code->numbered);
	table_free(&code->views);
	table_free(&code->whole);
	table_free(&code->partial);
}
