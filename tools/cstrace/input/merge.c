// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "input/merge.h"
#include "trace/packet.h"

#define MAX_HELD		BIT(24)
#define MAX_HELD_SNAPSHOT	BIT(28)

/* A copy of a piece. Its arrivals follow, and then its bytes. */
struct held {
	struct held *next;
	size_t size;
	struct piece piece;
};

struct lane {
	struct held *first, *last;
	struct held *untimed;	/* the first of the gaps at its end */
	u64 time;		/* of its last piece of trace */
	enum debt debt;
	u64 debt_time, debt_bytes;	/* how far the merge had got when the debt arose */
	bool overwritten;	/* a snapshot lacks the trace before its next piece */
};

/* With a buffer for each thread, a CPU has a lane for each. */
static struct lane *lane_for(struct merge *merge, s32 cpu, s32 tid)
{
	return table_obtain(&merge->lanes, cpu, merge->rec->per_thread ? tid : 0,
			    sizeof(struct lane));
}

/* A debt only grows, until it is paid with DEBT_NONE. */
void merge_owe(struct merge *merge, s32 cpu, s32 tid, enum debt debt)
{
	struct lane *lane = merge->sorts ? lane_for(merge, cpu, tid) : NULL;

	if (lane && !lane->debt) {
		lane->debt_time = merge->newest;
		lane->debt_bytes = merge->bytes;
	}
	if (lane && (!debt || debt > lane->debt))
		lane->debt = debt;
}

/* Nothing tells how far back a buffer reaches that is only read at the end. */
static bool waits_for_end(const struct merge *merge)
{
	return merge->rec->snapshot || merge->rec->folder;
}

static bool must_wait(const struct merge *merge)
{
	enum debt least = merge->origin ? DEBT_URGENT : DEBT_TRACE;
	const struct lane *lane;
	size_t cursor = 0;

	while ((lane = table_next(&merge->lanes, &cursor)))
		if (!lane->first && lane->debt >= least)
			return true;
	return waits_for_end(merge);
}

static bool is_before(const struct piece *a, const struct piece *b)
{
	return a->time != b->time ? a->time < b->time : a->number < b->number;
}

static struct lane *earliest(const struct merge *merge)
{
	struct lane *lane, *best = NULL;
	size_t cursor = 0;

	while ((lane = table_next(&merge->lanes, &cursor)))
		if (lane->first && (!best || is_before(&lane->first->piece, &best->first->piece)))
			best = lane;
	return best;
}

/* A CPU that has been silent for long is not waited for. */
static u64 settled_time(const struct merge *merge)
{
	const struct lane *lane;
	u64 time = merge->newest;
	size_t cursor = 0;

	while ((lane = table_next(&merge->lanes, &cursor)))
		if (!lane->first && lane->debt && merge->bytes - lane->debt_bytes < MAX_HELD)
			time = min_u64(time, max_u64(lane->debt_time, lane->time));
	return time;
}

static void give(struct merge *merge, struct piece *piece, u64 horizon)
{
	merge->origin = merge->origin ?: piece->time;
	piece->number = merge->nr_taken++;
	piece->origin = merge->origin;
	piece->horizon = horizon;
	piece->settled = merge->sorts ? min_u64(horizon, settled_time(merge)) : NO_HORIZON;
	piece->lacking_until = merge->lacking_until;
	merge->take(merge->context, piece);
}

static void give_first(struct merge *merge, struct lane *lane)
{
	struct held *held = lane->first;
	const struct lane *next;

	lane->first = held->next;
	if (lane->untimed == held)
		lane->untimed = held->next;
	next = earliest(merge);
	if (!lane->first && lane->debt == DEBT_URGENT)
		give(merge, &held->piece, held->piece.time);
	else
		give(merge, &held->piece, next ? next->first->piece.time : NO_HORIZON);
	merge->held_bytes -= held->size;
	free(held);
}

static void forgive_idle_lanes(struct merge *merge)
{
	struct lane *lane;
	size_t cursor = 0;

	while ((lane = table_next(&merge->lanes, &cursor)))
		if (!lane->first)
			lane->debt = DEBT_NONE;
}

/* Pass on all that need not wait, and as much more as keeps memory within bounds. */
void merge_pass_on(struct merge *merge)
{
	size_t limit = waits_for_end(merge) ? MAX_HELD_SNAPSHOT : MAX_HELD;

	if (merge->held_bytes > limit)
		forgive_idle_lanes(merge);
	while (merge->held_bytes > limit || (merge->held_bytes && !must_wait(merge)))
		give_first(merge, earliest(merge));
}

static void hold(struct merge *merge, struct lane *lane, const struct piece *piece)
{
	size_t arrivals = piece->nr_arrivals * sizeof(*piece->arrivals);
	size_t bytes = piece->len + piece->lookahead, size = sizeof(struct held) + arrivals + bytes;
	struct held *held = checked(malloc(size));
	u8 *room = (u8 *)(held + 1);

	*held = (struct held){ .size = size, .piece = *piece };
	held->piece.arrivals = arrivals ? memcpy(room, piece->arrivals, arrivals) : NULL;
	held->piece.bytes = bytes ? memcpy(room + arrivals, piece->bytes, bytes) : NULL;
	if (lane->first)
		lane->last->next = held;
	else
		lane->first = held;
	lane->last = held;
	if (piece->type == PIECE_GAP && !lane->untimed)
		lane->untimed = held;
	merge->held_bytes += size;
	merge->bytes += size;
}

/* A gap lies just before the trace that follows it in its lane, or else after all so far. */
static void find_time(struct merge *merge, struct lane *lane, struct piece *piece)
{
	if (piece->type == PIECE_GAP) {
		piece->time = merge->newest;
		lane->overwritten |= piece->gap.cause == GAP_OVERWRITTEN;
		return;
	}
	piece->time = first_timestamp(piece->tracer, piece->bytes, piece->len) ?: lane->time;
	lane->time = piece->time;
	merge->newest = max_u64(merge->newest, piece->time);
	for (; lane->untimed; lane->untimed = lane->untimed->next)
		lane->untimed->piece.time = piece->time;
	if (lane->overwritten || (piece->gap.cause == GAP_OVERWRITTEN && !piece->lead &&
				  !starts_in_sync(piece->tracer, piece->bytes, piece->len)))
		merge->lacking_until = max_u64(merge->lacking_until, piece->time);
	lane->overwritten = false;
}

void merge_add(void *context, const struct piece *given)
{
	struct merge *merge = context;
	struct piece piece = *given;
	struct lane *lane;

	if (!merge->sorts || piece.type == PIECE_HW_ID) {
		give(merge, &piece, merge->sorts ? 0 : NO_HORIZON);
		return;
	}
	lane = lane_for(merge, piece.source.cpu, piece.tid);
	piece.number = merge->nr_added++;
	find_time(merge, lane, &piece);
	hold(merge, lane, &piece);
	merge_pass_on(merge);
}

void merge_finish(struct merge *merge)
{
	while (merge->held_bytes)
		give_first(merge, earliest(merge));
	table_free(&merge->lanes);
}
