// SPDX-License-Identifier: GPL-2.0-only
/*
 * Programs that follow each other by exec may lie at the same addresses, but
 * trace fits only the code that made it. So a "scout", whose counts go nowhere,
 * decodes the piece as if it started after each exec in turn.
 */
#include <stdlib.h>

#include "flow/bearings.h"
#include "flow/packets.h"

#define MAX_TRIES	16

struct scout {
	struct follower follower;
	struct packet_reader reader;
	u64 misfits;
};

static void on_event(void *context, const struct follower *f, const struct event *event)
{
	struct scout *scout = context;

	(void)f;
	scout->misfits += event->type == EVENT_GAP && event->gap.cause == GAP_DECODE;
}

/* Lower is better: first by the places where the code does not fit, then by what has no code. */
static u64 try_from(struct scout *scout, struct piece piece, u64 from)
{
	piece.from = from;
	piece.legacy = NULL;
	scout->misfits = 0;
	follow_start(&scout->follower, &piece);
	packets_decode(&scout->reader, &piece);
	return scout->misfits << 32 | scout->follower.lost_bytes;
}

/* The earliest moment that suits @piece best as its start. *@scout is made if it is needed. */
u64 find_bearings(struct scout **scout, const struct locator *locator, const struct piece *piece)
{
	const struct moments *execs = &locator->rec->tasks.execs;
	size_t next = moments_up_to(execs, piece->from), end = moments_up_to(execs, piece->to);
	u64 best = piece->from, best_score;

	if (next >= end)
		return best;
	if (!*scout) {
		*scout = zalloc(sizeof(**scout));
		(*scout)->reader.follower = &(*scout)->follower;
		(*scout)->follower.locator = (struct locator){
			.rec = locator->rec,
			.wait_for_turn = locator->wait_for_turn,
			.context = locator->context,
			.is_scout = true,
		};
		(*scout)->follower.listen = on_event;
		(*scout)->follower.listener = *scout;
	}
	best_score = try_from(*scout, *piece, best);
	for (next = end - min_u64(end - next, MAX_TRIES); best_score && next < end; next++) {
		u64 score = try_from(*scout, *piece, execs->list[next]);

		if (score < best_score) {
			best = execs->list[next];
			best_score = score;
		}
	}
	return best;
}

void scout_free(struct scout *scout)
{
	if (!scout)
		return;
	packets_free(&scout->reader);
	follower_free(&scout->follower);
	free(scout);
}
