// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "threads/reading.h"

#define TS_SOURCE_VIRTUAL	1	/* the counter that perf's clock is made from */

static bool shares_perfs_clock(const struct recording *rec)
{
	const struct tracer *tracer;
	size_t cursor = 0;

	while ((tracer = table_next(&rec->tracers, &cursor)))
		if (tracer->ts_source != TS_SOURCE_VIRTUAL)
			return false;
	return rec->time_conv.valid && rec->time_conv.mult && rec->time_conv.shift < 64;
}

/* @timestamp_hz is what the user gave, or 0. */
struct clock clock_of(const struct recording *rec, double timestamp_hz)
{
	if (!rec->has_timestamps)
		return (struct clock){ .unit = UNIT_INSTRUCTIONS };
	if (timestamp_hz)
		return (struct clock){ .unit = UNIT_NANOSECONDS, .hz = timestamp_hz };
	if (shares_perfs_clock(rec))
		return (struct clock){ .unit = UNIT_NANOSECONDS, .perfs = &rec->time_conv };
	return (struct clock){ .unit = UNIT_TICKS };
}

/* The conversion that <linux/perf_event.h> gives for time_zero. */
static u64 perf_time(const struct time_conv *conv, u64 count)
{
	if (conv->is_short)
		count = conv->cycles + ((count - conv->cycles) & conv->mask);
	return conv->zero + (u64)((__uint128_t)count * conv->mult >> conv->shift);
}

/* A timestamp of the trace in the clock's unit. Zero, which is none, stays so. */
u64 clock_time(const struct clock *clock, u64 timestamp)
{
	long double time;

	if (clock->perfs && timestamp)
		return perf_time(clock->perfs, timestamp);
	if (!clock->hz)
		return timestamp;
	time = (long double)timestamp * NS_PER_SECOND / clock->hz;
	return time < 0x1p64L ? (u64)time : ~0ULL;
}

const char *clock_unit_name(const struct clock *clock)
{
	static const char * const names[] = {
		[UNIT_INSTRUCTIONS] = "instructions",
		[UNIT_TICKS] = "ticks",
		[UNIT_NANOSECONDS] = "nanoseconds",
	};

	return names[clock->unit];
}

const char *clock_span_text(const struct clock *clock, double span, char text[CLOCK_TEXT_MAX])
{
	static const char * const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	if (clock->unit != UNIT_NANOSECONDS) {
		snprintf(text, CLOCK_TEXT_MAX, "%.0f %s", span, clock_unit_name(clock));
		return text;
	}
	for (; span >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		span /= 1000;
	snprintf(text, CLOCK_TEXT_MAX, "%.*f %s", unit ? 3 : 0, span, units[unit]);
	return text;
}

/* As --time takes it. */
const char *clock_time_text(const struct clock *clock, u64 time, char text[CLOCK_TEXT_MAX])
{
	if (clock->unit == UNIT_NANOSECONDS)
		snprintf(text, CLOCK_TEXT_MAX, "%llu.%09llu", time / NS_PER_SECOND,
			 time % NS_PER_SECOND);
	else
		snprintf(text, CLOCK_TEXT_MAX, "%llu", time);
	return text;
}

void clock_warn_of_ticks(const struct clock *clock)
{
	if (clock->unit == UNIT_TICKS)
		complain("warning: times are in ticks of the tracers' own clock; try %s",
			 "--timestamp-hz");
}
