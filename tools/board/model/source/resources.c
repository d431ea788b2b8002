// SPDX-License-Identifier: GPL-2.0-only
/* Counts cycle by cycle in effect, but leaps over those in which no counter is at an end. */
#include "source/resources.h"

#define FOR_EVER	UINT32_MAX

static bool selects(const struct resources *r, unsigned int at_zero, unsigned int n)
{
	if (n <= EVENT_TRUE)
		return n;
	return !!(at_zero & r->selectors[n].counters) != r->selectors[n].invert;
}

static bool fires(const struct resources *r, unsigned int at_zero, unsigned int event)
{
	unsigned int first = 2 * (event & ~EVENT_PAIR);

	if (!(event & EVENT_PAIR))
		return selects(r, at_zero, event);
	return (selects(r, at_zero, first) && selects(r, at_zero, first + 1)) !=
	       r->selectors[first].invert_pair;
}

/* A counter that reloads itself is at zero only in the cycle in which it does so. */
static unsigned int counters_at_zero(const struct resources *r)
{
	unsigned int at_zero = 0;

	for (unsigned int n = 0; n < r->counter_count; n++) {
		const struct counter *c = &r->counters[n];

		if (!c->value && (!c->self_reload || fires(r, at_zero, c->count_event)))
			at_zero |= BIT(n);
	}
	return at_zero;
}

static bool reloads(const struct resources *r, unsigned int at_zero, unsigned int n)
{
	return fires(r, at_zero, r->counters[n].reload_event) ||
	       (r->counters[n].self_reload && (at_zero & BIT(n)));
}

static uint64_t steady_cycles(const struct resources *r, unsigned int at_zero)
{
	uint64_t cycles = FOR_EVER;

	for (unsigned int n = 0; n < r->counter_count; n++) {
		const struct counter *c = &r->counters[n];

		if (reloads(r, at_zero, n))
			return 1;
		if (c->value && c->value < cycles && fires(r, at_zero, c->count_event))
			cycles = c->value;
	}
	return cycles;
}

uint64_t resources_advance(struct resources *r, uint64_t cycles)
{
	for (;;) {
		unsigned int at_zero = counters_at_zero(r);
		uint64_t steady = steady_cycles(r, at_zero);

		r->viewing = fires(r, at_zero, r->view_event);
		if (!cycles)
			return steady;
		if (steady > cycles)
			steady = cycles;
		cycles -= steady;
		r->timestamp_requested |= fires(r, at_zero, r->timestamp_event);

		for (unsigned int n = 0; n < r->counter_count; n++) {
			struct counter *c = &r->counters[n];

			if (reloads(r, at_zero, n))
				c->value = c->reload;
			else if (c->value && fires(r, at_zero, c->count_event))
				c->value -= steady;
		}
	}
}
