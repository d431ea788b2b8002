// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "machine/recorder.h"
#include "machine/slow.h"
#include "report/timeline.h"

#define NEGLIGIBLE	0.001	/* of the limit */

struct watch {
	struct decoder *decoder;
	const struct options *options;
	double limit;		/* in nanoseconds */
	u64 nr_calls;
	unsigned int nr_slow;
	bool failed;
};

static bool is_done(const struct watch *watch)
{
	return watch->failed || (watch->options->count && watch->nr_slow == watch->options->count);
}

/* The number goes before the suffix: slow-1.pftrace. */
static char *numbered(const char *name, unsigned int number)
{
	const char *suffix = strrchr(basename(name), '.') ?: name + strlen(name);

	return format("%.*s-%u%s", (int)(suffix - name), name, number, suffix);
}

static void write_call(struct watch *watch, const struct excerpt *excerpt, double duration)
{
	char *name = numbered(watch->options->output, ++watch->nr_slow);
	char *cause = excerpt_cause(excerpt), text[CLOCK_TEXT_MAX];
	struct options options = *watch->options;

	options.output = name;
	options.excerpt = excerpt;
	watch->failed = output_open(&options) ||
			output_close(&options, timeline_write(watch->decoder, &options));
	if (!watch->failed)
		printf("%s: %s in thread %d: %s\n", name,
		       clock_span_text(excerpt->track.clock, duration, text), excerpt->track.tid,
		       cause);
	fflush(stdout);
	free(cause);
	free(name);
	if (is_done(watch))
		recorder_stop();
}

static void enter(struct track *track, struct frame *frame)
{
	excerpt_enter(track->state, track, frame);
}

static void leave(struct track *track, struct frame *frame)
{
	double duration = track->time - frame->start;
	struct excerpt *excerpt = track->state;
	struct watch *watch = track->shared;

	excerpt_leave(excerpt, track, NEGLIGIBLE * watch->limit);
	if (has_caller(track, frame))
		return;
	watch->nr_calls += frame->whole;
	if ((frame->is_inlined ? frame->returned : frame->whole) && duration > watch->limit &&
	    !is_done(watch)) {
		excerpt->track = *track;
		write_call(watch, excerpt, duration);
	}
	excerpt_empty(excerpt);
}

static void note(struct track *track, const char *name, const char *detail)
{
	excerpt_note(track->state, track, name, detail);
}

static void close_track(struct track *track)
{
	excerpt_empty(track->state);
}

static int watch_calls(struct watch *watch)
{
	static const struct player player = {
		.detail = DETAIL_CALLS,
		.state_size = sizeof(struct excerpt),
		.enter = enter,
		.leave = leave,
		.note = note,
		.close = close_track,
	};
	const struct selection *selection = &watch->options->selection;

	decoder_play(watch->decoder, &player, watch);
	if (watch->failed ||
	    (!watch->nr_calls &&
	     names_vet(decoder_images(watch->decoder), selection->symbol, selection->object)))
		return EXIT_UNREADABLE;
	complain("%u of %llu calls of %s written", watch->nr_slow, watch->nr_calls,
		 selection->symbol);
	return watch->nr_slow ? EXIT_SUCCESS : EXIT_FAILURE;
}

int capture_slow_calls(struct options *options)
{
	struct watch watch = { .options = options, .limit = options->slower_than * NS_PER_SECOND };
	int status;

	options->real_time = true;
	watch.decoder = report_open(NULL, options);
	if (!watch.decoder)
		return EXIT_UNREADABLE;
	status = watch_calls(&watch);
	report_close(&watch.decoder, 1);
	return status;
}
