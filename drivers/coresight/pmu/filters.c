// SPDX-License-Identifier: GPL-2.0-only
/*
 * Address filters: from perf's list to a tracer's configuration.
 */
#include <linux/overflow.h>

#include "core/config.h"
#include "options.h"

static const enum csperf_filter_kind filter_kinds[] = {
	[PERF_ADDR_FILTER_ACTION_STOP]		= CSPERF_FILTER_STOP,
	[PERF_ADDR_FILTER_ACTION_START]		= CSPERF_FILTER_START,
	[PERF_ADDR_FILTER_ACTION_FILTER]	= CSPERF_FILTER_RANGE,
};

/* Whether a list of perf's filters fits a tracer. Returns 0, -E2BIG, -EOPNOTSUPP or -EINVAL. */
int csperf_filters_check(struct list_head *filters, unsigned int comparators,
			 struct csperf_why *why)
{
	unsigned int count = 0, needed = 0;
	struct perf_addr_filter *filter;

	list_for_each_entry(filter, filters, entry) {
		bool range = filter->action == PERF_ADDR_FILTER_ACTION_FILTER;
		unsigned long last;

		if (!range && filter->size)
			return csperf_explain(why, -EOPNOTSUPP,
					      "a start or stop filter takes one address; leave out the size");
		if (range && check_add_overflow(filter->offset, filter->size - 1, &last))
			return csperf_explain(why, -EINVAL,
					      "the filter at %#lx runs past the last address",
					      filter->offset);
		count++;
		needed += range ? 2 : 1;
	}

	comparators = min(comparators, 2 * CSPERF_MAX_FILTERS);
	if (needed > comparators || count > CSPERF_MAX_FILTERS)
		return csperf_explain(why, -E2BIG,
				      "too many filters: %u need %u address comparators (two for a range), and the limit is %u with %u; use fewer",
				      count, needed, CSPERF_MAX_FILTERS, comparators);

	return 0;
}

/*
 * Puts filters that have passed that check into a configuration. @ranges says where each
 * now is in memory. One on a file that is not mapped is at address 0, where no code is.
 */
void csperf_filters_apply(struct csperf_config *config, struct list_head *filters,
			  const struct perf_addr_filter_range *ranges)
{
	bool changed = false, rearm = false, has_start = false;
	struct perf_addr_filter *filter;
	unsigned int count = 0;

	list_for_each_entry(filter, filters, entry) {
		struct csperf_filter *old = &config->filters[count];
		struct csperf_filter new = {
			.kind = filter_kinds[filter->action],
			.first = ranges[count].start,
			.last = ranges[count].start + (ranges[count].size ?: 1) - 1,
		};

		if (old->kind != new.kind || old->first != new.first || old->last != new.last) {
			changed = true;
			rearm |= old->kind != CSPERF_FILTER_RANGE ||
				 new.kind != CSPERF_FILTER_RANGE;
			*old = new;
		}
		has_start |= new.kind == CSPERF_FILTER_START;
		count++;
	}

	rearm |= count != config->nr_filters;
	config->nr_filters = count;
	/* A library being mapped must not undo a start or stop that is elsewhere. */
	if (rearm)
		config->started = !has_start;
	if (changed || rearm)
		config->serial = csperf_serial();
}
