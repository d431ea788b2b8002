// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "threads/reading.h"

/* NULL on failure, whose cause has been printed. */
struct decoder *decoder_open(const char *name, const struct decoder_settings *settings)
{
	struct decoder *decoder = zalloc(sizeof(*decoder));

	if (recording_open(&decoder->rec, name, settings->symfs, settings->buildid_dir)) {
		free(decoder);
		return NULL;
	}
	decoder->settings = *settings;
	decoder->clock = clock_of(&decoder->rec, settings->timestamp_hz);
	if (settings->selection->object)
		images_offer(&decoder->rec.images, settings->selection->object);
	return decoder;
}

void decoder_close(struct decoder *decoder)
{
	recording_close(&decoder->rec);
	free(decoder);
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
