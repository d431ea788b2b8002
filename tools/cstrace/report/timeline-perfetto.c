// SPDX-License-Identifier: GPL-2.0-only
/*
 * A timeline as Perfetto's protocol buffer. Each track is a "sequence" of
 * packets, whose first gives it a track and a clock that counts from one event
 * to the next. A name is sent once, and then by number. So an event takes about
 * a dozen bytes.
 */
#include <stdlib.h>

#include "report/protobuf.h"
#include "report/timeline.h"

#define MAX_UNWRITTEN	BIT(16)

/* The fields of perfetto_trace.proto that are used, one message on a line. */
enum {
	TRACE_PACKET = 1,
	PACKET_CLOCKS = 6, PACKET_TIME = 8, PACKET_SEQUENCE = 10, PACKET_EVENT = 11,
	PACKET_INTERNED = 12, PACKET_FLAGS = 13, PACKET_DEFAULTS = 59, PACKET_TRACK = 60,
	CLOCKS_CLOCK = 1,
	CLOCK_NUMBER = 1, CLOCK_TIME = 2, CLOCK_IS_INCREMENTAL = 3,
	DEFAULTS_EVENT = 11, DEFAULTS_CLOCK = 58,
	TRACK_UUID = 1, TRACK_THREAD = 4,
	THREAD_PID = 1, THREAD_TID = 2, THREAD_NAME = 5,
	EVENT_ANNOTATION = 4, EVENT_KIND = 9, EVENT_NAME_ID = 10, EVENT_TRACK = 11, EVENT_NAME = 23,
	ANNOTATION_STRING = 6, ANNOTATION_NAME = 10,
	INTERNED_EVENT_NAME = 2,
	NAME_ID = 1, NAME_TEXT = 2,
};

enum { SLICE_BEGIN = 1, SLICE_END, INSTANT };

#define FLAG_STATE_CLEARED	1
#define TRACE_CLOCK		6	/* Perfetto's default, so that it converts nothing */
#define SEQUENCE_CLOCK		64

struct perfetto {
	FILE *out;
	struct buf bytes;
	u32 nr_sequences;
};

struct sequence {
	u32 number;
	u64 time;		/* of its last event, since the origin */
	struct table names;	/* their numbers, by function */
};

static struct buf *bytes_of(const struct track *track)
{
	return &((struct perfetto *)track->shared)->bytes;
}

static void flush(struct perfetto *perfetto)
{
	if (perfetto->bytes.len)
		fwrite(perfetto->bytes.data, 1, perfetto->bytes.len, perfetto->out);
	perfetto->bytes.len = 0;
}

static size_t open_packet(const struct track *track)
{
	const struct sequence *sequence = track->state;
	struct buf *bytes = bytes_of(track);
	size_t packet;

	if (bytes->len >= MAX_UNWRITTEN)
		flush(track->shared);
	packet = pb_open(bytes, TRACE_PACKET);
	pb_number(bytes, PACKET_SEQUENCE, sequence->number);
	return packet;
}

static size_t open_timed_packet(const struct track *track)
{
	struct sequence *sequence = track->state;
	u64 time = max_u64(track->time < 1e18 ? (u64)track->time : (u64)1e18, sequence->time);
	size_t packet = open_packet(track);

	pb_number(bytes_of(track), PACKET_TIME, time - sequence->time);
	sequence->time = time;
	return packet;
}

static void add_clock(struct buf *bytes, unsigned int number, u64 time)
{
	size_t clock = pb_open(bytes, CLOCKS_CLOCK);

	pb_number(bytes, CLOCK_NUMBER, number);
	pb_number(bytes, CLOCK_TIME, time);
	if (number == SEQUENCE_CLOCK)
		pb_number(bytes, CLOCK_IS_INCREMENTAL, true);
	pb_close(bytes, clock);
}

