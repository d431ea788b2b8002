// SPDX-License-Identifier: GPL-2.0-only
/*
 * Freezing the trace when the kernel crashes.
 *
 * The notifiers for an oops and a panic come too late: much has been printed by then,
 * the other CPUs may have been stopped, and kdump runs none of them. But both set
 * oops_in_progress before their first message, and printk() has a tracepoint.
 *
 * The freeze is quick, so as not to hold that message up. What takes longer waits
 * for the dump of the kernel's log, which kdump leaves out.
 */
#include <linux/csperf-tracepoint.h>
#include <linux/delay.h>
#include <linux/kmsg_dump.h>

#include "blackbox.h"

#define LOCK_WAIT_US	10000

static struct box *const box = &csperf_box;
static struct tracepoint *console;

/* The freeze is complete, and nobody has begun to seal. */
static atomic_t sealable;

/* Does nothing unless the black box is on. Any context. */
void box_freeze(enum csperf_box_cause cause, const char *message, size_t size)
{
	struct csperf_box_header *header = box->header;

	guard(irqsave)();
	if (atomic_cmpxchg(&box->state, CSPERF_BOX_ON, CSPERF_BOX_FROZEN) != CSPERF_BOX_ON)
		return;
	box_rings_freeze();

	/* The holder may be the code that has crashed. */
	for (int us = 0; us < LOCK_WAIT_US && raw_spin_is_locked(&box->lock); us++)
		udelay(1);
	/* Whoever takes the lock from now on sees the state, and we see what they wrote. */
	smp_mb();

	header->cause = cause;
	header->cpu = smp_processor_id();
	memcpy(header->message, message, min(size, sizeof(header->message) - 1));
	box_publish();
	atomic_set_release(&sealable, true);
}

/* Any context. */
void box_seal(void)
{
	struct csperf_box_item log = { .type = CSPERF_BOX_LOG };
	struct kmsg_dump_iter lines;
	size_t size = 0;

	if (!atomic_xchg(&sealable, false))
		return;
	box_code_seal();
	box_rings_seal();

	kmsg_dump_rewind(&lines);
	kmsg_dump_get_buffer(&lines, false, box->bounce, BOX_ITEM_MAX, &size);
	log.size = size;
	box_item_put(log, box->bounce);

	box->header->sealed = true;
	box_publish();
}

/* BUG() prints where it is before it begins an oops. */
static void on_message(void *unused, const char *text, size_t size)
{
	static const char bug[] = "kernel BUG at ";

	if (unlikely(oops_in_progress) ||
	    (size >= strlen(bug) && !memcmp(text, bug, strlen(bug))))
		box_freeze(CSPERF_BOX_CRASH, text, size);
}

static void on_dump(struct kmsg_dumper *dumper, struct kmsg_dump_detail *detail)
{
	const char *text = detail->description ?: "";

	box_freeze(detail->reason == KMSG_DUMP_EMERG ? CSPERF_BOX_RESTART : CSPERF_BOX_CRASH, text,
		   strlen(text));
	box_seal();
}

static struct kmsg_dumper dumper = { .dump = on_dump, .max_reason = KMSG_DUMP_EMERG };

/* A kernel without tracepoints freezes only at the dump. */
int box_crash_init(void)
{
	int ret = kmsg_dump_register(&dumper);

	console = csperf_tracepoint("console");
	if (ret || !IS_ENABLED(CONFIG_TRACEPOINTS) || !console)
		return ret;

	ret = tracepoint_probe_register(console, on_message, NULL);
	if (ret)
		kmsg_dump_unregister(&dumper);

	return ret;
}

void box_crash_exit(void)
{
	if (IS_ENABLED(CONFIG_TRACEPOINTS) && console)
		tracepoint_probe_unregister(console, on_message, NULL);
	tracepoint_synchronize_unregister();
	kmsg_dump_unregister(&dumper);
}
