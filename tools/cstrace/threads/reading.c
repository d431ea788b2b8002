// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "file.h"
#include "threads/reading.h"

static double read_rate(const char *folder)
{
	char *path = format("%s/" FOLDER_RATE, folder), text[32] = {};
	u64 size;
	int fd = file_open_regular(path, &size);
	double rate = fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 ? strtod(text, NULL) : 0;

	if (fd >= 0)
		close(fd);
	free(path);
	return rate >= 1 ? rate : 0;
}

/* A folder of "cstrace record" has the settings that the user has not given. */
static const char *look_into(struct decoder *decoder, const char *name)
{
	struct decoder_settings *settings = &decoder->settings;

	decoder->file = format("%s/" FOLDER_RECORDING, name);
	decoder->root = format("%s/" FOLDER_ROOT, name);
	if (access(decoder->file, F_OK) || access(decoder->root, F_OK))
		return name;
	settings->symfs = settings->symfs ?: decoder->root;
	settings->timestamp_hz = settings->timestamp_hz ?: read_rate(name);
	return decoder->file;
}

static void free_decoder(struct decoder *decoder)
{
	free(decoder->file);
	free(decoder->root);
	free(decoder);
}

/* NULL on failure, whose cause has been printed. */
struct decoder *decoder_open(const char *name, const struct decoder_settings *given)
{
	struct decoder *decoder = zalloc(sizeof(*decoder));
	struct decoder_settings *settings = &decoder->settings;

	*settings = *given;
	if (given->live) {
		settings->symfs = given->symfs ?: given->live->symfs;
		settings->timestamp_hz = given->live->timestamp_hz;
	} else {
		name = look_into(decoder, name);
	}
	if (recording_open_live(&decoder->rec, name, settings->symfs, settings->buildid_dir,
				settings->live)) {
		free_decoder(decoder);
		return NULL;
	}
	decoder->clock = clock_of(&decoder->rec, settings->timestamp_hz);
	if (settings->selection->object)
		images_offer(&decoder->rec.images, settings->selection->object);
	return decoder;
}

void decoder_close(struct decoder *decoder)
{
	recording_close(&decoder->rec);
	free_decoder(decoder);
}

/* Once the recording has been read. NULL unless its maker saw a process end by one. */
const struct fatal_signal *decoder_signal(const struct decoder *decoder)
{
	const struct live *live = decoder->rec.live;

	return live && live->signal.number ? &live->signal : NULL;
}

/* Returns false unless the recording is the black box's. */
bool decoder_kernel_ending(const struct decoder *decoder, struct kernel_ending *ending)
{
	const char *folder = decoder->rec.file.directory;
	char *path = folder ? format("%s/" FOLDER_ENDING, folder) : NULL;
	char line[sizeof(*ending)] = {}, *rest;
	u64 size;
	int fd = path ? file_open_regular(path, &size) : -1;
	bool found = fd >= 0 && read(fd, line, sizeof(line) - 1) > 0;

	if (fd >= 0)
		close(fd);
	free(path);
	rest = line + strcspn(line, " ");
	snprintf(ending->cause, sizeof(ending->cause), "%.*s", (int)(rest - line), line);
	ending->cpu = (s32)strtol(rest, &rest, 10);
	rest += *rest == ' ';
	snprintf(ending->message, sizeof(ending->message), "%.*s", (int)strcspn(rest, "\r\n"),
		 rest);
	make_printable(ending->message);
	return found;
}

const char *decoder_name(const struct decoder *decoder)
{
	return decoder->rec.file.name;
}

const struct clock *decoder_clock(const struct decoder *decoder)
{
	return &decoder->clock;
}

bool decoder_has_cycles(const struct decoder *decoder)
{
	const struct tracer *tracer;
	size_t cursor = 0;

	while ((tracer = table_next(&decoder->rec.tracers, &cursor)))
		if (tracer->configr & CONFIGR_CYCLES)
			return true;
	return false;
}

/* The name of the unit of weights. */
const char *decoder_unit(const struct decoder *decoder)
{
	if (decoder->settings.by == BY_TIME)
		return clock_unit_name(&decoder->clock);
	return decoder->settings.by == BY_CYCLES ? "cycles" : "instructions";
}

/* It is complete once the recording has been read. */
const struct verdict *decoder_verdict(const struct decoder *decoder)
{
	return &decoder->rec.verdict;
}

struct images *decoder_images(struct decoder *decoder)
{
	return &decoder->rec.images;
}

const struct image *decoder_kernel(const struct decoder *decoder)
{
	return decoder->rec.tasks.kernel_image;
}

/* It is the caller's to free. */
char *decoder_sink_name(const struct decoder *decoder, u32 sink)
{
	char name[SINK_NAME_MAX];

	recording_sink_name(&decoder->rec, sink, name);
	return format("%s", name);
}

static void set_time(struct cursor *cursor, const struct decoder *decoder, u64 timestamp)
{
	const struct selection *selection = decoder->settings.selection;

	cursor->timestamp = timestamp;
	cursor->time_selected = true;
	if (selection->by_time) {
		struct period period = selection_period(selection, &decoder->clock);
		u64 time = clock_time(&decoder->clock, timestamp);

		cursor->time_selected = time >= period.from && time <= period.to;
	}
	cursor->selected = cursor->thread_selected && cursor->cpu_selected && cursor->time_selected;
}

/* The follower is in another piece or another thread. */
void cursor_meet(struct cursor *cursor, const struct decoder *decoder, const struct follower *f)
{
	const struct selection *selection = decoder->settings.selection;
	const struct thread *thread = f->locator.visit->thread;

	if (!cursor->in_piece)
		*cursor = (struct cursor){
			.in_piece = true,
			.cpu_selected = selection_has_cpu(selection, f->piece->source.cpu),
		};
	cursor->tid = follower_tid(f);
	cursor->thread_selected = selection_has_thread(selection, thread ? thread->pid : -1,
						       cursor->tid);
	set_time(cursor, decoder, cursor->timestamp);
}

void cursor_pass(struct cursor *cursor, const struct decoder *decoder, const struct follower *f,
		 const struct event *event)
{
	if (event->type == EVENT_TIME)
		set_time(cursor, decoder, event->value);
	if (cursor->tid != follower_tid(f))
		cursor_meet(cursor, decoder, f);
	cursor->in_piece = event->type != EVENT_END && f->piece->type == PIECE_TRACE;
}
