// SPDX-License-Identifier: GPL-2.0-only
/* Dies in an inlined function or, given an argument, by a wild call. Tests look for the tags. */
#include <stddef.h>

#define NOINLINE	__attribute__((__noinline__))
#define touch()		__asm__ __volatile__("nop" ::: "memory")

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

	/* Enough trace to wrap a small snapshot. */
	for (int i = 0; i < 1000000; i++)
		touch();
	if (argc > 1 && argv[1])
		wild();
	return walk(&first) + 1;	/* CALLER */
}
