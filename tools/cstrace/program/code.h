/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A64 code, cut into blocks: runs of instructions that end with one for which
 * the tracer sends an atom, or with their function. Each is scanned once, and is
 * known by its offset in its image, so that it serves every process that maps
 * the image anywhere.
 *
 * A "view" is a range of an image that is mapped as a whole or not at all.
 * Blocks, and the links between them, never leave their view: what lies beyond
 * it differs from one process, and one moment, to the next.
 */
#ifndef CSTRACE_CODE_H
#define CSTRACE_CODE_H

#include "program/image.h"

#define INSN_SIZE	4ULL

/* The ways of a tracer that make a view of their own. */
#define VIEW_WFX		BIT(0)	/* WFI and WFE have atoms */
#define VIEW_RETURN_STACK	BIT(1)

enum branch_kind {
	BRANCH_NONE,		/* the block just ends */
	BRANCH_BARRIER,		/* has an atom, but goes on in line */
	BRANCH_COND,
	BRANCH_JUMP,
	BRANCH_CALL,
	BRANCH_RETURN,
	BRANCH_ERET,
};

struct view {
	const struct image *image;
	u64 start, end;		/* offsets; @end is exclusive */
	unsigned int flags;
};

struct block {
	/* By atom, N then E. A successor is filled in once it is known. */
	struct block *next[2];
	s64 step[2];		/* from this block's address to the successor's */
	u64 runs, taken;	/* how often it ran, and how often with an E */
	s64 calls;		/* one worker may see only the minus of a break */
	u32 nr_insns;
	u32 number;		/* from 1; none for the part of a block */
	u8 kind;
	bool indirect;
	bool calls_next;	/* going to next[1] counts as a call */
	bool is_watched;	/* its function holds a copy of the code's @watched */
	bool is_entry;		/* starts where its function does */
	const struct view *view;
	const struct image *image;
	u64 offset;
	const struct symbol *symbol;	/* or its stand-in */
};

/* One decoding thread's blocks. */
struct code {
	const char *watched;	/* the name of a function, or NULL */
	struct table views, whole, partial;
	struct block **numbered;	/* by number, less one */
};

const struct view *code_view(struct code *code, struct view view);
struct block *code_block(struct code *code, const struct view *view, u64 offset);
struct block *code_link(struct code *code, struct block *block, bool taken);
struct block *code_prefix(struct code *code, const struct block *whole, u32 nr_insns);
enum branch_kind code_kind(u32 insn);
u64 code_target(const struct image *image, u64 offset);
int code_syscall(const struct block *block);
int code_syscall_before(const struct image *image, u64 offset);
void code_for_each(struct code *code, void (*visit)(void *context, const struct block *block),
		   void *context);
void code_free(struct code *code);

/* Some tracers take a branch to the next instruction for one that is not taken. */
static inline bool fits_atom(const struct block *block, bool taken)
{
	return taken || block->kind <= BRANCH_COND ||
	       (!block->indirect && block->step[0] == block->step[1]);
}

/* A call is a branch with link, or a jump to the start of another function. */
static inline bool is_call(const struct block *from, const struct block *to)
{
	return from->kind == BRANCH_CALL ||
	       (from->kind < BRANCH_CALL && to->is_entry && to->symbol != from->symbol);
}

#endif
