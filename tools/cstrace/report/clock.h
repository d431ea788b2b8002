/* SPDX-License-Identifier: GPL-2.0-only */
/* What time is measured in, for one recording. */
#ifndef CSTRACE_CLOCK_H
#define CSTRACE_CLOCK_H

#include "input/recording.h"

#define NS_PER_SECOND	1000000000ULL
#define CLOCK_TEXT_MAX	48

enum clock_unit {
	UNIT_INSTRUCTIONS,	/* there are no timestamps */
	UNIT_TICKS,		/* of a counter whose rate nobody has told */
	UNIT_NANOSECONDS,
};

struct clock {
	enum clock_unit unit;
	const struct recording *perfs;	/* set if the tracers count by perf's clock */
	double hz;
};

struct clock clock_of(const struct recording *rec, double timestamp_hz);
u64 clock_time(const struct clock *clock, u64 timestamp);
const char *clock_span_text(const struct clock *clock, double span, char text[CLOCK_TEXT_MAX]);
const char *clock_time_text(const struct clock *clock, u64 time, char text[CLOCK_TEXT_MAX]);
void clock_warn_of_ticks(const struct clock *clock);

#endif