static void start_sequence(const struct track *track, u32 number)
{
	struct buf *bytes = bytes_of(track);
	size_t packet = open_packet(track), outer, inner;

	pb_number(bytes, PACKET_FLAGS, FLAG_STATE_CLEARED);
	outer = pb_open(bytes, PACKET_CLOCKS);
	add_clock(bytes, TRACE_CLOCK, track->origin);
	add_clock(bytes, SEQUENCE_CLOCK, track->origin);
	pb_close(bytes, outer);

	outer = pb_open(bytes, PACKET_DEFAULTS);
	pb_number(bytes, DEFAULTS_CLOCK, SEQUENCE_CLOCK);
	inner = pb_open(bytes, DEFAULTS_EVENT);
	pb_number(bytes, EVENT_TRACK, number);
	pb_close(bytes, inner);
	pb_close(bytes, outer);
	pb_close(bytes, packet);
}

static void open_track(struct track *track)
{
	struct perfetto *perfetto = track->shared;
	struct sequence *sequence = track->state;
	char *name = timeline_track_name(track);
	struct buf *bytes = &perfetto->bytes;
	size_t packet, outer, inner;

	/* Sequence 1 is Perfetto's own. */
	sequence->number = ++perfetto->nr_sequences + 1;
	start_sequence(track, sequence->number);

	packet = open_timed_packet(track);
	outer = pb_open(bytes, PACKET_TRACK);
	pb_number(bytes, TRACK_UUID, sequence->number);
	inner = pb_open(bytes, TRACK_THREAD);
	pb_number(bytes, THREAD_PID, (s64)track->pid);
	pb_number(bytes, THREAD_TID, timeline_tid(track));
	pb_string(bytes, THREAD_NAME, name);
	free(name);
	pb_close(bytes, inner);
	pb_close(bytes, outer);
	pb_close(bytes, packet);
}

/* If the name is new to the sequence, it goes into the open packet. */
static u32 name_number(const struct track *track, const struct frame *frame)
{
	struct sequence *sequence = track->state;
	u32 *number = table_obtain(&sequence->names, frame->function->number, 0, sizeof(*number));
	struct buf *bytes = bytes_of(track);
	size_t outer, inner;

	if (*number)
		return *number;
	*number = sequence->names.used;
	outer = pb_open(bytes, PACKET_INTERNED);
	inner = pb_open(bytes, INTERNED_EVENT_NAME);
	pb_number(bytes, NAME_ID, *number);
	pb_string(bytes, NAME_TEXT, frame->function->name);
	pb_close(bytes, inner);
	pb_close(bytes, outer);
	return *number;
}

static void enter(struct track *track, struct frame *frame)
{
	struct buf *bytes = bytes_of(track);
	size_t packet = open_timed_packet(track);
	u32 name = name_number(track, frame);
	size_t event = pb_open(bytes, PACKET_EVENT);

	pb_number(bytes, EVENT_KIND, SLICE_BEGIN);
	pb_number(bytes, EVENT_NAME_ID, name);
	pb_close(bytes, event);
	pb_close(bytes, packet);
}

static void leave(struct track *track, struct frame *frame)
{
	struct buf *bytes = bytes_of(track);
	size_t packet = open_timed_packet(track), event = pb_open(bytes, PACKET_EVENT);

	pb_number(bytes, EVENT_KIND, SLICE_END);
	pb_close(bytes, event);
	pb_close(bytes, packet);
}

static void note(struct track *track, const char *name, const char *detail)
{
	struct buf *bytes = bytes_of(track);
	size_t packet = open_timed_packet(track), event = pb_open(bytes, PACKET_EVENT);

	pb_number(bytes, EVENT_KIND, INSTANT);
	pb_string(bytes, EVENT_NAME, name);
	if (detail) {
		size_t annotation = pb_open(bytes, EVENT_ANNOTATION);

		pb_string(bytes, ANNOTATION_NAME, "detail");
		pb_string(bytes, ANNOTATION_STRING, detail);
		pb_close(bytes, annotation);
	}
	pb_close(bytes, event);
	pb_close(bytes, packet);
}

static void close_track(struct track *track)
{
	table_free(&((struct sequence *)track->state)->names);
}

bool timeline_perfetto(struct decoder *decoder, const struct options *options)
{
	static const struct player player = {
		.state_size = sizeof(struct sequence),
		.open = open_track,
		.enter = enter,
		.leave = leave,
		.note = note,
		.close = close_track,
	};
	struct perfetto perfetto = { .out = options->out };
	bool shown = timeline_play(decoder, options, &player, &perfetto);

	flush(&perfetto);
	free(perfetto.bytes.data);
	return shown;
}
