// SPDX-License-Identifier: GPL-2.0-only
/*
 * subject [LIBRARY TURNS]...: a program to be traced, for what the selftests'
 * workload does not do. It recurses, takes a signal, jumps out of calls, asks
 * the vDSO for the time, and loads libraries in each other's place.
 * Build it with -O0, so that each call is one.
 */
#include <dlfcn.h>
#include <err.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static jmp_buf way_out;

static void s_bottom(void)
{
}

static void s_recurse(int depth)
{
	if (depth)
		s_recurse(depth - 1);
	else
		s_bottom();
}

static void s_handler(int number)
{
	(void)number;
	s_bottom();
}

static void s_signal(void)
{
	signal(SIGUSR1, s_handler);
	raise(SIGUSR1);
	s_bottom();
}

static void s_leap(void)
{
	longjmp(way_out, 1);
}

static void s_longjmp(void)
{
	if (!setjmp(way_out))
		s_leap();
	s_bottom();
}

static void s_clock(void)
{
	struct timespec now;

	for (int i = 0; i < 7; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

static void borrow(const char *path, unsigned long turns)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*spin)(unsigned long turns) = library ? dlsym(library, "lib_spin") : NULL;

	if (!spin)
		errx(1, "%s", dlerror());
	spin(turns);
	printf("%p\n", (void *)spin);
	dlclose(library);
}

int main(int argc, char **argv)
{
	s_recurse(2);
	s_signal();
	s_longjmp();
	s_clock();
	for (int i = 1; i + 1 < argc; i += 2)
		borrow(argv[i], strtoul(argv[i + 1], NULL, 10));
	return 0;
}
