// SPDX-License-Identifier: GPL-2.0-only
/*
 * Serves requests, of which one computes for long and one sleeps. It calls trigger()
 * after the sleep, and ends by printing what those two took by its own clock.
 * Given an argument, it starts on a line of input and ends on the next.
 */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE	__attribute__((__noinline__))
#define touch()		({ __asm__ __volatile__("nop" ::: "memory"); })
#define REQUESTS	300
#define COMPUTES	70
#define SLEEPS		170

NOINLINE void rehash(void)
{
	for (int i = 0; i < 2000000; i++)
		touch();
}

NOINLINE void flush_log(void)
{
	usleep(200000);
	touch();
}

NOINLINE void parse(void)
{
	for (int i = 0; i < 50; i++)
		touch();
}

NOINLINE void request(int number)
{
	parse();
	if (number == COMPUTES)
		rehash();
	if (number == SLEEPS)
		flush_log();
	touch();
}

NOINLINE void trigger(void)
{
	touch();
}

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

int main(int argc, char **argv)
{
	long took[REQUESTS];

	if (argc > 1 && argv[1])
		getchar();
	for (int i = 0; i < REQUESTS; i++) {
		long start = now();

		request(i);
		took[i] = now() - start;
		if (i == SLEEPS)
			trigger();
	}
	printf("computed for %ld ns\nslept for %ld ns\n", took[COMPUTES], took[SLEEPS]);
	if (argc > 1)
		getchar();
	return 0;
}
