/* SPDX-License-Identifier: GPL-2.0-only */
/* Assembler macros for the counted routines. */

	.macro	begin name
	.text
	.balign	4
	.globl	\name
	.type	\name, %function
\name\():
	.endm

	.macro	end name
	.size	\name, . - \name
	.endm

/*
 * void name(unsigned long n): n turns, 3n + 2 instructions.
 *
 * perf prints a branch sample for the last instruction before an interrupt,
 * branch or not, and may blank its target. The branch at name+0x8 is
 * unconditional, so the samples that come from it number n whatever happens.
 */
	.macro	counted_loop name
	begin	\name
1:	cbz	x0, 2f
	sub	x0, x0, #1
	b	1b
2:	ret
	end	\name
	.endm

	.section .note.GNU-stack, "", %progbits
