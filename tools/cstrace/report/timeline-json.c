// SPDX-License-Identifier: GPL-2.0-only
/* A timeline as Chrome's trace events. printf() would take most of the time. */
#include <stdlib.h>

#include "report/replay.h"
#include "report/timeline.h"

#define MAX_UNWRITTEN	BIT(16)
#define EVENT_ROOM	128	/* for all of an event but its strings */
#define ESCAPE_SIZE	6

struct json {
	FILE *out;
	struct buf text;
	bool real, has_events;
};

/* What all events of a thread have in common. */
struct json_thread {
	char ids[48];
	size_t len;
};

static void add_text(struct json *json, const char *text)
{
	buf_add(&json->text, text, strlen(text));
}

/* Bytes beyond ASCII need not be UTF-8, which JSON demands: take them as Latin-1. */
static void add_string(struct json *json, const char *text)
{
	char *start = (char *)buf_reserve(&json->text, ESCAPE_SIZE * strlen(text) + 3), *to = start;

	*to++ = '"';
	for (; *text; text++) {
		u8 c = *text;

		if (c < ' ' || c > '~' || c == '"' || c == '\\')
			to += sprintf(to, "\\u%04x", c);
		else
			*to++ = (char)c;
	}
	*to++ = '"';
	json->text.len += to - start;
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

static void begin_event(struct track *track, char phase, const char *name)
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
	add_string(json, name);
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
		add_string(json, key);
		add_text(json, ":");
		add_string(json, value);
		add_text(json, "}");
	}
	*buf_reserve(&json->text, 1) = '}';
	if (++json->text.len >= MAX_UNWRITTEN)
		flush(json);
}

static void start(void *shared, const struct clock *clock)
{
	struct json *json = shared;

	json->real &= clock->unit == UNIT_NANOSECONDS;
	add_text(json, "{\"otherData\":{\"clock\":");
	add_string(json, json->real ? "real" :
			 clock->unit == UNIT_INSTRUCTIONS ? "instructions" : "timestamps");
	add_text(json, "},\"traceEvents\":[");
}

static void open_thread(struct track *track)
{
	struct json_thread *thread = track->state;

	thread->len = snprintf(thread->ids, sizeof(thread->ids), "\",\"pid\":%d,\"tid\":%d,\"ts\":",
			       track->pid, track->tid);
	begin_event(track, 'M', "thread_name");
	end_event(track, "name", track->name);
}

static const char *name_of(const struct track *track, const struct frame *frame)
{
	return track->player->classic ? symbol_name(frame->symbol) :
					function_of(frame->image, frame->symbol)->name;
}

static void enter(struct track *track, struct frame *frame)
{
	begin_event(track, 'B', name_of(track, frame));
	end_event(track, NULL, NULL);
}

static void leave(struct track *track, struct frame *frame)
{
	begin_event(track, 'E', name_of(track, frame));
	end_event(track, NULL, NULL);
}

static void note(struct track *track, const char *name, const char *detail)
{
	begin_event(track, 'i', name);
	add_text(track->shared, ",\"s\":\"t\"");
	end_event(track, "detail", detail);
}

void timeline_json(struct recording *rec, const struct options *options)
{
	struct json json = {
		.out = options->out,
		.real = options->real_time || options->timestamp_hz,
	};
	const struct player player = {
		.classic = !json.real && !selects_code(&options->selection),
		.in_ticks = !json.real,
		.state_size = sizeof(struct json_thread),
		.start = start,
		.open = open_thread,
		.enter = enter,
		.leave = leave,
		.note = note,
	};

	replay(rec, options, &player, &json);
	add_text(&json, "\n]}\n");
	flush(&json);
	free(json.text.data);
}
