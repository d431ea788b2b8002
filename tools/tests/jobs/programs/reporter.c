// SPDX-License-Identifier: GPL-2.0-only
/*
 * A thread faults. Its handler runs for longer than a snapshot reaches, and then raises
 * the signal or, given an argument, aborts.
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static int aborts;

__attribute__((__weak__)) void write_line(void)
{
	__asm__ volatile("");
}

static void report(int number)
{
	for (int i = 0; i < 100000; i++)
		write_line();
	if (aborts)
		abort();
	kill(getpid(), number);
}

__attribute__((__weak__)) void *culprit(void *nowhere)
{
	*(volatile char *)nowhere = 0;
	return NULL;
}

int main(int argc, char **argv)
{
	struct sigaction action = { .sa_handler = report, .sa_flags = SA_NODEFER | SA_RESETHAND };
	pthread_t thread;

	aborts = argc > 1;
	sigaction(SIGSEGV, &action, NULL);
	pthread_create(&thread, NULL, culprit, (void *)0x10);
	return pthread_join(thread, NULL);
}
