// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs for a while and dies in an inlined function or, given an argument, dies at
 * once by a wild call. Tests look for the tags.
 */
#include <stddef.h>

#define NOINLINE	__attribute__((__noinline__))
#define touch()		({ __asm__ __volatile__("nop" ::: "memory"); })

struct node {
	struct node *next;
	int value;
};

void (*hook)(void);

static inline int val(const struct node *node)
{
	node = node->next;
	touch();
	return node->value;		/* FAULT */
}

NOINLINE int walk(const struct node *node)
{
	for (int sum = 0;; node = node->next) {
		sum += val(node);	/* INLINED */
		if (sum == 99)
			return sum;
	}
}

static void tick(void)
{
}

NOINLINE void wild(void)
{
	hook = (void (*)(void))0x41414140;
	touch();
	hook();				/* WILD */
	touch();
}

int main(int argc, char **argv)
{
	struct node last = { NULL, 1 }, middle = { &last, 2 }, first = { &middle, 3 };

	if (argc > 1 && argv[1])
		wild();
	/* Enough trace to wrap a small snapshot. */
	hook = tick;
	for (int i = 0; i < 100000; i++) {
		touch();
		hook();
	}
	return walk(&first) + 1;	/* CALLER */
}
