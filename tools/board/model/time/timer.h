/* SPDX-License-Identifier: GPL-2.0-only */
/* A CPU's generic timers, on the board's clock. */
#ifndef CSMODEL_TIMER_H
#define CSMODEL_TIMER_H

#include "time/clock.h"

/* In the order of their encodings. */
enum timer_register { TIMER_TVAL, TIMER_CTL, TIMER_CVAL };

struct timer {
	uint32_t control;
	uint64_t compare;
};

/* @count is the system counter's value. */
uint64_t timer_read(const struct timer *t, enum timer_register reg, uint64_t count);
void timer_write(struct timer *t, enum timer_register reg, uint64_t value, uint64_t count);

/* From when it asks for an interrupt, or NEVER. */
uint64_t timer_due(const struct timer *t, uint64_t tick_ns);

#endif
