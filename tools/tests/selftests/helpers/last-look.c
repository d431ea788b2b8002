// SPDX-License-Identifier: GPL-2.0-only
/*
 * Is a CPU's trace in its buffer by the time that the reader looks for the last
 * time? A child runs on CPU and leaves it, in one of these ways:
 *
 *	asleep	it sleeps, and the event is disabled
 *	grouped	the same, but the event follows a dummy, and that is disabled
 *	moved	it goes on running on OTHER_CPU, and the event is disabled
 *	ended	it moves to OTHER_CPU and exits
 *
 * Prints in how many rounds trace was there, and in how many more came later.
 *
 * usage: last-look WAY CPU OTHER_CPU ROUNDS
 */
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cs_event.h"

/* Several times the longest that a driver's timer takes. */
#define LATER_US	30000

enum stage { FORKED, TRACED, LEAVING };

static const char *way;
static _Atomic enum stage *stage;

static void move_to(int cpu)
{
	cpu_set_t set = {};

	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(2, "cannot move to CPU %d", cpu);
}

static bool way_is(const char *name)
{
	return !strcmp(way, name);
}

static void run_child(int cpu, int other_cpu)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	move_to(cpu);
	while (*stage != TRACED)
		;
	if (way_is("asleep") || way_is("grouped"))
		raise(SIGSTOP);
	move_to(other_cpu);
	if (way_is("ended"))
		_exit(0);
	*stage = LEAVING;
	for (;;)
		;
}

static void trace_child(struct cs_event *event, struct cs_event *leader, pid_t child, int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};

	if (way_is("grouped"))
		must(cs_event_open(leader, &attr, child, cpu), "a dummy event");
	must(cs_attr_init(&attr), "the cs_etm PMU");
	must(cs_attr_set(&attr, "contextid", 1), "contextid");
	must(cs_event_open_in(event, &attr, child, cpu, leader->fd), "open");
	must(cs_event_map(event, 16, 1024, false), "mmap");
	must(cs_event_enable(event), "enable");
	if (way_is("grouped"))
		must(cs_event_enable(leader), "enable");
}

static uint64_t head(const struct cs_event *event)
{
	return __atomic_load_n(&event->page->aux_head, __ATOMIC_ACQUIRE);
}

static void play_round(int cpu, int other_cpu, int *present, int *late)
{
	struct cs_event event, leader = { .fd = -1 };
	uint64_t seen;
	pid_t child;

	*stage = FORKED;
	child = fork();
	if (child < 0)
		err(2, "fork");
	if (!child)
		run_child(cpu, other_cpu);
	trace_child(&event, &leader, child, cpu);
	/* The driver's timer starts out fast, and would do the job by chance. */
	usleep(LATER_US);
	*stage = TRACED;

	if (way_is("moved"))
		while (*stage != LEAVING)
			;
	else if (waitid(P_PID, child, &(siginfo_t) {}, WEXITED | WSTOPPED | WNOWAIT))
		err(2, "waitid");
	if (!way_is("ended"))
		must(cs_event_disable(way_is("grouped") ? &leader : &event), "disable");

	seen = head(&event);
	usleep(LATER_US);
	*present += seen > 0;
	*late += head(&event) != seen;

	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	cs_event_close(&event);
	cs_event_close(&leader);
}

int main(int argc, char **argv)
{
	int present = 0, late = 0;

	if (argc != 5)
		errx(2, "usage: last-look WAY CPU OTHER_CPU ROUNDS");
	way = argv[1];
	stage = mmap(NULL, sizeof(*stage), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		     -1, 0);
	if (stage == MAP_FAILED)
		err(2, "mmap");

	for (long round = strtol(argv[4], NULL, 0); round > 0; round--)
		play_round((int)strtol(argv[2], NULL, 0), (int)strtol(argv[3], NULL, 0), &present,
			   &late);
	printf("%d %d\n", present, late);
	return 0;
}
