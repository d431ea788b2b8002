// SPDX-License-Identifier: GPL-2.0-only
#include "flow/packets.h"

#define MARKER_REACH	256	/* bytes in which a marker's timestamp is looked for */

static void give_up(struct follower *f, enum gap_cause cause, const char *detail)
{
	follow_gap(f, (struct gap){ cause, detail });
	f->broken = true;
}

/* A kernel that does not write the ID register leaves it 0, which is no user's thread. */
static void take_context(struct follower *f, const struct context *context)
{
	s32 tid = context_tid(f->piece->tracer, context);

	follow_context(f, context->is_64bit, tid || context->level ? tid : -1);
}

/* What is known to have happened. */
static void take_resolved(void *context, const struct packet *packet)
{
	struct follower *f = context;

	if (f->broken)
		return;
	if (packet->has_context)
		take_context(f, &packet->context);
	switch (packet->type) {
	case PACKET_ATOMS:
		follow_atoms(f, packet->atoms);
		break;
	case PACKET_ADDRESS:
		follow_address(f, packet->value);
		break;
	case PACKET_SOURCE:
		follow_source(f, packet->value);
		break;
	case PACKET_EXCEPTION:
		if (packet->at_target)
			follow_address(f, packet->value);
		follow_exception(f, packet->exception, packet->value);
		break;
	case PACKET_Q:
		follow_gap(f, (struct gap){ GAP_UNSUPPORTED, "a Q element hides the path" });
		if (packet->has_address)
			follow_address(f, packet->value);
		break;
	/* The instructions of a transaction that fails did run, and stay counted. */
	case PACKET_TRANS_FAIL:
	case PACKET_RESET:
		follow_trace_off(f);
		break;
	case PACKET_TRACE_ON:
		follow_trace_on(f);
		break;
	case PACKET_TIMESTAMP:
		follow_tell(f, &(struct event){ .type = EVENT_TIME, .value = packet->value });
		break;
	case PACKET_CYCLES:
		f->cycles += packet->value;
		if (f->wants_cycles)
			follow_tell(f, &(struct event){ EVENT_CYCLES, .value = packet->value });
		break;
	default:
		break;
	}
}

static void pass_on(struct packet_reader *reader, const struct packet *packet)
{
	struct follower *f = reader->follower;

	if (!f->piece->tracer->idr8 && packet->type != PACKET_RESOLVE)
		take_resolved(f, packet);
	else if (!speculation_add(&reader->speculation, packet) && !f->broken)
		give_up(f, GAP_DECODE, "a commit or cancel does not fit; skipped to the next sync");
}

/* Pass on the next timestamp now, where it was taken. */
static void take_marker(struct packet_reader *reader)
{
	const struct piece *piece = reader->follower->piece;
	size_t at = reader->at, end = min_u64(at + MARKER_REACH, piece->len);
	struct parser parser = reader->parser;
	struct packet packet = { .type = PACKET_MARKER };

	while (!reader->stamped && at < end && packet.type != PACKET_BAD) {
		at += packet_parse(&parser, piece->bytes + at, end - at, &packet);
		reader->stamped = packet.type == PACKET_TIMESTAMP;
		if (reader->stamped)
			pass_on(reader, &packet);
	}
}

/* Of a sync sequence that two pieces share, the first has the atoms and the second the time. */
static bool is_neighbours(const struct packet_reader *reader, const struct packet *packet)
{
	const struct piece *piece = reader->follower->piece;

	if (packet->type == PACKET_TIMESTAMP || packet->type == PACKET_CYCLES)
		return reader->at > piece->len;
	return packet->type == PACKET_ATOMS && reader->at <= piece->lead;
}

/* Up to Trace Info, a packet is compressed against what we have not seen. */
static void await_info(struct packet_reader *reader, const struct packet *packet)
{
	struct follower *f = reader->follower;

	if (packet->type == PACKET_INFO) {
		reader->has_info = true;
		speculation_start(&reader->speculation, f->piece->tracer, packet->value);
	} else if (packet->type == PACKET_ATOMS) {
		follow_atoms(f, packet->atoms);
	}
}

/* An exception and the address after it are one element. */
static void take_in_exception(struct packet_reader *reader, struct packet *packet)
{
	switch (packet->type) {
	case PACKET_ADDRESS:
		packet->type = PACKET_EXCEPTION;
		packet->exception = reader->exception.exception;
		packet->at_target = reader->exception.at_target;
		reader->exception.type = PACKET_BAD;
		fallthrough;
	case PACKET_CONTEXT:
	case PACKET_TIMESTAMP:
	case PACKET_CYCLES:
		pass_on(reader, packet);
		break;
	default:
		give_up(reader->follower, GAP_DECODE, NULL);
	}
}

static void take_element(struct packet_reader *reader, struct packet *packet)
{
	if (reader->exception.type == PACKET_EXCEPTION)
		take_in_exception(reader, packet);
	else if (packet->type == PACKET_EXCEPTION)
		reader->exception = *packet;
	else
		pass_on(reader, packet);
}

