// SPDX-License-Identifier: GPL-2.0-only
/*
 * A tracer stops at the trigger, but tells nobody. So a hardware breakpoint counts
 * the trigger's calls as well. Unlike a uprobe, it leaves the code as it is.
 */
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "machine/trigger.h"

#define MAX_ENTRIES	6	/* the breakpoints of Arm's own cores */
#define RING_PAGES	16

/* Prints the cause of a failure. */
int trigger_find(struct trigger *trigger, const struct ids *processes,
		 const struct options *options)
{
	struct whereabouts *where = &trigger->where;

	if (whereabouts_find(where, processes, options->trigger, options))
		return -1;
	if (where->nr > MAX_ENTRIES)
		return complain("%s has %zu copies, and only %d can be watched; name a caller",
				options->trigger, where->nr, MAX_ENTRIES);
	if (!where->path && !*where->entries)
		return complain("the kernel hides its addresses; set kernel.kptr_restrict to 1");
	for (size_t i = 0; i < where->nr; i++) {
		char *longer = format("%s%sstop %#llx%s%s", trigger->filter ?: "", i ? "," : "",
				      where->entries[i], where->path ? " @ " : "",
				      where->path ?: "");

		free(trigger->filter);
		trigger->filter = longer;
	}
	return 0;
}

bool trigger_is_at(const struct trigger *trigger, const struct spot *spot)
{
	const struct whereabouts *where = &trigger->where;
	u64 entry = where->path ? spot->offset : spot->address;
	size_t nr = count_up_to(where->entries, where->nr, entry);

	return nr && where->entries[nr - 1] == entry &&
	       (!where->path || (spot->image && !strcmp(spot->image->path, where->path)));
}

/* 0 while the trigger's file is not mapped. */
static u64 address_in(const struct trigger *trigger, pid_t pid, u64 offset)
{
	FILE *maps = proc_open_maps(pid);
	struct code_map map = {};
	u64 address = 0;

	if (!maps)
		return 0;
	while (!address && proc_next_map(maps, &map))
		if (!strcmp(map.path, trigger->where.path) &&
		    offset - map.offset < map.end - map.start)
			address = map.start + offset - map.offset;
	fclose(maps);
	return address;
}

static struct perf_event_attr breakpoint_at(u64 address)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_BREAKPOINT,
		.size = sizeof(struct perf_event_attr),
		.bp_type = HW_BREAKPOINT_X,
		.bp_addr = address,
		.bp_len = HW_BREAKPOINT_LEN_4,
		.inherit = !is_kernel_address(address),
		.exclude_kernel = !is_kernel_address(address),
		.exclude_hv = 1,
	};
}

static void give_up(struct trigger *trigger, int err)
{
	if (!trigger->unwatchable)
		complain("warning: no breakpoint (%s): the capture ends with the process, or by ^C",
			 strerror(err));
	trigger->unwatchable = true;
}

static void watch_process(struct trigger *trigger, pid_t pid, u64 offset)
{
	struct perf_event_attr attr = breakpoint_at(address_in(trigger, pid, offset));
	struct ids threads = {};

	if (attr.bp_addr)
		proc_add_threads(&threads, pid);
	for (size_t i = 0; i < threads.nr; i++) {
		int fd = (int)syscall(SYS_perf_event_open, &attr, threads.list[i], -1, -1,
				      PERF_FLAG_FD_CLOEXEC);

		if (fd >= 0)
			*APPEND(trigger->breakpoints, trigger->nr_breakpoints) = fd;
		else if (errno != ESRCH)
			give_up(trigger, errno);
	}
	free(threads.list);
}

/* Linux has no breakpoint in the kernel for one task, so each hit has to say whose it is. */
static void watch_kernel(struct trigger *trigger, u64 address)
{
	struct perf_event_attr attr = breakpoint_at(address);

	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_TID;
	for (int cpu = 0; cpu < get_nprocs_conf(); cpu++) {
		struct event_ring ring;
		int err = ring_open(&ring, &attr, -1, cpu, RING_PAGES, 0);

		if (!err)
			*APPEND(trigger->rings, trigger->nr_rings) = ring;
		else if (err != ENODEV)
			give_up(trigger, err);
	}
}

bool trigger_is_watched(const struct trigger *trigger)
{
	return trigger->nr_breakpoints || trigger->nr_rings || trigger->unwatchable;
}

/* In those of @processes that have its file mapped, and in all that they fork. */
void trigger_watch(struct trigger *trigger, const struct ids *processes)
{
	const struct whereabouts *where = &trigger->where;

	for (size_t i = 0; i < where->nr; i++) {
		if (!where->path)
			watch_kernel(trigger, where->entries[i]);
		for (size_t j = 0; where->path && j < processes->nr; j++)
			watch_process(trigger, processes->list[j], where->entries[i]);
	}
}

/* For a trigger in the kernel: note whether one of @processes has called it. */
void trigger_take_hits(struct trigger *trigger, const struct ids *processes)
{
	struct buf record = {};

	for (size_t i = 0; i < trigger->nr_rings; i++) {
		while (ring_next(&trigger->rings[i], &record)) {
			const u8 *pid = record.data + sizeof(struct perf_event_header);

			if (load32(record.data) == PERF_RECORD_SAMPLE)
				trigger->was_called |= ids_have(processes, (pid_t)load32(pid));
		}
	}
	free(record.data);
}

bool trigger_was_called(struct trigger *trigger)
{
	u64 count = 0;

	for (size_t i = 0; i < trigger->nr_breakpoints; i++)
		if (read(trigger->breakpoints[i], &count, sizeof(count)) > 0 && count)
			trigger->was_called = true;
	return trigger->was_called;
}

void trigger_unwatch(struct trigger *trigger)
{
	while (trigger->nr_breakpoints)
		close(trigger->breakpoints[--trigger->nr_breakpoints]);
	while (trigger->nr_rings)
		ring_close(&trigger->rings[--trigger->nr_rings]);
}

void trigger_free(struct trigger *trigger)
{
	trigger_unwatch(trigger);
	free(trigger->breakpoints);
	free(trigger->rings);
	free(trigger->filter);
	free(trigger->where.entries);
	free(trigger->where.path);
}
