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

int timeline_write(struct recording *rec, const struct options *options)
{
	if (is_json(options))
		timeline_json(rec, options);
	else
		timeline_perfetto(rec, options);
	return EXIT_WHOLE;
}

DEFINE_COMMAND(timeline) = {
	.name = "timeline",
	.rank = 40,
	.operands = "[FILE]",
	.summary = "calls for each thread over time, for Perfetto",
	.details = "Write each thread's calls, gaps and moves between CPUs. The formats are:\n"
		   "  json      the default; its microsecond is one tick or one instruction,\n"
		   "            unless --real-time or --timestamp-hz is given\n"
		   "  perfetto  Perfetto's own: small, and in real time if that is known\n",
	.options = SELECTING_OPTIONS " format real-time",
	.vet = timeline_vet,
	.read = timeline_write,
};
