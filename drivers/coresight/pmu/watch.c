// SPDX-License-Identifier: GPL-2.0-only
/*
 * Noticing that a snapshot is being taken.
 *
 * To make the next snapshot a full one, a ring must know where the last ended.
 * All that perf does for a snapshot is to disable the event for a moment, and
 * if the task is asleep none of the event's callbacks runs. pmu_enable() does,
 * just after the change of state, so that is when we look.
 */
#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/perf_event.h>
#include <linux/sched.h>

#include "watch.h"

/* By the process that mapped the buffer. Read under RCU. */
static DEFINE_READ_MOSTLY_HASHTABLE(watches, 6);
static DEFINE_MUTEX(watches_lock);

/* The event may be watched already, if its buffer is mapped a second time. */
void csperf_watch_add(struct csperf_watch *watch, struct perf_event *event)
{
	guard(mutex)(&watches_lock);

	if (hash_hashed(&watch->link))
		return;
	watch->event = event;
	hash_add_rcu(watches, &watch->link, current->tgid);
}

/* perf frees an event only after a grace period, so a look in progress is safe. */
void csperf_watch_remove(struct csperf_watch *watch)
{
	guard(mutex)(&watches_lock);
	hash_del_rcu(&watch->link);
}

static void watch_check(struct csperf_watch *watch)
{
	if (READ_ONCE(watch->event->state) == PERF_EVENT_STATE_OFF)
		WRITE_ONCE(watch->disabled, true);
}

/*
 * A disable runs in the reader itself, or in an interrupt that it has sent.
 * A context switch may come here too, and all but always finds an empty bucket.
 * Interrupts are off, which holds off the end of a grace period.
 */
void csperf_watch_look(void)
{
	struct csperf_watch *watch;
	unsigned int bucket;

	if (in_hardirq()) {
		rcu_read_lock();
		hash_for_each_rcu(watches, bucket, watch, link)
			watch_check(watch);
		rcu_read_unlock();
	} else {
		hash_for_each_possible_rcu(watches, watch, link, current->tgid,
					   rcu_read_lock_any_held())
			watch_check(watch);
	}
}
