// SPDX-License-Identifier: GPL-2.0-only
/*
 * A tracer counts on while code runs that it does not trace. So across a break,
 * instructions get the cycles that they usually take.
 */
#include "decoder.h"

/* To be called with each event, and the @count of instructions before it. */
void cycle_rate_note(struct cycle_rate *rate, const struct event *event, u64 count)
{
	rate->count += count;
	if (event->type == EVENT_RESUME || event->type == EVENT_GAP || event->type == EVENT_END)
		rate->steady = false;
}

/* The cycles of an instruction that no count covers. */
double cycle_rate_usual(const struct cycle_rate *rate)
{
	return rate->steady_count ? (double)rate->steady_cycles / (double)rate->steady_count : 1;
}

/* A count has come. Returns the cycles of each instruction since the one before. */
double cycle_rate_close(struct cycle_rate *rate, u64 cycles)
{
	double each = (double)cycles / (double)max_u64(rate->count, 1);

	if (rate->steady) {
		rate->steady_cycles += cycles;
		rate->steady_count += rate->count;
	} else {
		each = cycle_rate_usual(rate);
	}
	rate->count = 0;
	rate->steady = true;
	return each;
}
