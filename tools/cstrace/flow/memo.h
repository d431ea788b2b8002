/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A program goes the same ways over and over, so a decoder remembers where
 * each packet led from each state, and only counts how often that recurs. The
 * counts reach the blocks when the memo is spilled.
 *
 * A "state" is to be at a block, or to wait for the target of its indirect
 * branch. A "stride" leads from one by a packet of atoms, and a "hop" by an
 * address. Those that need more than counting lead to NO_STATE.
 */
#ifndef CSTRACE_MEMO_H
#define CSTRACE_MEMO_H

#include "program/code.h"
#include "trace/packet.h"

#define NR_LANDMARKS	4096

struct follower;

/* Which block was at an address, in one of the locator's scopes. */
struct landmark {
	u64 address, scope;
	struct block *block;
};

struct memo {
	struct stride *strides;
	struct hop *hops;
	unsigned int bits;	/* each of the two is a hash table of 1 << bits */
	size_t nr_strides, nr_hops;
	struct landmark landmarks[NR_LANDMARKS];
};

size_t memo_follow(struct follower *f, struct parser *parser, const u8 *bytes, size_t len);
void memo_spill(struct follower *f);
void memo_free(struct memo *memo);

static inline struct landmark *memo_landmark(struct memo *memo, u64 address)
{
	return &memo->landmarks[(address / INSN_SIZE ^ address >> 14) % NR_LANDMARKS];
}

#endif