static void take_discard(struct packet_reader *reader)
{
	bool loses = reader->speculation.depth;

	speculation_discard(&reader->speculation);
	if (loses)
		follow_gap(reader->follower, (struct gap){ GAP_PARTIAL,
			   "the tracer stopped before it knew whether its last branches ran" });
}

static void take_packet(struct packet_reader *reader, struct packet *packet)
{
	struct follower *f = reader->follower;

	if (packet->type == PACKET_BAD) {
		give_up(f, GAP_DECODE, NULL);
	} else if (packet->type == PACKET_CUT) {
		if (!f->piece->ends_in_gap)
			give_up(f, GAP_DECODE, "the trace ends inside a packet");
	} else if (packet->type == PACKET_OVERFLOW) {
		speculation_discard(&reader->speculation);
		give_up(f, GAP_OVERFLOW, NULL);
	} else if (is_neighbours(reader, packet)) {
		return;
	} else if (!reader->has_info) {
		await_info(reader, packet);
	} else if (packet->type == PACKET_MARKER) {
		take_marker(reader);
	} else if (packet->type == PACKET_TIMESTAMP && reader->stamped) {
		reader->stamped = false;
	} else if (packet->type == PACKET_DISCARD) {
		take_discard(reader);
	} else if (packet->type != PACKET_ASIDE && packet->type != PACKET_SYNC &&
		   packet->type != PACKET_INFO) {
		take_element(reader, packet);
	}
}

/* Atoms and addresses are nearly all there is: take them by the shortest way. */
static size_t take_plain(struct packet_reader *reader, const u8 *bytes, size_t len)
{
	struct follower *f = reader->follower;
	bool only_counts = !f->wants_flow || f->calls_only;
	size_t at = 0, size;
	u64 address;

	while (!f->broken && !f->told.cause) {
		if (only_counts && !f->locator.visit->remapper)
			at += memo_follow(f, &reader->parser, bytes + at, len - at);
		if (len - at < MAX_ADDRESS_PACKET)
			break;
		if (bytes[at] >= FIRST_ATOM_HEADER) {
			follow_atoms(f, atoms_of(bytes[at++]));
			continue;
		}
		size = plain_address(reader->parser.addresses, bytes + at, &address);
		if (!size)
			break;
		remember_address(reader->parser.addresses, address);
		follow_address(f, address);
		at += size;
	}
	return at;
}

static bool is_plain_sailing(const struct packet_reader *reader)
{
	const struct piece *piece = reader->follower->piece;

	return reader->has_info && reader->exception.type != PACKET_EXCEPTION &&
	       !piece->tracer->idr8 && reader->at >= piece->lead;
}

/* Decode from the sync at @reader->at, for as long as that makes sense. */
static void decode_run(struct packet_reader *reader)
{
	struct follower *f = reader->follower;
	const struct piece *piece = f->piece;
	size_t end = piece->len + piece->lookahead;

	follow_restart(f);
	reader->parser = (struct parser){ .tracer = piece->tracer };
	reader->has_info = false;
	reader->stamped = false;
	reader->exception.type = PACKET_BAD;
	speculation_start(&reader->speculation, piece->tracer, 0);

	while (!f->broken && reader->at < end) {
		size_t start = reader->at;
		struct packet packet;

		reader->at += packet_parse(&reader->parser, piece->bytes + start, end - start,
					   &packet);
		take_packet(reader, &packet);
		/* A bad packet may have swallowed the start of the next sync. */
		if (f->broken)
			reader->at = start + 1;
		if (f->told.cause && start < piece->len)
			f->lost_bytes += min_u64(reader->at, piece->len) - start;
		else if (is_plain_sailing(reader))
			reader->at += take_plain(reader, piece->bytes + reader->at,
						 end - reader->at);
	}
	speculation_discard(&reader->speculation);
}

static void skip_to_sync(struct packet_reader *reader)
{
	const struct piece *piece = reader->follower->piece;
	size_t at = min_u64(reader->at, piece->len);

	reader->at = at + find_sync(piece->bytes + at, piece->len - at);
	reader->follower->lost_bytes += reader->at - at;
}

void packets_decode(struct packet_reader *reader, const struct piece *piece)
{
	struct follower *f = reader->follower;
	size_t padding = preamble(piece->tracer, piece->bytes, piece->len);

	if (piece->tracer->configr & CONFIGR_DATA_OR_COND) {
		follow_gap(f, (struct gap){ GAP_UNSUPPORTED, NULL });
		f->lost_bytes = piece->len;
		return;
	}
	reader->speculation.take = take_resolved;
	reader->speculation.context = f;
	reader->at = padding;
	skip_to_sync(reader);
	if (reader->at > padding && piece->gap.cause)
		follow_gap(f, piece->gap);
	for (; reader->at < piece->len; skip_to_sync(reader))
		decode_run(reader);
}

void packets_free(struct packet_reader *reader)
{
	speculation_free(&reader->speculation);
}
