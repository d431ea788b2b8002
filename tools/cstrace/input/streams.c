// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "file.h"
#include "input/streams.h"
#include "trace/packet.h"

#define PIECE_SIZE	0x8000	/* a longer stream is cut at its next sync */
#define LONG_PIECE_SIZE	BIT(19)	/* an intricate one, as its pieces decode in turn */
#define MAX_SEQUENCE	96	/* from an A-sync to its address and context */

void streams_init(struct streams *s, const struct recording *rec,
		  struct piece (*describe)(void *owner, unsigned int id), void *owner,
		  void (*take)(void *context, const struct piece *piece), void *context)
{
	s->rec = rec;
	s->describe = describe;
	s->owner = owner;
	s->take = take;
	s->context = context;
}

void streams_free(struct streams *s)
{
	deframer_free(&s->deframer);
	free(s->from_port.data);
}

void streams_emit(struct streams *s, struct piece *piece)
{
	s->take(s->context, piece);
}

static void emit_front(struct streams *s, struct piece *piece, unsigned int id, size_t len)
{
	struct progress *progress = &s->progress[id];

	if (piece->type == PIECE_TRACE) {
		piece->bytes = s->deframer.streams[id].data;
		piece->len = len;
		piece->lead = progress->lead;
		piece->heritage = progress->heritage;
		/* One thread's pieces follow each other, whichever CPU made them. */
		if (!progress->lead)
			piece->starts_blind |= (s->begun && s->rec->per_thread) ||
					       !starts_in_sync(piece->tracer, piece->bytes, len);
		s->begun = true;
	}
	if (piece->len || piece->gap.cause)
		streams_emit(s, piece);
	*progress = (struct progress){ .lead = piece->lookahead, .heritage = piece->legacy };
}

static void emit_stream(struct streams *s, unsigned int id)
{
	struct piece piece = s->describe(s->owner, id);

	emit_front(s, &piece, id, s->deframer.streams[id].len);
}

static void emit_streams(struct streams *s)
{
	for (unsigned int i = 0; i < s->deframer.nr_streams; i++)
		emit_stream(s, s->deframer.order[i]);
	deframer_empty(&s->deframer);
}

/* Whether only a decoder that knows the trace before can tell which thread and code is next. */
static bool is_intricate(const struct streams *s, const struct piece *piece, bool names_thread)
{
	const struct tasks *tasks = &s->rec->tasks;

	return moments_between(&tasks->contests, piece->from, piece->to) ||
	       moments_between(&tasks->execs, piece->from, piece->to) ||
	       (!names_thread && piece->nr_arrivals > 1);
}

/* Give away the front of a long stream, so that it decodes on several cores in little memory. */
static void cut_stream(struct streams *s, unsigned int id)
{
	struct buf *stream = &s->deframer.streams[id];
	size_t cut = max_u64(s->progress[id].searched, PIECE_SIZE);
	struct piece piece;
	bool intricate;

	if (stream->len <= cut + MAX_SEQUENCE)
		return;
	piece = s->describe(s->owner, id);
	if (piece.type != PIECE_TRACE) {
		/* One byte is as good as all, to tell of the gap. */
		stream->len = 1;
		return;
	}
	for (;; cut += SYNC_SIZE) {
		s32 tid = -1;

		cut += find_sync(stream->data + cut, stream->len - cut);
		if (cut + MAX_SEQUENCE > stream->len) {
			s->progress[id].searched = stream->len - MAX_SEQUENCE;
			return;
		}
		piece.lookahead = sync_sequence(piece.tracer, stream->data + cut, MAX_SEQUENCE,
						&tid);
		intricate = is_intricate(s, &piece, tid > 0);
		if (piece.lookahead && (!intricate || cut >= LONG_PIECE_SIZE))
			break;
	}
	piece.legacy = intricate ? zalloc(sizeof(*piece.legacy)) : NULL;
	emit_front(s, &piece, id, cut);
	stream->len -= cut;
	memmove(stream->data, stream->data + cut, stream->len);
}

static void take_frames(struct streams *s, const u8 *frames, size_t len)
{
	struct deframer *deframer = &s->deframer;
	/* A thread's snapshot may hold one CPU after another, and their order matters. */
	bool in_turn = s->rec->per_thread && s->rec->snapshot;

	for (size_t at = 0; at < len;) {
		size_t wanted = in_turn ? FRAME_SIZE : len - at;
		size_t taken = deframe(deframer, frames + at, wanted);

		at += taken;
		if (taken < wanted) {
			emit_streams(s);
			deframer->id = ID_NONE;
			at += FRAME_SIZE;
		}
		while (in_turn && deframer->nr_streams > 1) {
			emit_stream(s, deframer->order[0]);
			deframer->streams[deframer->order[0]].len = 0;
			memmove(deframer->order, deframer->order + 1, --deframer->nr_streams);
		}
	}
}

static const u8 *read_some(struct streams *s, const struct fragment *part, u64 at, size_t len)
{
	if (part->data)
		return part->data + at;
	return file_read(part->fd, s->frames, len, part->bytes.offset + at) ? s->frames : NULL;
}

static void take_bytes(struct streams *s, const struct fragment *part, const u8 *bytes, size_t len)
{
	if (part->raw) {
		memcpy(deframer_extend(&s->deframer, len), bytes, len);
	} else if (part->port) {
		s->from_port.len = 0;
		port_to_frames(part->port, bytes, len, &s->from_port);
		take_frames(s, s->from_port.data, s->from_port.len);
	} else {
		take_frames(s, bytes, len);
	}
	for (unsigned int i = 0; i < s->deframer.nr_streams; i++)
		cut_stream(s, s->deframer.order[i]);
}

/* Read a fragment, or the next part of one. Returns the gap at its end, if there is one. */
struct gap streams_read(struct streams *s, const struct fragment *part)
{
	u64 size = part->bytes.size;
	u64 whole = size - (part->raw || part->port ? 0 : size % FRAME_SIZE);
	struct gap gap = {};

	if (whole != size)
		gap = (struct gap){ GAP_DECODE, "a fragment ends inside a frame" };
	if (!s->goes_on) {
		s->begun = false;
		s->deframer.id = part->raw ? ID_RAW : ID_NONE;
	}
	for (u64 at = 0; at < whole; at += READ_SIZE) {
		size_t len = min_u64(READ_SIZE, whole - at);
		const u8 *bytes = read_some(s, part, at, len);

		if (!bytes) {
			gap = (struct gap){ GAP_TRUNCATED, "the file could not be read" };
			break;
		}
		take_bytes(s, part, bytes, len);
	}
	s->goes_on = part->goes_on;
	if (!s->goes_on)
		emit_streams(s);
	return gap;
}
