// SPDX-License-Identifier: GPL-2.0-only
/*
 * A state is the number of its block, then a bit for waiting, then six zero
 * bits for the header of a packet. It is kept multiplied by an odd constant.
 * That loses nothing, and leaves only an addition and a shift between one
 * lookup and the next, which is what sets the decoder's speed.
 */
#include <stdlib.h>

#include "flow/follow.h"

#define NO_STATE	0
#define WAITING		0x40
#define NUMBER_SHIFT	7
#define MIX		0x9e3779b1U
#define UNMIX		0x0e8b2f51U	/* its inverse, modulo 2^32 */
#define MIN_BITS	11
#define MAX_BITS	17

struct stride {
	u32 key;		/* the state plus the header; 0 in a free slot */
	u32 to;
	u32 instructions;
	u32 runs;		/* spilled before it wraps */
};

struct hop {
	u64 address, scope;
	u32 from;		/* 0 in a free slot */
	u32 to;
	u64 runs;
};

static u32 state_of(const struct block *block, bool waiting)
{
	if (block->number >> (32 - NUMBER_SHIFT))
		return NO_STATE;
	return (block->number << NUMBER_SHIFT | (waiting ? WAITING : 0)) * MIX;
}

static struct block *block_of(const struct follower *f, u32 state)
{
	return f->code.numbered[(state * UNMIX >> NUMBER_SHIFT) - 1];
}

static bool is_waiting(u32 state)
{
	return state * UNMIX & WAITING;
}

static u32 stride_key(u32 state, u8 header)
{
	return state + (header - FIRST_ATOM_HEADER) * MIX;
}

static struct atoms stride_atoms(const struct stride *stride)
{
	return atom_patterns[stride->key * UNMIX % WAITING];
}

static inline struct stride *find_stride(struct stride *strides, unsigned int bits, u32 key)
{
	u32 i = key >> (32 - bits);

	while (__builtin_expect(strides[i].key != key, 0) && strides[i].key)
		i = (i + 1) & (BIT(bits) - 1);
	return &strides[i];
}

static inline struct hop *find_hop(struct hop *hops, unsigned int bits, u32 from, u64 address,
				   u64 scope)
{
	u32 i = (from + (u32)((address + scope) * 0x9e3779b97f4a7c15ULL >> 32)) >> (32 - bits);

	while (__builtin_expect(hops[i].from != from || hops[i].address != address ||
				hops[i].scope != scope, 0) && hops[i].from)
		i = (i + 1) & (BIT(bits) - 1);
	return &hops[i];
}

static void spill_stride(struct follower *f, const struct stride *stride, u64 runs)
{
	struct block *block = block_of(f, stride->key);

	for (struct atoms atoms = stride_atoms(stride); atoms.count--; atoms.taken >>= 1) {
		bool taken = atoms.taken & 1;

		block->runs += runs;
		block->taken += taken ? runs : 0;
		if (taken && block->calls_next)
			block->next[taken]->calls += (s64)runs;
		block = block->next[taken];
	}
}

/* Give the blocks their counts. */
void memo_spill(struct follower *f)
{
	struct memo *memo = &f->memo;

	for (size_t i = 0; memo->bits && i < BIT(memo->bits); i++) {
		struct stride *stride = &memo->strides[i];
		struct hop *hop = &memo->hops[i];

		if (stride->runs) {
			spill_stride(f, stride, stride->runs);
			stride->runs = 0;
		}
		if (!hop->runs)
			continue;
		if (is_waiting(hop->from) && is_call(block_of(f, hop->from), block_of(f, hop->to)))
			block_of(f, hop->to)->calls += (s64)hop->runs;
		hop->runs = 0;
	}
}

void memo_free(struct memo *memo)
{
	free(memo->strides);
	free(memo->hops);
}

/* Start again in larger tables or, at the limit, in empty ones. */
static void renew(struct follower *f)
{
	struct memo *memo = &f->memo;

	memo_spill(f);
	memo_free(memo);
	memo->bits = memo->bits ? min_u64(memo->bits + 2, MAX_BITS) : MIN_BITS;
	memo->strides = zalloc(sizeof(*memo->strides) << memo->bits);
	memo->hops = zalloc(sizeof(*memo->hops) << memo->bits);
	memo->nr_strides = 0;
	memo->nr_hops = 0;
}

static bool only_counts(const struct follower *f, const struct block *from, const struct block *to)
{
	return from->kind != BRANCH_ERET && !follower_tells(f, from, to) &&
	       !(from->kind == BRANCH_CALL && (f->view_flags & VIEW_RETURN_STACK));
}

