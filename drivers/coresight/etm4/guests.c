// SPDX-License-Identifier: GPL-2.0-only
/*
 * exclude_guest for a CPU that has no trace filter for KVM's guests, or a kernel
 * that does not let us set it. The tracer is then turned off around each guest.
 *
 * KVM tells modules of that only through two tracepoints. It passes the first with
 * interrupts off, and is not preempted before the second.
 */
#include <linux/csperf-tracepoint.h>

#include "etm4.h"

static struct tracepoint *guest_entry, *guest_exit;
static bool following;

static void on_guest_entry(void *unused, unsigned long pc)
{
	struct etm4 *etm = this_cpu_read(etm4_of_cpu);

	if (etm && etm->config && (etm->config->features & CSPERF_EXCLUDE_GUEST) &&
	    !etm->caps.filters_guests)
		etm4_pause(etm);
}

static void on_guest_exit(void *unused, int reason, unsigned int class, unsigned long pc)
{
	struct etm4 *etm;

	guard(irqsave)();
	etm = this_cpu_read(etm4_of_cpu);
	if (etm)
		etm4_resume(etm);
}

/* If this fails, exclude_guest is refused where it would be needed. */
void etm4_guests_init(void)
{
	guest_entry = csperf_tracepoint("kvm_entry");
	guest_exit = csperf_tracepoint("kvm_exit");
	if (!guest_entry || !guest_exit ||
	    tracepoint_probe_register(guest_exit, on_guest_exit, NULL))
		return;

	following = !tracepoint_probe_register(guest_entry, on_guest_entry, NULL);
	if (!following) {
		tracepoint_probe_unregister(guest_exit, on_guest_exit, NULL);
		tracepoint_synchronize_unregister();
	}
}

void etm4_guests_exit(void)
{
	if (!following)
		return;
	tracepoint_probe_unregister(guest_entry, on_guest_entry, NULL);
	tracepoint_probe_unregister(guest_exit, on_guest_exit, NULL);
	tracepoint_synchronize_unregister();
}

bool etm4_follows_kvm(void)
{
	return following;
}
