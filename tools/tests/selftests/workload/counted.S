/* SPDX-License-Identifier: GPL-2.0-only */
/* Routines whose branches and instructions can be counted from their text. */
#include <asm/unistd.h>
#include "macros.S"

	counted_loop spin
	counted_loop spin_b
	counted_loop spin_c

/* void outer(unsigned long n): calls middle n times; 4n + 6 instructions. */
	begin	outer
	stp	x19, x30, [sp, #-16]!
	mov	x19, x0
1:	cbz	x19, 2f
	sub	x19, x19, #1
	bl	middle
	b	1b
2:	mov	x0, #0
	ldp	x19, x30, [sp], #16
	ret
	end	outer

/* Calls leaf twice; 5 instructions. */
	begin	middle
	str	x30, [sp, #-16]!
	bl	leaf
	bl	leaf
	ldr	x30, [sp], #16
	ret
	end	middle

/* 2 instructions, and a branch from leaf+0x4. */
	begin	leaf
	nop
	ret
	end	leaf

/* void syscalls(unsigned long n): getppid() n times; 5n + 3 instructions. */
	begin	syscalls
	mov	x9, x0
1:	cbz	x9, 2f
	mov	x8, #__NR_getppid
	svc	#0
	sub	x9, x9, #1
	b	1b
2:	ret
	end	syscalls
