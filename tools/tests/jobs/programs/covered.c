// SPDX-License-Identifier: GPL-2.0-only
/* With covered-lib.c, a program of two files and three threads, of which some lines never run. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "covered.h"

static void *count_primes(void *result)
{
	for (int n = 2; n < 50; n++) {
		if (!is_prime(n))
			continue;
		++*(int *)result;
	}
	return NULL;
}

static void *name_digits(void *result)
{
	int n = 0;

	while (1) {
		if (n == 2)
			break;
		*(int *)result += twice(weigh(n++));
	}
	return NULL;
}

static void complain(const char *what)
{
	fprintf(stderr, "cannot %s\n", what);
}

static int finish(void)
{
	exit(0);
}

int main(void)
{
	int primes = 0, weight = 0;
	pthread_t a, b;

	if (pthread_create(&a, NULL, count_primes, &primes) ||
	    pthread_create(&b, NULL, name_digits, &weight)) {
		complain("start a thread");
		return 1;
	}
	pthread_join(a, NULL);
	pthread_join(b, NULL);
	clamp(&primes, 100);
	printf("%d %d\n", twice(primes), weight);
	/* A line that runs, but not as far as its branch. */
	if (finish())
		complain("exit");
	return 1;
}
