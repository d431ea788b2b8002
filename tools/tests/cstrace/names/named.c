// SPDX-License-Identifier: GPL-2.0-only
/* Functions that an optimising compiler and the linker rename, copy and inline. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "library.h"

#define APART	__attribute__((__noinline__))

static int sink;

static inline __attribute__((__always_inline__)) void touch(int n)
{
	__atomic_fetch_add(&sink, n, __ATOMIC_RELAXED);
}

static inline void inlined(int n)
{
	for (int i = 0; i < n; i++)
		touch(i);
}

static inline void inlined_unused(int n)
{
	touch(n * n);
}

static APART void cloned(int n, int step)
{
	for (int i = 0; i < n; i++)
		touch(step);
}

APART void original(void)
{
	touch(1);
}

void other_name(void) __attribute__((__alias__("original")));

static void slow_way(void)
{
	touch(2);
}

static void fast_way(void)
{
	touch(3);
}

static void (*choose(unsigned long hwcaps))(void)
{
	return hwcaps ? fast_way : slow_way;
}

void indirect(void) __attribute__((__ifunc__("choose")));

APART void never(void)
{
	inlined_unused(sink);
}

APART void request(int number, size_t size)
{
	char *from = calloc(1, size), *to = malloc(size);

	inlined((int)size);
	cloned(number, 3);
	other_name();
	indirect();
	memcpy(to, from, size);
	touch(current(number) + versioned(number));
	__asm__ volatile("" : : "r"(to) : "memory");
	free(from);
	free(to);
}

/* Call the function at offset @at of the library that lies from @start in @archive. */
static int call_packed(const char *archive, long start, long at)
{
	char *code = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, open(archive, O_RDONLY),
			  start + (at & ~4095));

	for (int i = 0; i < 100; i++)
		touch(((int (*)(int))(code + (at & 4095)))(i));
	return 0;
}

int main(int argc, char **argv)
{
	if (argc == 4)
		return call_packed(argv[1], strtol(argv[2], NULL, 0), strtol(argv[3], NULL, 16));
	for (int i = 0; i < 10; i++)
		request(i, 100 * (size_t)argc);
	return 0;
}
