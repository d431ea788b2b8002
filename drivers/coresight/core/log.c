// SPDX-License-Identifier: GPL-2.0-only
/*
 * Rate-limited messages to the user, from any context.
 *
 * Much of this module runs inside the scheduler, where printk() can deadlock
 * by waking a task. Such messages wait in a queue for an irq_work.
 */
#include <linux/irq_work.h>
#include <linux/jhash.h>
#include <linux/kfifo.h>
#include <linux/printk.h>
#include <linux/ratelimit.h>
#include <linux/sched.h>
#include <linux/spinlock.h>

#include "log.h"

#define LOG_PERIOD	(5 * HZ)
#define LOG_BURST	50

static DEFINE_RATELIMIT_STATE(log_limit, LOG_PERIOD, LOG_BURST);
static DEFINE_KFIFO(log_queue, struct csperf_why, 16);
static DEFINE_RAW_SPINLOCK(log_lock);	/* covers log_queue */

static void log_print(const struct csperf_why *line)
{
	if (__ratelimit(&log_limit))
		pr_warn("cs_etm: %s\n", line->text);
}

static void log_flush(struct irq_work *work)
{
	struct csperf_why line;
	unsigned long flags;
	bool more;

	do {
		raw_spin_lock_irqsave(&log_lock, flags);
		more = kfifo_get(&log_queue, &line);
		raw_spin_unlock_irqrestore(&log_lock, flags);
		if (more)
			log_print(&line);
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

void csperf_log(const char *fmt, ...)
{
	struct csperf_why line;
	unsigned long flags;
	va_list args;

	va_start(args, fmt);
	vsnprintf(line.text, sizeof(line.text), fmt, args);
	va_end(args);

	/* An NMI may have interrupted the holder. */
	if (in_nmi() && raw_spin_is_locked(&log_lock))
		return;

	raw_spin_lock_irqsave(&log_lock, flags);
	kfifo_put(&log_queue, line);
	raw_spin_unlock_irqrestore(&log_lock, flags);

	irq_work_queue(&log_work);
}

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
	log_print(why);
}

void csperf_log_exit(void)
{
	irq_work_sync(&log_work);
}
