// SPDX-License-Identifier: GPL-2.0-only
/* Calls whose stacks and durations are known. */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define APART	extern "C" __attribute__((noipa))
#define DEEP	1500

static volatile long sum;
static ucontext_t scheduler, fibers[3];
static char stacks[3][1 << 16];
static jmp_buf back;

APART void leaf()
{
	sum = sum + 1;
}

APART void spin(int turns)
{
	for (int i = 0; i < turns; i++)
		sum = sum + i;			/* SPIN */
}

APART void yield(int fiber)
{
	swapcontext(&fibers[fiber], &scheduler);
	sum = sum + 1;
}

APART void request(int number)
{
	yield(0);
	spin(number == 3 ? 100000 : 100);
	sum = sum + 1;
}

APART void serve()
{
	for (int i = 0;; i++)
		request(i);
}

/* Two fibers run this, and so wait at the same place with the same stack. */
APART void chore(int fiber)
{
	yield(fiber);
	sum = sum + 1;
}

APART void tidy(int fiber)
{
	for (;;)
		chore(fiber);
}

APART void run_fibers()
{
	for (int i = 0; i < 3; i++) {
		getcontext(&fibers[i]);
		fibers[i].uc_stack = { stacks[i], 0, sizeof(stacks[i]) };
		makecontext(&fibers[i], i ? (void (*)())tidy : serve, 1, i);
	}
	for (int i = 0; i < 33; i++)
		swapcontext(&scheduler, &fibers[i % 3]);
}

APART void descend(int depth, bool throws)
{
	if (!depth && throws)
		throw 1;
	if (!depth)
		longjmp(back, 1);
	descend(depth - 1, throws);
	sum = sum + 1;
}

APART void catcher()
{
	try {
		descend(DEEP, true);
	} catch (int) {
		leaf();
	}
	sum = sum + 1;
}

/* The jump goes to the third of five calls. */
APART void jumper(int level)
{
	if (level == 3 && setjmp(back))
		leaf();
	else if (level < 5)
		jumper(level + 1);
	else
		descend(DEEP, false);
	sum = sum + 1;
}

APART void probe()
{
	for (int i = 0; i < 5; i++) {
		asm volatile("mrs x9, midr_el1" ::: "x9");
		leaf();
	}
	sum = sum + 1;
}

static inline __attribute__((always_inline)) void folded_in(int turns)
{
	for (int i = 0; i < turns; i++)
		sum = sum + i;
	leaf();
}

APART void host(int turns)
{
	folded_in(turns);
	spin(50);
	folded_in(2 * turns);
	sum = sum + 1;
}

APART void café_日()
{
	usleep(20000);
	sum = sum + 1;
}

APART void busy()
{
	spin(400000);
	sum = sum + 1;
}

static void *work(void *)
{
	for (int i = 0; i < 5; i++)
		busy();
	return nullptr;
}

static long now()
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

APART void sleeper()
{
	usleep(60000);
	sum = sum + 1;
}

APART void spinner()
{
	for (int i = 0; i < 2000000; i++)
		sum = sum + i;
}

int main(int argc, char **argv)
{
	pthread_t threads[4];

	if (argc > 1 && !strcmp(argv[1], "crowd")) {
		for (pthread_t &each : threads)
			pthread_create(&each, nullptr, work, nullptr);
		for (pthread_t each : threads)
			pthread_join(each, nullptr);
	} else if (argc > 1) {
		long start = now(), middle = (sleeper(), now()), end = (spinner(), now());

		printf("%ld %ld\n", middle - start, end - middle);
		for (int i = 0; i < 20000; i++) {
			spin(5);
			leaf();
		}
	} else {
		run_fibers();
		catcher();
		jumper(1);
		probe();
		for (int i = 1; i <= 10; i++)
			host(10 * i);
		café_日();
	}
	return 0;
}
