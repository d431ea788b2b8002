// SPDX-License-Identifier: GPL-2.0-only
/*
 * cstrace capture: the timeline that led up to a call. perf records into rings that
 * are overwritten, and a stop filter freezes the trace of the CPU that reaches the
 * trigger. What the other CPUs add before perf has ended is cut off by its time.
 */
#include <stdlib.h>

#include "machine/recorder.h"
#include "machine/slow.h"
#include "machine/trigger.h"
#include "report/timeline.h"

#define DEFAULT_OUTPUT	"capture.pftrace"
#define TRACING_OPTIONS	"pid duration kernel no-loss buffer"
#define WRITING_OPTIONS	"format timestamp-hz debug-file output jobs"

struct search {
	const struct trigger *trigger;
	u64 timestamp;		/* the last one before the trigger's first call, or 0 */
};

static void keep_earlier(u64 *earliest, u64 timestamp)
{
	if (timestamp && (!*earliest || timestamp < *earliest))
		*earliest = timestamp;
}

static void on_event(struct scan *scan, const struct event *event)
{
	const struct trigger *trigger = ((struct search *)scan->shared)->trigger;

	if ((event->type == EVENT_BRANCH || event->type == EVENT_RESUME) &&
	    trigger_is_at(trigger, &event->to))
		keep_earlier(scan->state, scan->timestamp);
}

static void finish(struct scan *scan)
{
	keep_earlier(&((struct search *)scan->shared)->timestamp, *(u64 *)scan->state);
}

/* Select the trace up to the trigger, and say whether that was reached. */
static bool cut_at_trigger(struct decoder *decoder, struct options *options,
			   const struct trigger *trigger)
{
	static const struct scanner scanner = {
		.detail = DETAIL_CALLS,
		.quiet = true,
		.state_size = sizeof(u64),
		.event = on_event,
		.finish = finish,
	};
	const struct clock *clock = decoder_clock(decoder);
	struct search search = { .trigger = trigger };
	char *period, text[CLOCK_TEXT_MAX];

	decoder_scan(decoder, &scanner, &search);
	/* No branch need lead to an inlined copy, but the trace of its CPU ends there. */
	if (!search.timestamp && trigger->was_called) {
		complain("%s was called", options->trigger);
		return true;
	}
	if (!search.timestamp) {
		complain("warning: no call of %s was traced; the timeline has the newest trace",
			 options->trigger);
		return false;
	}
	period = format(",%s", clock_time_text(clock, clock_time(clock, search.timestamp), text));
	selection_set_time(&options->selection, period);
	complain("%s was called; for other reports, select --time %s in %s", options->trigger,
		 period, options->files[0]);
	if (options->timestamp_hz)
		complain("and give them --timestamp-hz %.0f", options->timestamp_hz);
	free(period);
	return true;
}

static int write_timeline(struct options *options, const struct trigger *trigger)
{
	int status = EXIT_UNREADABLE;
	struct decoder *decoder = report_open(options->files[0], options);
	bool triggered;

	if (!decoder)
		return status;
	triggered = cut_at_trigger(decoder, options, trigger);
	if (!output_open(options)) {
		timeline_write(decoder, options);
		status = output_close(options, triggered ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	if (status != EXIT_UNREADABLE)
		complain("wrote %s%s", options->output,
			 options->command ? "; the command is left to end" : "");
	report_close(&decoder, 1);
	return status;
}

static int capture_trigger(const struct options *given)
{
	char *file = format("%s.data", strcmp(given->output, "-") ? given->output : DEFAULT_OUTPUT);
	struct options options = *given;
	struct trigger trigger = {};
	const struct live *live = recorder_run(given, file, &trigger);
	int status = EXIT_UNREADABLE;

	options.files = (const char **)&file;
	options.nr_files = 1;
	options.selection = (struct selection){};
	if (live) {
		options.timestamp_hz = live->timestamp_hz;
		status = write_timeline(&options, &trigger);
	}
	trigger_free(&trigger);
	free(file);
	return status;
}

static int run_capture(struct options *options)
{
	const char *suffix;

	options->output = options->output ?: DEFAULT_OUTPUT;
	suffix = strrchr(options->output, '.');
	if (!options->format)
		options->format = suffix && !strcmp(suffix, ".json") ? "json" : "perfetto";
	return options->trigger ? capture_trigger(options) : capture_slow_calls(options);
}

static int vet(const struct options *options)
{
	if (options->trigger ? options->slower_than || options->selection.symbol :
			       !options->slower_than || !options->selection.symbol)
		return complain("capture needs --trigger SYMBOL, or %s",
				"--symbol NAME and --slower-than TIME");
	if (!is_live(options))
		return complain("capture needs either one -p PID or a command");
	if (options->trigger && (options->count > 1 || options->no_loss))
		return complain("-n and --no-loss go with --slower-than");
	return timeline_vet(options);
}

DEFINE_COMMAND(capture) = {
	.name = "capture",
	.rank = 80,
	.operands = "(-p PID | -- COMMAND...)",
	.summary = "wait for a slow call or a trigger, and write its timeline",
	.details = "With --symbol and --slower-than, write a timeline for each slow call, up to\n"
		   "-n of them, to OUT with a number. With --trigger, write the one that leads\n"
		   "up to that function's call, and keep the recording as OUT.data. --object\n"
		   "names its library. OUT is " DEFAULT_OUTPUT " by default. The formats are:\n"
		   "  perfetto  the default\n"
		   "  json      the default if OUT ends in .json\n",
	.options = "trigger symbol slower-than count object " TRACING_OPTIONS " " WRITING_OPTIONS,
	.follows_daemons = true,
	.vet = vet,
	.run = run_capture,
};