static u32 plan_stride(struct follower *f, struct stride *stride)
{
	struct block *block = block_of(f, stride->key), *next;

	if (is_waiting(stride->key))
		return NO_STATE;
	for (struct atoms atoms = stride_atoms(stride); atoms.count--; atoms.taken >>= 1) {
		bool taken = atoms.taken & 1;

		if (block->kind == BRANCH_NONE || !fits_atom(block, taken))
			return NO_STATE;
		stride->instructions += block->nr_insns;
		if (block->indirect)
			return atoms.count ? NO_STATE : state_of(block, true);
		next = code_link(&f->code, block, taken);
		if (!next || (taken && block->kind != BRANCH_BARRIER ?
			      !only_counts(f, block, next) : follower_tells_run_on(f, block, next)))
			return NO_STATE;
		block = next;
	}
	return state_of(block, false);
}

static u32 plan_hop(struct follower *f, const struct hop *hop)
{
	const struct block *from = block_of(f, hop->from), *to;
	struct gap unused;

	if (!is_waiting(hop->from))
		return f->pc == hop->address ? hop->from : NO_STATE;
	/* The target of an ERET may be in another program, or another thread. */
	if (from->kind == BRANCH_ERET)
		return NO_STATE;
	to = follower_look_up(f, hop->address, &unused);
	return to && only_counts(f, from, to) ? state_of(to, false) : NO_STATE;
}

/* Work out the packet at @bytes, if it is one that the memo should have. Returns whether it was. */
static bool learn(struct follower *f, u32 state, const struct parser *parser, const u8 *bytes)
{
	struct memo *memo = &f->memo;
	struct stride *stride;
	struct hop *hop;
	u64 address;

	if (bytes[0] >= FIRST_ATOM_HEADER) {
		stride = find_stride(memo->strides, memo->bits, stride_key(state, bytes[0]));
		if (stride->key)
			return false;
		stride->key = stride_key(state, bytes[0]);
		stride->to = plan_stride(f, stride);
		memo->nr_strides++;
		return true;
	}
	if (!plain_address(parser->addresses, bytes, &address))
		return false;
	hop = find_hop(memo->hops, memo->bits, state, address, f->locator.scope);
	if (hop->from)
		return false;
	*hop = (struct hop){ .address = address, .scope = f->locator.scope, .from = state };
	hop->to = plan_hop(f, hop);
	memo->nr_hops++;
	return true;
}

/* Put the follower in @state. The view was entered at @address, in the block of @entered. */
static void arrive(struct follower *f, u32 state, u32 entered, u64 address)
{
	struct block *block = block_of(f, state);

	f->pc = address + (block->offset - block_of(f, entered)->offset);
	f->has_pc = !is_waiting(state);
	f->block = f->has_pc ? block : NULL;
	f->branch = f->has_pc ? NULL : block;
	f->branch_pc = f->pc;
}

/* Take packets for as long as the memo knows them. Returns where that ends. */
static const u8 *replay(struct follower *f, u32 *at_state, struct parser *parser, const u8 *at,
			const u8 *end)
{
	u64 addresses[3] = { parser->addresses[0], parser->addresses[1], parser->addresses[2] };
	const u64 scope = f->locator.scope;
	const unsigned int bits = f->memo.bits;
	struct stride *strides = f->memo.strides;
	struct hop *hops = f->memo.hops;
	const struct hop start = { .address = f->pc, .to = *at_state }, *last = &start;
	u32 state = *at_state;
	u64 instructions = 0;

	while (at < end) {
		struct hop *hop;
		u64 address;
		size_t len;

		if (*at >= FIRST_ATOM_HEADER) {
			struct stride *stride = find_stride(strides, bits, stride_key(state, *at));

			if (stride->to == NO_STATE)
				break;
			if (__builtin_expect(!++stride->runs, 0))
				spill_stride(f, stride, BIT(32));
			instructions += stride->instructions;
			state = stride->to;
			at++;
			continue;
		}
		len = plain_address(addresses, at, &address);
		if (!len)
			break;
		hop = find_hop(hops, bits, state, address, scope);
		if (hop->to == NO_STATE)
			break;
		hop->runs++;
		remember_address(addresses, address);
		state = hop->to;
		last = hop;
		at += len;
	}
	memcpy(parser->addresses, addresses, sizeof(addresses));
	f->instructions += instructions;
	arrive(f, state, last->to, last->address);
	*at_state = state;
	return at;
}

/* Follow the packets at @bytes up to one that needs more than counting. Returns their length. */
size_t memo_follow(struct follower *f, struct parser *parser, const u8 *bytes, size_t len)
{
	const struct block *block = f->block ? f->block : f->branch;
	u32 state = block && !f->away ? state_of(block, !f->block) : NO_STATE;
	const u8 *at = bytes, *end;
	struct memo *memo = &f->memo;

	if (state == NO_STATE || len < MAX_ADDRESS_PACKET)
		return 0;
	end = bytes + len - MAX_ADDRESS_PACKET;
	do {
		/* Sparse tables make nearly every first probe the right one. */
		if (4 * max_u64(memo->nr_strides, memo->nr_hops) + 1 >= BIT(memo->bits))
			renew(f);
		at = replay(f, &state, parser, at, end);
	} while (at < end && learn(f, state, parser, at));
	return at - bytes;
}
