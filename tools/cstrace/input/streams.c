// SPDX-License-Identifier: GPL-2.0-only
#include "file.h"
#include "input/streams.h"
#include "trace/packet.h"

#define PIECE_SIZE	0x8000	/* a longer stream is cut at its next sync */
#define LONG_PIECE_SIZE	BIT(22)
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
		/* One thread's pieces follow each other, whichever CPU made them. */
		piece->starts_blind |= progress->lead || (s->begun && s->rec->per_thread) ||
				       !starts_in_sync(piece->bytes, len);
		s->begun = true;
	}
	if (piece->len || piece->gap.cause)
		streams_emit(s, piece);
	*progress = (struct progress){ .lead = piece->lookahead };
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

/*
 * How much of a stream must stay together. Only a decoder that has followed the
 * trace from its start can tell when a mapping was replaced. One that starts
 * later can find out whether an exec or a switch has happened, but at a price.
 */
static size_t least_size(const struct streams *s, const struct piece *piece, bool names_thread)
{
	const struct tasks *tasks = &s->rec->tasks;

	if (moments_between(&tasks->contests, piece->from, piece->to))
		return ~0UL;
	if (moments_between(&tasks->execs, piece->from, piece->to) ||
	    (!names_thread && piece->nr_arrivals > 1))
		return LONG_PIECE_SIZE;
	return PIECE_SIZE;
}

/* Give away the front of a long stream, so that it decodes on several cores in little memory. */
static void cut_stream(struct streams *s, unsigned int id)
{
	struct buf *stream = &s->deframer.streams[id];
	size_t cut = max_u64(s->progress[id].searched, PIECE_SIZE);
	struct piece piece;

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
		if (piece.lookahead && cut >= least_size(s, &piece, tid > 0))
			break;
	}
	emit_front(s, &piece, id, cut);
	stream->len -= cut;
	memmove(stream->data, stream->data + cut, stream->len);
}

static void take_frames(struct streams *s, size_t len)
{
	struct deframer *deframer = &s->deframer;
	/* A thread's snapshot may hold one CPU after another, and their order matters. */
	bool in_turn = s->rec->per_thread && s->rec->snapshot;

	for (size_t at = 0; at < len;) {
		size_t wanted = in_turn ? FRAME_SIZE : len - at;
		size_t taken = deframe(deframer, s->frames + at, wanted);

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

/* Returns the gap at the fragment's end, if there is one. */
struct gap streams_read(struct streams *s, int fd, struct extent fragment, bool raw)
{
	u64 whole = fragment.size - (raw ? 0 : fragment.size % FRAME_SIZE);
	struct gap gap = {};

	if (whole != fragment.size)
		gap = (struct gap){ GAP_DECODE, "a fragment ends inside a frame" };
	s->begun = false;
	s->deframer.id = raw ? ID_RAW : ID_NONE;
	for (u64 at = 0; at < whole; at += READ_SIZE) {
		size_t len = min_u64(READ_SIZE, whole - at);

		if (!file_read(fd, s->frames, len, fragment.offset + at)) {
			gap = (struct gap){ GAP_TRUNCATED, "the file could not be read" };
			break;
		}
		if (raw)
			memcpy(deframer_extend(&s->deframer, len), s->frames, len);
		else
			take_frames(s, len);
		for (unsigned int i = 0; i < s->deframer.nr_streams; i++)
			cut_stream(s, s->deframer.order[i]);
	}
	emit_streams(s);
	return gap;
}
