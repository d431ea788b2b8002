// SPDX-License-Identifier: GPL-2.0-only
/*
 * Built with -DNAME=..., as a library or as a program. All builds have the same
 * shape, so their trace fits each other's code.
 */

#ifdef BROKEN	/* the loader maps it, fails to find this, and does not start it */
__asm__(".data; .xword absent; .text");
#elif defined(SOUND)	/* its start is where a broken one's would be */
__asm__(".weak absent; .data; .xword absent; .text");
#endif

static __attribute__((__noinline__)) void NAME(void)
{
	__asm__ volatile("");
}

int main(int count, char **unused)
{
	void (*volatile call)(void) = NAME;

	while (count--)
		call();
	return 0;
}
