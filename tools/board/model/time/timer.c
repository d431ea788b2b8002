// SPDX-License-Identifier: GPL-2.0-only
#include "time/timer.h"

#define CTL_ENABLE	BIT(0)
#define CTL_MASK	BIT(1)
#define CTL_STATUS	BIT(2)

uint64_t timer_read(const struct timer *t, enum timer_register reg, uint64_t count)
{
	if (reg == TIMER_TVAL)
		return (uint32_t)(t->compare - count);
	if (reg == TIMER_CVAL)
		return t->compare;
	return t->control | ((t->control & CTL_ENABLE) && count >= t->compare ? CTL_STATUS : 0);
}

void timer_write(struct timer *t, enum timer_register reg, uint64_t value, uint64_t count)
{
	if (reg == TIMER_TVAL)
		t->compare = count + (int32_t)value;
	else if (reg == TIMER_CVAL)
		t->compare = value;
	else
		t->control = value & (CTL_ENABLE | CTL_MASK);
}

uint64_t timer_due(const struct timer *t, uint64_t tick_ns)
{
	if (t->control != CTL_ENABLE || t->compare >= NEVER / tick_ns)
		return NEVER;
	return t->compare * tick_ns;
}
