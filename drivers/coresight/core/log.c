// SPDX-License-Identifier: GPL-2.0-only
/*
 * Rate-limited messages to the user, from any context.
 *
 * Much of this module runs inside the scheduler, where printk() can deadlock
 * by waking a task. Such messages wait in a queue for an irq_work.
 *
 * Any user can cause one, so all but root share a ration too small to fill the log.
 */
#include <linux/cred.h>
#include <linux/csperf-compat.h>
#include <linux/irq_work.h>
#include <linux/jhash.h>
#include <linux/kfifo.h>
#include <linux/printk.h>
#include <linux/ratelimit.h>
#include <linux/sched.h>
#include <linux/spinlock.h>

#include "log.h"

#define LOG_PERIOD	(5 * HZ)

struct log_line {
	struct csperf_why why;
	bool by_root;
};

static struct ratelimit_state limits[] = {
	[false] = RATELIMIT_STATE_INIT_FLAGS(limits[false], 600 * HZ, 20, RATELIMIT_MSG_ON_RELEASE),
	[true] = RATELIMIT_STATE_INIT(limits[true], LOG_PERIOD, 50),
};

static DEFINE_KFIFO(log_queue, struct log_line, 16);
static DEFINE_RAW_SPINLOCK(log_lock);	/* covers log_queue */

static bool is_root(void)
{
	return uid_eq(current_euid(), GLOBAL_ROOT_UID);
}

static void log_print(const struct csperf_why *why, bool by_root)
{
	if (__ratelimit(&limits[by_root]))
		pr_warn("cs_etm: %s\n", why->text);
}

static void log_flush(struct irq_work *work)
{
	struct log_line line;
	unsigned long flags;
	bool more;

	do {
		raw_spin_lock_irqsave(&log_lock, flags);
		more = kfifo_get(&log_queue, &line);
		raw_spin_unlock_irqrestore(&log_lock, flags);
		if (more)
			log_print(&line.why, line.by_root);
	} while (more);
}

static DEFINE_IRQ_WORK(log_work, log_flush);

/* Fills in @why and returns @err. */
int csperf_explain(struct csperf_why *why, int err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(why->text, sizeof(why->text), fmt, args);
	va_end(args);

	return err;
}

CSPERF_EXPORT(csperf_explain);

void csperf_log(const char *fmt, ...)
{
	struct log_line line = { .by_root = is_root() };
	unsigned long flags;
	va_list args;

	va_start(args, fmt);
	vsnprintf(line.why.text, sizeof(line.why.text), fmt, args);
	va_end(args);

	/* An NMI may have interrupted the holder. */
	if (in_nmi() && raw_spin_is_locked(&log_lock))
		return;

	raw_spin_lock_irqsave(&log_lock, flags);
	kfifo_put(&log_queue, line);
	raw_spin_unlock_irqrestore(&log_lock, flags);

	irq_work_queue(&log_work);
}

CSPERF_EXPORT(csperf_log);

/*
 * Logs why a system call is about to fail. perf tries a failed call again with
 * fewer features, so one process gets the same line only once in a row.
 */
void csperf_log_refusal(const struct csperf_why *why)
{
	static unsigned long quiet_until;
	static u32 last;
	u32 key = jhash(why->text, strlen(why->text), task_tgid_nr(current));

	if (xchg(&last, key) == key && time_before(jiffies, READ_ONCE(quiet_until)))
		return;
	WRITE_ONCE(quiet_until, jiffies + LOG_PERIOD);
	log_print(why, is_root());
}

void csperf_log_exit(void)
{
	irq_work_sync(&log_work);
}
