// SPDX-License-Identifier: GPL-2.0-only
/* See loops.h. */
#include <sys/mman.h>

#include "loops.h"
#include "stress.h"

/* The low owners go by process ID, for programs that share no memory. */
#define FIRST_COUNTED_OWNER	512

static const uint32_t loop_code[LOOP_SIZE / sizeof(uint32_t)] = {
	0xb4000060,	/* 1: cbz x0, 2f */
	0xd1000400,	/*    sub x0, x0, #1 */
	0x17fffffe,	/*    b 1b */
	0xd65f03c0,	/* 2: ret */
};

static unsigned int *claims;

void loops_init(void)
{
	char *code = mmap((void *)LOOPS_BASE, LOOPS_SIZE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | MAP_POPULATE, -1, 0);

	if (code == MAP_FAILED)
		err(1, "cannot map the loops");
	for (size_t at = 0; at < LOOPS_SIZE; at += LOOP_SIZE)
		memcpy(code + at, loop_code, LOOP_SIZE);
	/* The kernel makes the caches agree when a page first becomes executable. */
	if (mprotect(code, LOOPS_SIZE, PROT_READ | PROT_EXEC))
		err(1, "mprotect");
	claims = shared_memory(sizeof(*claims));
}

unsigned int loops_claim(void)
{
	unsigned int count = __atomic_fetch_add(claims, 1, __ATOMIC_RELAXED);

	if (!count)
		return getpid() % FIRST_COUNTED_OWNER;
	return FIRST_COUNTED_OWNER + count % (LOOP_OWNERS - FIRST_COUNTED_OWNER);
}

void loop_run(unsigned int owner, unsigned int loop, unsigned long turns)
{
	uintptr_t address = LOOPS_BASE + (owner * LOOPS_PER_OWNER + loop) * LOOP_SIZE;

	((void (*)(unsigned long))address)(turns);
}
