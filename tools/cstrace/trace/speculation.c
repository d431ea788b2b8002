// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "trace/speculation.h"

#define MAX_QUEUED	BIT(13)	/* packets; keeps each cancel and mispredict short */

static bool is_element(const struct speculation *s, const struct packet *packet)
{
	switch (packet->type) {
	case PACKET_ATOMS:
	case PACKET_EXCEPTION:
	case PACKET_SOURCE:
	case PACKET_Q:
		return true;
	case PACKET_TRANS_START:
		return !(s->tracer->idr0 & IDR0_COMMTRANS);
	default:
		return false;
	}
}

/* Time has passed, whichever path was taken. */
static bool outlives_cancel(const struct packet *packet)
{
	return packet->type == PACKET_TIMESTAMP || packet->type == PACKET_CYCLES;
}

static void push(struct speculation *s, const struct packet *packet)
{
	if (s->oldest && s->oldest >= s->end - s->oldest) {
		s->end -= s->oldest;
		memmove(s->queue, s->queue + s->oldest, s->end * sizeof(*packet));
		s->oldest = 0;
	}
	s->queue = grow(s->queue, s->end, sizeof(*packet));
	s->queue[s->end++] = *packet;
	s->depth += is_element(s, packet);
}

/* Pass on @count elements, and everything up to the next. */
static void commit(struct speculation *s, u64 count)
{
	u64 unseen = min_u64(count, s->unseen);

	s->depth -= count;
	s->unseen -= unseen;
	count -= unseen;
	while (!s->unseen && s->oldest < s->end) {
		const struct packet *packet = &s->queue[s->oldest];

		if (is_element(s, packet) && !count--)
			break;
		s->oldest++;
		s->take(s->context, packet);
	}
}

/* Take the packets that @goes picks out of the queue, from @first on. */
static void remove_from(struct speculation *s, size_t first, bool (*goes)(const struct packet *))
{
	size_t end = s->end;

	s->end = first;
	for (size_t i = first; i < end; i++)
		if (!goes(&s->queue[i]))
			s->queue[s->end++] = s->queue[i];
}

static bool is_cancelled(const struct packet *packet)
{
	return !outlives_cancel(packet);
}

static void cancel(struct speculation *s, u64 count)
{
	size_t first = s->end;

	s->depth -= count;
	while (count && first > s->oldest)
		count -= is_element(s, &s->queue[--first]);
	s->unseen -= count;
	remove_from(s, first, is_cancelled);
}

static bool is_address(const struct packet *packet)
{
	return packet->type == PACKET_ADDRESS;
}

/* The newest atom went the other way, so the addresses after it were not reached. */
static bool mispredict(struct speculation *s)
{
	size_t after = s->end;

	while (after > s->oldest && s->queue[after - 1].type != PACKET_ATOMS)
		after--;
	if (after > s->oldest)
		s->queue[after - 1].atoms.taken ^= 1;
	else if (!s->unseen)
		return false;
	for (size_t i = after; i < s->end; i++)
		if (is_address(&s->queue[i]) && s->queue[i].has_context)
			s->queue[i].type = PACKET_CONTEXT;
	remove_from(s, after, is_address);
	return true;
}

/* Returns false if @packet resolves more than is waiting, or far too much waits. */
bool speculation_add(struct speculation *s, const struct packet *packet)
{
	for (u32 i = 0; i < packet->atoms.count; i++)
		push(s, &(struct packet){
			.type = PACKET_ATOMS,
			.atoms = { packet->atoms.taken >> i & 1, 1 },
		});
	if (packet->type != PACKET_ATOMS && packet->type != PACKET_RESOLVE)
		push(s, packet);

	if ((u64)packet->commit + packet->cancel > s->depth)
		return false;
	cancel(s, packet->cancel);
	if (packet->mispredict && !mispredict(s))
		return false;
	/* What the tracer has no room to hold is committed without a word. */
	commit(s, max_u64(packet->commit, s->depth - min_u64(s->depth, s->tracer->idr8)));
	return s->end - s->oldest <= MAX_QUEUED;
}

/* Whatever is unresolved never will be. */
void speculation_discard(struct speculation *s)
{
	cancel(s, s->depth);
	commit(s, 0);
}

void speculation_start(struct speculation *s, const struct tracer *tracer, u64 unseen)
{
	s->tracer = tracer;
	s->oldest = 0;
	s->end = 0;
	s->unseen = unseen;
	s->depth = unseen;
}

void speculation_free(struct speculation *s)
{
	free(s->queue);
}
