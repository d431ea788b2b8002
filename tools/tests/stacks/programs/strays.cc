// SPDX-License-Identifier: GPL-2.0-only
/* Ways of leaving a function that the common runtimes have only in some versions. */
#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART		extern "C" __attribute__((noipa))
#define FUNCTION(name, code) \
	asm(".type " name ", %function\n" name ": " code "\n.size " name ", . - " name)
#define ENTER		"stp x29, x30, [sp, #-16]!; mov x29, sp;"
#define LEAVE		"ldp x29, x30, [sp], #16; ret;"
#define STACK_WORDS	4096

static volatile long sum;
static void *main_sp, *fiber_sp;
static uintptr_t stack[STACK_WORDS] __attribute__((aligned(16)));

/* It keeps a frame, as one that calls alloca() would. */
extern "C" void swap(void **save, void *sp);
FUNCTION("swap", ENTER "mov x2, sp; str x2, [x0]; mov sp, x1;" LEAVE);

/* An exception whose landing pad is in a cold part. */
extern "C" void keeper();
FUNCTION("unwinder", "mov x5, #16; add sp, sp, x5; br x0");
FUNCTION("thrower", ENTER "adr x0, keeper.cold; bl unwinder; nop");
FUNCTION("keeper", ENTER "bl thrower; .Lcaught:" LEAVE);
FUNCTION("keeper.cold", "bl leaf; b .Lcaught");

/* The stack is changed behind a function's back, as by a runtime that copies stacks. */
extern "C" void outer();
FUNCTION("skipper", LEAVE);
FUNCTION("skipped", ENTER "bl skipper; nop");
FUNCTION("outer", ENTER "bl skipped;" LEAVE);

APART void leaf()
{
	sum = sum + 1;
}

APART void errand()
{
	swap(&fiber_sp, main_sp);
	leaf();
}

APART void run_errands()
{
	for (;;)
		errand();
}

APART void spawn()
{
	if (!vfork()) {
		leaf();
		_exit(0);
	}
	wait(nullptr);
}

int main()
{
	stack[STACK_WORDS - 1] = (uintptr_t)run_errands;
	fiber_sp = &stack[STACK_WORDS - 2];
	for (int i = 0; i < 6; i++)
		swap(&main_sp, fiber_sp);
	keeper();
	spawn();
	outer();
	return 0;
}
