// SPDX-License-Identifier: GPL-2.0-only
/*
 * ends MODE: end in one of many ways, while two other threads take page faults without
 * a pause. Tests look for the tags.
 */
#include <assert.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

#define APART		extern "C" __attribute__((noipa))
#define AREA_SIZE	(1 << 20)
#define NR_PAGERS	2

static int *volatile nowhere;
static volatile long sum;
static pthread_barrier_t paging;
static sigjmp_buf recovery;

APART void *page(void *)
{
	for (int turn = 0;; turn++) {
		char *area = (char *)mmap(nullptr, AREA_SIZE, PROT_WRITE,
					  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		for (int i = 0; i < AREA_SIZE; i += 4096) {
			area[i] = 1;
			if (!turn && i == 4 * 4096)
				pthread_barrier_wait(&paging);
		}
		munmap(area, AREA_SIZE);
	}
}

APART void store()
{
	*nowhere = 1;			/* STORE */
}

APART void insist(int value)
{
	assert(value == 42);		/* INSIST */
}

APART void toss()
{
	throw 1;			/* TOSS */
}

APART void look_up()
{
	std::vector<int> few(1);

	sum = few.at(sum + 1);		/* LOOK_UP */
}

/* The stack is unwound up to here before the process ends. */
APART void promise() noexcept
{
	std::vector<int> few(sum + 1);

	look_up();
}

APART void odd(long depth);

APART void even(long depth)
{
	odd(depth + 1);
	sum = sum + 1;
}

APART void odd(long depth)
{
	even(depth + 1);
	sum = sum + 1;
}

/* Long, and all in libc. */
static void write_report()
{
	static char text[4096];

	for (int i = 0; i < 20; i++)
		snprintf(text, sizeof(text), "%2000d %g", i, i / 3.0);
}

static void report_and_raise(int number)
{
	write_report();
	signal(number, SIG_DFL);
	raise(number);
}

static void report_and_exit(int)
{
	write_report();
	_exit(1);
}

static void recover(int)
{
	siglongjmp(recovery, 1);
}

APART void *end(void *argument)
{
	const char *mode = (const char *)argument;

	pthread_setname_np(pthread_self(), "culprit");
	pthread_barrier_wait(&paging);
	/* Let the others get back into the kernel. */
	usleep(300);
	if (!strcmp(mode, "raising"))
		signal(SIGSEGV, report_and_raise);
	if (!strcmp(mode, "exiting"))
		signal(SIGSEGV, report_and_exit);
	if (!strcmp(mode, "recovering"))
		signal(SIGSEGV, recover);
	if ((!strcmp(mode, "fault") || strstr(mode, "ing")) && !sigsetjmp(recovery, 1))
		store();
	if (!strcmp(mode, "abort"))
		insist(0);
	if (!strcmp(mode, "throw"))
		toss();
	if (!strcmp(mode, "noexcept"))
		promise();
	if (!strcmp(mode, "overflow"))
		even(0);
	if (!strcmp(mode, "trap"))
		__builtin_trap();
	if (!strcmp(mode, "killed")) {
		/* The shell that reads this ends the process. */
		printf("%d\n", getpid());
		fflush(stdout);
		pause();
	}
	exit(0);
}

int main(int, char **argv)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_barrier_init(&paging, nullptr, NR_PAGERS + 1);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	for (int i = 0; i < NR_PAGERS; i++)
		pthread_create(&thread, &small, page, nullptr);
	pthread_create(&thread, &small, end, argv[1]);
	pthread_join(thread, nullptr);
	return 1;
}
