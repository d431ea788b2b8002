// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>

#include "threads/reading.h"

#define LATEST	0x1p64L

static bool take_number(char **text, long *number)
{
	if (!isdigit((u8)**text))
		return false;
	*number = strtol(*text, text, 10);
	return *number <= INT32_MAX;
}

int number_list_add(struct number_list *list, const char *text)
{
	char *at = (char *)text;

	do {
		struct number_range range;

		if (!take_number(&at, &range.first))
			return -1;
		range.last = range.first;
		if (*at == '-') {
			at++;
			if (!take_number(&at, &range.last) || range.last < range.first)
				return -1;
		}
		list->ranges = grow(list->ranges, list->nr, sizeof(range));
		list->ranges[list->nr++] = range;
	} while (*at++ == ',');
	return at[-1] ? -1 : 0;
}

static bool number_list_has(const struct number_list *list, long number)
{
	for (size_t i = 0; i < list->nr; i++)
		if (number >= list->ranges[i].first && number <= list->ranges[i].last)
			return true;
	return !list->nr;
}

/* @text is "FROM,TO" as for perf, where either may be left out. */
int selection_set_time(struct selection *selection, const char *text)
{
	char *at = (char *)text;

	selection->by_time = true;
	selection->from = isdigit((u8)*at) ? strtold(at, &at) : 0;
	if (*at++ != ',')
		return -1;
	selection->to = isdigit((u8)*at) ? strtold(at, &at) : LATEST;
	return *at || selection->to < selection->from ? -1 : 0;
}

void selection_free(struct selection *selection)
{
	free(selection->tids.ranges);
	free(selection->pids.ranges);
	free(selection->cpus.ranges);
}

static u64 in_unit(long double time, const struct clock *clock)
{
	time = time * (clock->unit == UNIT_NANOSECONDS ? NS_PER_SECOND : 1) + 0.25L;
	return time < LATEST ? (u64)time : ~0ULL;
}

struct period selection_period(const struct selection *selection, const struct clock *clock)
{
	if (!selection->by_time)
		return (struct period){ 0, ~0ULL };
	return (struct period){ in_unit(selection->from, clock), in_unit(selection->to, clock) };
}

bool selection_has_process(const struct selection *selection, s32 pid)
{
	return number_list_has(&selection->pids, pid);
}

bool selection_has_thread(const struct selection *selection, s32 pid, s32 tid)
{
	return number_list_has(&selection->pids, pid) && number_list_has(&selection->tids, tid);
}

bool selection_has_cpu(const struct selection *selection, s32 cpu)
{
	return number_list_has(&selection->cpus, cpu);
}

bool selection_has_function(const struct selection *selection, const struct function *function)
{
	return (!selection->symbol || function_is_called(function, selection->symbol)) &&
	       (!selection->object || object_is_called(function, selection->object));
}

/* Where the selected function was inlined into @host. */
const struct inlined_range *selection_copies(const struct selection *selection,
					     const struct function *host, size_t *nr)
{
	*nr = 0;
	if (!selection->symbol || (selection->object && !object_is_called(host, selection->object)))
		return NULL;
	return inlined_in(host, selection->symbol, nr);
}
