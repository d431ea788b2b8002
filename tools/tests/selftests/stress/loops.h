/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Many copies of one counted loop, at the same addresses in every process.
 * Each recording runs copies of its own, so an address tells whose trace it is.
 */
#ifndef STRESS_LOOPS_H
#define STRESS_LOOPS_H

#include <stdint.h>

#define LOOPS_BASE		0x5a000000UL
#define LOOP_SIZE		16
/* A turn ends here, after the branch back. */
#define LOOP_TURN_END		12
#define LOOPS_PER_OWNER		8
#define LOOP_OWNERS		2048
#define LOOPS_SIZE		(LOOP_OWNERS * LOOPS_PER_OWNER * LOOP_SIZE)

void loops_init(void);
/* An owner's number, which no other recording of late has had. */
unsigned int loops_claim(void);
void loop_run(unsigned int owner, unsigned int loop, unsigned long turns);

#endif /* STRESS_LOOPS_H */
