// SPDX-License-Identifier: GPL-2.0-only
/* cstrace timeline: calls for each thread, for Perfetto. */
#include "report/timeline.h"

static bool is_json(const struct options *options)
{
	return !options->format || !strcmp(options->format, "json");
}

int timeline_vet(const struct options *options)
{
	if (is_json(options) || !strcmp(options->format, "perfetto"))
		return 0;
	return complain("a timeline's format is json or perfetto, not \"%s\"", options->format);
}

/* It is the caller's to free. */
char *timeline_track_name(const struct track *track)
{
	return track->fiber ? format("fiber %u", track->fiber) : format("%s", track->name);
}

bool timeline_play(struct decoder *decoder, const struct options *options,
		   const struct player *player, void *shared)
{
	if (!options->excerpt)
		return decoder_play(decoder, player, shared);
	excerpt_play(options->excerpt, player, shared);
	return true;
}

int timeline_write(struct decoder *decoder, const struct options *options)
{
	clock_warn_of_ticks(decoder_clock(decoder));
	if (is_json(options) ? timeline_json(decoder, options) :
			       timeline_perfetto(decoder, options))
		return EXIT_WHOLE;
	return report_nothing(decoder, options);
}

DEFINE_COMMAND(timeline) = {
	.name = "timeline",
	.rank = 40,
	.operands = "[FILE]",
	.summary = "calls for each thread over time, for Perfetto",
	.details = "Write each thread's and each fiber's calls, gaps and moves between CPUs, in\n"
		   "real time if that is known. The formats are:\n"
		   "  json      the default\n"
		   "  perfetto  Perfetto's own, at a quarter of the size\n",
	.options = SELECTING_OPTIONS " format real-time",
	.vet = timeline_vet,
	.read = timeline_write,
};
