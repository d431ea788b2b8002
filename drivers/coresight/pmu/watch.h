/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_WATCH_H
#define _CSPERF_WATCH_H

#include <linux/atomic.h>
#include <linux/types.h>

struct perf_event;

/**
 * struct csperf_watch - looks out for an event being disabled
 * @link: in the table of watches
 * @event: the event, while it is watched
 * @disabled: it has been, since csperf_watch_test() last said so
 *
 * It starts all zero, and must outlast its removal by an RCU grace period.
 */
struct csperf_watch {
	struct hlist_node link;
	struct perf_event *event;
	bool disabled;
};

static inline bool csperf_watch_test(struct csperf_watch *watch)
{
	return READ_ONCE(watch->disabled) && xchg(&watch->disabled, false);
}

void csperf_watch_add(struct csperf_watch *watch, struct perf_event *event);
void csperf_watch_remove(struct csperf_watch *watch);
void csperf_watch_look(void);

#endif /* _CSPERF_WATCH_H */
