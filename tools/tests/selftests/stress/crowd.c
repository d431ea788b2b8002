// SPDX-License-Identifier: GPL-2.0-only
/* Many short recordings at once, by processes that are killed at random moments. */
#include <sched.h>
#include <signal.h>

#include "recording.h"
#include "stress.h"

#define WORKERS		5
/* On average, one worker is killed for each so many recordings. */
#define KILL_EVERY	40

static struct tally {
	_Atomic unsigned int started, finished, exact;
} *tally;

static enum mode random_mode(void)
{
	/* These take many times as long as the rest. */
	if (one_in(40))
		return PICK(MODE_KERNEL, MODE_INHERIT, MODE_FAMILY);
	return PICK(MODE_THREAD, MODE_THREAD, MODE_SNAPSHOT, MODE_SCATTERED, MODE_CONTEXT,
		    MODE_TASK, MODE_SHARING, MODE_SHARING);
}

static void record_once(void)
{
	struct recording recording = {
		.mode = random_mode(),
		.cpu = (int)random_below(cpu_count()),
		.aux_pages = PICK(4, 8, 16),
	};
	unsigned int loops = 1 + random_below(3);

	move_to(recording.cpu);
	must(recording_start(&recording), "a recording in a crowd");
	tally->started++;
	for (unsigned int loop = 0; loop < loops; loop++) {
		if (loop && !mode_has_cpu(recording.mode) && one_in(2))
			move_to((int)random_below(cpu_count()));
		else if (loop)
			sched_yield();
		recording_loop(&recording, loop);
	}
	recording_finish(&recording);
	recording_check(&recording, false);
	tally->exact += recording_is_exact(&recording);
	tally->finished++;
}

static pid_t start_worker(unsigned int total)
{
	pid_t pid = spawn();

	if (pid)
		return pid;
	while (tally->finished < total)
		record_once();
	_exit(0);
}

void command_crowd(char **args)
{
	unsigned int total = number(args[0]), kills = 0;
	pid_t workers[WORKERS];

	tally = shared_memory(sizeof(*tally));
	/* The workers inherit the decoders that this makes. */
	check_exact_tour();
	for (int i = 0; i < WORKERS; i++)
		workers[i] = start_worker(total);

	while (tally->finished < total) {
		unsigned int due = tally->finished + random_below(2 * KILL_EVERY);
		pid_t *victim = &workers[random_below(WORKERS)];

		/* The limit is for when every worker has failed. */
		for (int naps = 0; naps < 200 && tally->finished < due && due < total; naps++)
			usleep(random_below(100000));
		kill(*victim, SIGKILL);
		reap(*victim, SIGKILL);
		*victim = start_worker(total);
		kills++;
	}
	for (int i = 0; i < WORKERS; i++)
		reap(workers[i], 0);

	check_pools_empty();
	printf("%u recordings checked, %u of them without loss; %u kills ended %u more\n",
	       tally->finished, tally->exact, kills, tally->started - tally->finished);
	if (tally->exact < tally->finished / 2)
		errx(1, "too few are exact");
}

/* Runs loops on one CPU until it is killed, and says when it has begun. */
void command_neighbour(char **args)
{
	bool traced = !strcmp(args[1], "traced");

	move_to((int)number(args[0]));
	/* The first owner is by process ID, and could be that of the program under test. */
	loops_claim();
	for (bool first = true;; first = false) {
		struct recording recording = { .mode = MODE_KERNEL, .aux_pages = 64 };

		if (traced)
			must(recording_start(&recording), "a neighbour's recording");
		else
			recording.found.owner = loops_claim();
		if (first && write(STDOUT_FILENO, "\n", 1) < 0)
			err(1, "write");
		for (int i = 0; i < 20; i++) {
			recording_loop(&recording, 0);
			usleep(traced ? 1000 : 10000);
		}
		if (traced)
			cs_event_close(&recording.event);
	}
}
