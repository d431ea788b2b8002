// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sleep in the system calls that fail if they are woken for no reason, and in
 * one that does not. No signal is sent, so each must time out. Prints those
 * that failed otherwise or ended early, and how often; or else "undisturbed".
 *
 * usage: sleeps TIMES
 */
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/sem.h>
#include <time.h>

#define NAP_MS	2

static const struct timespec nap = { .tv_nsec = NAP_MS * 1000000 };
static int epoll, semaphore;

/* Each returns 0 if it timed out. */
static int for_signal(void)
{
	sigset_t none;

	sigemptyset(&none);
	return sigtimedwait(&none, NULL, &nap) >= 0 || errno != EAGAIN;
}

static int for_event(void)
{
	return epoll_wait(epoll, &(struct epoll_event) {}, 1, NAP_MS);
}

static int for_semaphore(void)
{
	return !semtimedop(semaphore, &(struct sembuf) { .sem_op = -1 }, 1, &nap) ||
	       errno != EAGAIN;
}

static int for_nothing(void)
{
	return nanosleep(&nap, NULL);
}

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int count_failures(const char *name, int (*sleep)(void), long times)
{
	int failures = 0;

	while (times--) {
		long start = now();

		failures += sleep() || now() - start < nap.tv_nsec;
	}
	if (failures)
		printf("%s: %d\n", name, failures);
	return failures;
}

int main(int argc, char **argv)
{
	int failures = 0;
	long times;

	if (argc != 2)
		errx(2, "usage: sleeps TIMES");
	times = strtol(argv[1], NULL, 0);
	epoll = epoll_create1(0);
	semaphore = semget(IPC_PRIVATE, 1, 0600);
	if (epoll < 0 || semaphore < 0)
		err(2, "nothing to wait for");

	failures += count_failures("sigtimedwait", for_signal, times);
	failures += count_failures("epoll_wait", for_event, times);
	failures += count_failures("semtimedop", for_semaphore, times);
	failures += count_failures("nanosleep", for_nothing, times);
	if (!failures)
		puts("undisturbed");
	return semctl(semaphore, 0, IPC_RMID);
}
