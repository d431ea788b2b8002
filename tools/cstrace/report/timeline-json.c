// SPDX-License-Identifier: GPL-2.0-only
/* A timeline as Chrome's trace events. printf() would take most of the time. */
#include <stdlib.h>

#include "report/timeline.h"

#define MAX_UNWRITTEN	BIT(16)
#define EVENT_ROOM	128	/* for all of an event but its strings */

struct json {
	FILE *out;
	struct buf text;
	struct table names;	/* each function's, in quotes */
	bool real, has_events;
};

/* What all events of a track have in common. */
struct json_thread {
	char ids[48];
	size_t len;
};

static void add_text(struct json *json, const char *text)
{
	buf_add(&json->text, text, strlen(text));
}

/* @text is printable UTF-8, as all names from the decoder are. */
static void add_string(struct buf *buf, const char *text)
{
	char *start = (char *)buf_reserve(buf, 2 * strlen(text) + 2), *to = start;

	*to++ = '"';
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			*to++ = '\\';
		*to++ = *text;
	}
	*to++ = '"';
	buf->len += to - start;
}

static char *put_three_digits(char *to, u32 value)
{
	to[0] = (char)('0' + value / 100);
	to[1] = (char)('0' + value / 10 % 10);
	to[2] = (char)('0' + value % 10);
	return to + 3;
}

static char *put_number(char *to, u64 value)
{
	if (value >= 1000)
		return put_three_digits(put_number(to, value / 1000), value % 1000);
	if (value >= 100)
		*to++ = (char)('0' + value / 100);
	if (value >= 10)
		*to++ = (char)('0' + value / 10 % 10);
	*to++ = (char)('0' + value % 10);
	return to;
}

static char *put_thousandths(char *to, u64 value)
{
	to = put_number(to, value / 1000);
	*to++ = '.';
	return put_three_digits(to, value % 1000);
}

static void begin_event(struct track *track, char phase)
{
	const struct json_thread *thread = track->state;
	struct json *json = track->shared;
	double time = json->real ? track->time : 1000 * track->time;
	char *start = (char *)buf_reserve(&json->text, EVENT_ROOM), *to = start;

	if (json->has_events)
		*to++ = ',';
	json->has_events = true;
	to = stpcpy(to, "\n{\"ph\":\"");
	*to++ = phase;
	/* A copy of a constant size needs no call. */
	memcpy(to, thread->ids, sizeof(thread->ids));
	to = put_thousandths(to + thread->len, time < 1e18 ? (u64)time : (u64)1e18);
	to = stpcpy(to, ",\"name\":");
	json->text.len += to - start;
}

static void flush(struct json *json)
{
	fwrite(json->text.data, 1, json->text.len, json->out);
	json->text.len = 0;
}

static void end_event(struct track *track, const char *key, const char *value)
{
	struct json *json = track->shared;

	if (value) {
		add_text(json, ",\"args\":{");
		add_string(&json->text, key);
		add_text(json, ":");
		add_string(&json->text, value);
		add_text(json, "}");
	}
	*buf_reserve(&json->text, 1) = '}';
	if (++json->text.len >= MAX_UNWRITTEN)
		flush(json);
}

static void open_track(struct track *track)
{
	struct json_thread *thread = track->state;
	char *name = timeline_track_name(track);

	thread->len = snprintf(thread->ids, sizeof(thread->ids), "\",\"pid\":%d,\"tid\":%d,\"ts\":",
			       track->pid, timeline_tid(track));
	begin_event(track, 'M');
	add_text(track->shared, "\"thread_name\"");
	end_event(track, "name", name);
	free(name);
}

static void add_call(struct track *track, char phase, const struct function *function)
{
	struct json *json = track->shared;
	struct buf *name = table_find(&json->names, function->number, 0);

	if (!name) {
		name = table_obtain(&json->names, function->number, 0, sizeof(*name));
		add_string(name, function->name);
	}
	begin_event(track, phase);
	buf_add(&json->text, name->data, name->len);
	end_event(track, NULL, NULL);
}

static void enter(struct track *track, struct frame *frame)
{
	add_call(track, 'B', frame->function);
}

static void leave(struct track *track, struct frame *frame)
{
	add_call(track, 'E', frame->function);
}

static void note(struct track *track, const char *name, const char *detail)
{
	struct json *json = track->shared;

	begin_event(track, 'i');
	add_string(&json->text, name);
	add_text(json, ",\"s\":\"t\"");
	end_event(track, "detail", detail);
}

bool timeline_json(struct decoder *decoder, const struct options *options)
{
	static const struct player player = {
		.state_size = sizeof(struct json_thread),
		.open = open_track,
		.enter = enter,
		.leave = leave,
		.note = note,
	};
	static const char * const clocks[] = {
		[UNIT_INSTRUCTIONS] = "instructions",
		[UNIT_TICKS] = "timestamps",
		[UNIT_NANOSECONDS] = "real",
	};
	enum clock_unit unit = decoder_clock(decoder)->unit;
	struct json json = { .out = options->out, .real = unit == UNIT_NANOSECONDS };
	struct buf *name;
	size_t cursor = 0;
	bool shown;

	fprintf(json.out, "{\"otherData\":{\"clock\":\"%s\"},\"traceEvents\":[", clocks[unit]);
	shown = timeline_play(decoder, options, &player, &json);
	add_text(&json, "\n]}\n");
	flush(&json);
	while ((name = table_next(&json.names, &cursor)))
		free(name->data);
	table_free(&json.names);
	free(json.text.data);
	return shown;
}
