// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program for SPE and the DSU to watch. Its arguments are steps, done in order:
 *
 *	loads=N		N turns of read_table(): 4 instructions, one a load from table
 *	stores=N	N turns of write_journal(): 4 instructions, one a store to journal
 *	cleans=N	N times DC CIVAC, in turns of 3 instructions
 */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Initialised, so that they lie in the file and perf can name them. */
static uint64_t table[2048] = { 1 };
static uint64_t journal[2048] = { 1 };

static __attribute__((__noinline__, __used__)) void read_table(unsigned long n)
{
	asm volatile("1:	and	x9, %0, #2047\n"
		     "	ldr	x9, [%1, x9, lsl #3]\n"
		     "	subs	%0, %0, #1\n"
		     "	b.ne	1b"
		     : "+r" (n) : "r" (table) : "x9", "cc", "memory");
}

static __attribute__((__noinline__, __used__)) void write_journal(unsigned long n)
{
	asm volatile("1:	and	x9, %0, #2047\n"
		     "	str	x9, [%1, x9, lsl #3]\n"
		     "	subs	%0, %0, #1\n"
		     "	b.ne	1b"
		     : "+r" (n) : "r" (journal) : "x9", "cc", "memory");
}

static void clean_line(unsigned long n)
{
	asm volatile("1:	dc	civac, %1\n"
		     "	subs	%0, %0, #1\n"
		     "	b.ne	1b"
		     : "+r" (n) : "r" (journal) : "cc", "memory");
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		char *count = argv[i];
		const char *step = strsep(&count, "=");
		unsigned long n = count ? strtoul(count, NULL, 10) : 0;

		if (n && !strcmp(step, "loads"))
			read_table(n);
		else if (n && !strcmp(step, "stores"))
			write_journal(n);
		else if (n && !strcmp(step, "cleans"))
			clean_line(n);
		else
			errx(2, "bad step '%s'", step);
	}
	return 0;
}
