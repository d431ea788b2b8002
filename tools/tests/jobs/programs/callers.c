// SPDX-License-Identifier: GPL-2.0-only
/* One function with two callers, one inlined call and one through a pointer. */
#define APART	__attribute__((__noinline__))

static unsigned int sink;

static inline __attribute__((__always_inline__)) void note(unsigned int n)
{
	if (n % 4 == 0)
		__atomic_store_n(&sink, n, __ATOMIC_RELAXED);
}

APART unsigned int shared(unsigned int n)
{
	note(n);
	return n * n + 1;
}

APART unsigned int often(unsigned int n)
{
	return shared(n) + 2;
}

APART unsigned int seldom(unsigned int n)
{
	return shared(n) + 3;
}

APART unsigned int repeat(unsigned int (*step)(unsigned int), unsigned int times)
{
	unsigned int sum = 0;

	while (times--)
		sum += step(times);
	return sum;
}

int main(int argc, char **argv)
{
	note(repeat(often, 7000 * argc));
	note(repeat(seldom, 300 * argc));
	return 0;
}
