/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The board's time, which follows the instructions that its CPUs execute.
 *
 * Each CPU is a thread that the host runs when it likes. Making them wait for
 * each other at every step would be too slow, so three promises are kept instead:
 *
 * - No CPU's work gets more than a stride ahead of the clock, nor past the next
 *   timer. It waits for that only where it could have been interrupted.
 * - The clock moves no faster than any CPU that is awake, or has been sent an
 *   interrupt. It stands still while the host does I/O for the guest.
 * - While a CPU spins, it and the CPUs in the kernel stay within microseconds of
 *   each other. So a wait lasts as long as the work that it waits for.
 *
 * A CPU that is ahead would see time jump when the others catch up. So when it
 * looks at the clock or is sent an interrupt, it starts to hold the clock back
 * from there, and the work that it had done beyond becomes its *lead*.
 *
 * All times are in nanoseconds. A function that takes a CPU's number is for
 * that CPU's thread alone. The clock's lock nests inside all others.
 */
#ifndef CSMODEL_CLOCK_H
#define CSMODEL_CLOCK_H

#include "time/host_io.h"

#define PS_PER_NS	1000
#define SPIN_NS		256	/* what YIELD and WFE take */
#define NEVER		UINT64_MAX
#define ALARMS		4	/* for each CPU */

struct clock;

/* Where a CPU is: in user space, or in the kernel with interrupts on or off. */
enum cpu_mode { MODE_USER, MODE_KERNEL, MODE_MASKED };

struct clock_config {
	unsigned int cpus;
	unsigned int insn_ps;	/* what an instruction takes */
	unsigned int haste;	/* how much faster than the host's time passes when all sleep */
	struct host_io *io;
	/* Raises or lowers an alarm's interrupt. No lock of the clock's is held. */
	void (*ring)(unsigned int cpu, unsigned int alarm, bool level);
};

struct clock *clock_create(const struct clock_config *config);
void clock_destroy(struct clock *c);

/* Tells of work done. One of the calls below must follow. */
void clock_work(struct clock *c, unsigned int cpu, uint64_t ns);
/* The time, for a device. It rings no alarm, so any lock may be held. */
uint64_t clock_peek(struct clock *c, unsigned int cpu);
/* From now on it shows at least @ns more than it has, even if a CPU holds it back. */
void clock_tick(struct clock *c, uint64_t ns);
/* Waits if the CPU is ahead. Returns how long it may work before the next call. */
uint64_t clock_step(struct clock *c, unsigned int cpu, enum cpu_mode mode);
uint64_t clock_read(struct clock *c, unsigned int cpu);
/* The CPU goes once round a loop that waits for another CPU, a device or the time. */
void clock_spin(struct clock *c, unsigned int cpu);
/* The CPU is to execute nothing before @until. Call it again while it returns false. */
bool clock_stall(struct clock *c, unsigned int cpu, uint64_t until);
/* It is about to wait for an interrupt. False: it must not, as no alarm would end that. */
bool clock_sleep(struct clock *c, unsigned int cpu);
/* It has lost its power, and with that its alarms. */
void clock_power_off(struct clock *c, unsigned int cpu);

void clock_set_alarm(struct clock *c, unsigned int cpu, unsigned int alarm, uint64_t when);

/* @target is about to be interrupted by another CPU or, with @power, to be started. */
void clock_call(struct clock *c, unsigned int target, bool power);
/* The CPU takes an interrupt. Returns whether another CPU had sent one. */
bool clock_answer(struct clock *c, unsigned int cpu);
/* Until its next step, the CPU needs the emulator to stop all the others. */
void clock_interrupt_all(struct clock *c, unsigned int cpu);

#endif
