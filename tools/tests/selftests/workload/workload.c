// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program to be traced. Its arguments are steps, done in order, and "+"
 * begins the steps of another thread. The counts are in counted.S and macros.S.
 *
 *	workload on=0 loop=1000 on=2 loop=1000
 *	workload repeat=9 loop=5 wake=1 wait + repeat=9 wait loop_b=5 wake=0
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "counted.h"

#define MAX_THREADS	16
#define MAX_CPUS	4096

/* A kind of step takes a number, a path or nothing. */
struct kind {
	const char *name;
	const char *help;
	void (*number)(unsigned long n);
	void (*path)(const char *path);
	void (*plain)(void);
};

struct step {
	const struct kind *kind;
	unsigned long number;
	const char *path;
};

struct thread {
	pthread_t id;
	sem_t woken;
	const struct step *next, *end;
	const struct step *again;
	unsigned long rounds_left;
};

static struct thread threads[MAX_THREADS];
static unsigned long nr_threads;
static __thread struct thread *self;

static void move_to(unsigned long cpu)
{
	cpu_set_t set[MAX_CPUS / CPU_SETSIZE] = {};

	CPU_SET_S(cpu, sizeof(set), set);
	if (sched_setaffinity(0, sizeof(set), set))
		err(1, "cannot move to CPU %lu", cpu);
}

static void wake(unsigned long thread)
{
	if (thread >= nr_threads)
		errx(2, "there is no thread %lu", thread);
	sem_post(&threads[thread].woken);
}

static void print_spin(void)
{
	printf("%#lx %#lx\n", (unsigned long)spin, (unsigned long)spin_b - 1);
}

static void wait_for_wake(void)
{
	while (sem_wait(&self->woken))
		;
}

static void yield(void)
{
	sched_yield();
}

static void mark(void)
{
	getsid(0);
}

static void stamp(void)
{
	asm volatile("hint #127");
}

static void stop(void)
{
	raise(SIGSTOP);
}

static void trap(void)
{
	if (ptrace(PTRACE_TRACEME, 0, NULL, NULL))
		err(1, "ptrace");
	raise(SIGTRAP);
}

/* Each turn is long, so it makes little trace. */
static void dawdle(void)
{
	for (;;)
		asm volatile(".rept 200\n nop\n .endr");
}

static void sleep_ms(unsigned long ms)
{
	usleep(ms * 1000);
}

static void read_byte(const char *path)
{
	int fd = open(path, O_RDONLY);
	char byte;

	if (fd < 0 || read(fd, &byte, 1) < 0)
		err(1, "%s", path);
	close(fd);
}

static void write_tid(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0644);

	if (fd < 0 || dprintf(fd, "%d\n", gettid()) < 0)
		err(1, "%s", path);
	close(fd);
}

static void begin_rounds(unsigned long rounds)
{
	if (!rounds)
		errx(2, "repeat needs at least one round");
	self->again = self->next;
	self->rounds_left = rounds - 1;
}

static void end_round(void)
{
	if (!self->rounds_left)
		return;
	self->rounds_left--;
	self->next = self->again;
}

static const struct kind kinds[] = {
	{ "loop=", "N turns of spin()", .number = spin },
	{ "loop_b=", "N turns of spin_b()", .number = spin_b },
	{ "loop_c=", "N turns of spin_c()", .number = spin_c },
	{ "lib=", "N turns of lib_spin(), in libspin.so", .number = lib_spin },
	{ "calls=", "outer() calls middle() N times, and that leaf() twice", .number = outer },
	{ "syscalls=", "N calls of getppid()", .number = syscalls },
	{ "mark", "one call of getsid()", .plain = mark },
	{ "stamp", "a no-op at which the virtual board notes its counters", .plain = stamp },
	{ "on=", "move to CPU N", .number = move_to },
	{ "yield", "give up the CPU", .plain = yield },
	{ "sleep=", "sleep for N milliseconds", .number = sleep_ms },
	{ "stop", "stop, as for job control", .plain = stop },
	{ "trap", "stop, as for a debugger, which the parent becomes", .plain = trap },
	{ "dawdle", "run until killed, and make little trace", .plain = dawdle },
	{ "wake=", "wake thread N; the first is 0", .number = wake },
	{ "wait", "wait to be woken", .plain = wait_for_wake },
	{ "where", "print the first and the last address of spin()", .plain = print_spin },
	{ "read=", "read a byte from a file or FIFO", .path = read_byte },
	{ "tid=", "append the thread's ID to a file or FIFO", .path = write_tid },
	{ "repeat=", "do the remaining steps N times", .number = begin_rounds },
	{}
};

static void show_help(void)
{
	fputs("usage: workload STEP... [+ STEP...]...\n", stderr);
	for (const struct kind *kind = kinds; kind->name; kind++)
		fprintf(stderr, "  %-10s %s\n", kind->name, kind->help);
	exit(2);
}

static void parse_step(struct step *step, const char *arg)
{
	size_t len = strcspn(arg, "=") + 1;
	const struct kind *kind = kinds;
	char *end;

	while (kind->name && strncmp(arg, kind->name, len) != 0)
		kind++;
	if (!kind->name) {
		warnx("unknown step '%s'", arg);
		show_help();
	}
	step->kind = kind;
	step->path = arg + len;
	if (kind->path || kind->plain)
		return;

	errno = 0;
	step->number = strtoul(arg + len, &end, 10);
	if (errno || *end || arg[len] < '0' || arg[len] > '9')
		errx(2, "'%s' needs a number", arg);
}

static void *run_thread(void *thread)
{
	self = thread;
	while (self->next < self->end) {
		const struct step *step = self->next++;

		if (step->kind->number)
			step->kind->number(step->number);
		else if (step->kind->path)
			step->kind->path(step->path);
		else
			step->kind->plain();
		if (self->next == self->end)
			end_round();
	}
	return NULL;
}

int main(int argc, char **argv)
{
	struct step *steps = calloc(argc, sizeof(*steps));
	struct thread *thread = threads;

	if (!steps)
		err(1, "no memory for the steps");
	if (argc < 2)
		show_help();

	thread->next = &steps[1];
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "+") != 0) {
			parse_step(&steps[i], argv[i]);
			continue;
		}
		thread->end = &steps[i];
		if (++thread == threads + MAX_THREADS)
			errx(2, "more than %d threads", MAX_THREADS);
		thread->next = &steps[i + 1];
	}
	thread->end = &steps[argc];
	nr_threads = thread - threads + 1;

	for (unsigned long i = 0; i < nr_threads; i++)
		sem_init(&threads[i].woken, 0, 0);
	for (unsigned long i = 1; i < nr_threads; i++) {
		errno = pthread_create(&threads[i].id, NULL, run_thread, &threads[i]);
		if (errno)
			err(1, "cannot start thread %lu", i);
	}
	run_thread(threads);
	for (unsigned long i = 1; i < nr_threads; i++)
		pthread_join(threads[i].id, NULL);
	free(steps);
	return 0;
}
