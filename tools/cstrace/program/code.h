/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A64 code, cut into blocks: runs of instructions that end with one for which
 * the tracer sends an atom. Each is scanned once, and is known by its offset in
 * its image, so that it serves every process that maps the image anywhere.
 */
#ifndef CSTRACE_CODE_H
#define CSTRACE_CODE_H

#include "program/image.h"

#define INSN_SIZE	4ULL

enum branch_kind {
	BRANCH_NONE,		/* the block just ends */
	BRANCH_BARRIER,		/* has an atom, but goes on in line */
	BRANCH_COND,
	BRANCH_JUMP,
	BRANCH_CALL,
	BRANCH_RETURN,
	BRANCH_ERET,
};

struct block {
	/* By atom, N then E. A successor is filled in once it is known. */
	struct block *next[2];
	s64 step[2];		/* from this block's address to the successor's */
	u64 runs;
	s64 calls;		/* one worker may see only the minus of a break */
	u32 nr_insns;
	u8 kind;
	bool indirect;
	bool calls_next;	/* going to next[1] counts as a call */
	bool is_entry;		/* starts where its function does */
	const struct image *image;
	u64 offset;
	const struct symbol *first, *last;
};

/* One decoding thread's blocks. */
struct code {
	struct table whole[2];	/* by whether WFI and WFE have atoms */
	struct table partial;
};

struct block *code_scan(struct code *code, const struct image *image, u64 offset, bool wfx);
struct block *code_prefix(struct code *code, const struct block *whole, u32 nr_insns);
int code_syscall(const struct block *block);
void code_for_each(struct code *code, void (*visit)(void *context, const struct block *block),
		   void *context);
void code_free(struct code *code);

static inline struct block *code_block(struct code *code, const struct image *image, u64 offset,
				       bool wfx)
{
	struct block *block = table_find(&code->whole[wfx], offset, (unsigned long)image);

	return block ? block : code_scan(code, image, offset, wfx);
}

/* A call is a branch with link, or a jump to the start of another function. */
static inline bool is_call(const struct block *from, const struct block *to)
{
	return from->kind == BRANCH_CALL ||
	       (from->kind < BRANCH_CALL && to->is_entry && to->first != from->last);
}

#endif
