/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of a recording that a report is about. All zeros selects everything. */
#ifndef CSTRACE_SELECT_H
#define CSTRACE_SELECT_H

#include "program/functions.h"
#include "report/clock.h"

/* As in "1,4-7". Empty stands for every number. */
struct number_list {
	struct number_range {
		long first, last;
	} *ranges;
	size_t nr;
};

struct selection {
	struct number_list tids, pids, cpus;
	bool by_time;
	/* Inclusive; in seconds if the clock is real, else in ticks. */
	long double from;
	long double to;
	const char *symbol, *object;
};

/* The selected times in a clock's unit, both included. */
struct period {
	u64 from, to;
};

int number_list_add(struct number_list *list, const char *text);
int selection_set_time(struct selection *selection, const char *text);
void selection_free(struct selection *selection);

struct period selection_period(const struct selection *selection, const struct clock *clock);
bool selection_has_thread(const struct selection *selection, s32 pid, s32 tid);
bool selection_has_cpu(const struct selection *selection, s32 cpu);
bool selection_has_function(const struct selection *selection, const struct function *function);

static inline bool selects_trace(const struct selection *selection)
{
	return selection->tids.nr || selection->pids.nr || selection->cpus.nr || selection->by_time;
}

static inline bool selects_code(const struct selection *selection)
{
	return selection->symbol || selection->object;
}

static inline bool selection_has_code(const struct selection *selection, const struct image *image,
				      const struct symbol *symbol)
{
	return !selects_code(selection) ||
	       selection_has_function(selection, function_of(image, symbol));
}

#endif
