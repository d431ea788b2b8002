// SPDX-License-Identifier: GPL-2.0-only
/* workers CALLS: two worker processes make that many requests, and three of those are slow. */
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT	__attribute__((__weak__))	/* neither inlined nor merged */
#define SLOW_MS	300

KEPT void pause_for(long ms)
{
	nanosleep(&(struct timespec){ .tv_nsec = ms * 1000000 }, NULL);
}

KEPT void read_disk(void)
{
	pause_for(SLOW_MS);
}

KEPT void ask_peer(void)
{
	pause_for(SLOW_MS);
}

KEPT void take_lock(void)
{
	pause_for(SLOW_MS);
}

KEPT void request(long number, long calls)
{
	if (number == calls / 4)
		read_disk();
	if (number == calls / 2 + 1)
		ask_peer();
	if (number == calls - 2)
		take_lock();
}

int main(int argc, char **argv)
{
	long calls = argc > 1 ? strtol(argv[1], NULL, 10) : 0;

	for (long worker = 0; worker < 2; worker++) {
		if (fork())
			continue;
		for (long number = worker; number < calls; number += 2)
			request(number, calls);
		return 0;
	}
	while (wait(NULL) > 0)
		;
	return 0;
}
