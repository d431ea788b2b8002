// SPDX-License-Identifier: GPL-2.0-only
#include <pthread.h>

#include "time/clock.h"

/* In instructions. */
#define STRIDE		125000
#define LONGEST_STEP	4000
#define MASKED_STEP	500
#define SHORTEST_STEP	32

/* In the board's time. More work than a turn's after a YIELD means that the loop has ended. */
#define LONGEST_TURN	2000
#define LEAST_SLACK	500
#define MOST_SLACK	16000

/*
 * In the host's. A thread that waits here keeps the emulator from stopping it
 * and from giving it an interrupt, so it takes a short step after each nap.
 */
#define NAP		4000000
#define NAP_DURING_IO	250000
#define NAP_WHEN_WANTED	30000
#define IDLE_NAP	20000000
#define NO_ANSWER	2000000000

enum cpu_state { CPU_OFF, CPU_ASLEEP, CPU_AWAKE };
enum wait { WAIT_NONE, WAIT_AHEAD, WAIT_SPINNING, WAIT_FOR_SPINNER, WAIT_ALL_ASLEEP };

struct cpu {
	enum cpu_state state;
	enum wait wait;
	pthread_cond_t wake;
	uint64_t unbooked;	/* work that only its own thread knows of so far */
	uint64_t work, lead;
	enum cpu_mode mode;	/* at its last step */
	bool spinning;
	uint64_t spin_start;	/* by the clock */
	uint64_t spun_at;	/* @work after the last turn */
	uint64_t alarms[ALARMS];
	unsigned int ringing;	/* a bit for each alarm */
	bool rung, called;	/* it has an interrupt to take, from an alarm or a CPU */
	uint64_t called_at;	/* by the host's clock */
	bool nudge;		/* its wait must end, for it to take that interrupt */
	bool wants_all;
};

struct clock {
	struct clock_config config;
	pthread_mutex_t lock;
	uint64_t now, next_alarm;
	uint64_t least_shown;
	bool held_by_io;
	unsigned int wanting_all, spinners;
	struct cpu cpus[];
};

static struct cpu *cpus_end(struct clock *c)
{
	return c->cpus + c->config.cpus;
}

static uint64_t min(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static uint64_t duration(const struct clock *c, uint64_t instructions)
{
	return instructions * c->config.insn_ps / PS_PER_NS;
}

struct clock *clock_create(const struct clock_config *config)
{
	struct clock *c = must(calloc(1, sizeof(*c) + config->cpus * sizeof(*c->cpus)));

	c->config = *config;
	c->next_alarm = NEVER;
	pthread_mutex_init(&c->lock, NULL);
	for (struct cpu *cpu = c->cpus; cpu < cpus_end(c); cpu++) {
		pthread_cond_init(&cpu->wake, NULL);
		for (unsigned int i = 0; i < ALARMS; i++)
			cpu->alarms[i] = NEVER;
	}
	return c;
}

void clock_destroy(struct clock *c)
{
	free(c);
}

/* How far the CPU lets the clock go. */
static uint64_t reach(const struct cpu *cpu)
{
	return cpu->work - cpu->lead;
}

static void hold_at(struct cpu *cpu, uint64_t time)
{
	if (cpu->work < time)
		cpu->work = time;
	cpu->lead = cpu->work - time;
}

static bool holds_clock(const struct cpu *cpu)
{
	return cpu->state == CPU_AWAKE || cpu->rung || cpu->called;
}

static bool all_asleep(const struct clock *c)
{
	for (unsigned int i = 0; i < c->config.cpus; i++)
		if (holds_clock(&c->cpus[i]))
			return false;
	return true;
}

static void find_next_alarm(struct clock *c)
{
	c->next_alarm = NEVER;
	for (struct cpu *cpu = c->cpus; cpu < cpus_end(c); cpu++)
		for (unsigned int i = 0; i < ALARMS; i++)
			if (!(cpu->ringing & BIT(i)))
				c->next_alarm = min(c->next_alarm, cpu->alarms[i]);
}

/* A CPU that spins may have the I/O's interrupt masked, so it does not wait for that. */
static void move(struct clock *c, bool spinning)
{
	uint64_t to = NEVER;

	c->held_by_io = host_io_pending(c->config.io);
	if (c->held_by_io && !spinning)
		return;
	for (struct cpu *cpu = c->cpus; cpu < cpus_end(c); cpu++)
		if (holds_clock(cpu))
			to = min(to, reach(cpu));
	if (to != NEVER && min(to, c->next_alarm) > c->now)
		c->now = min(to, c->next_alarm);
}

static void expect_answer(const struct clock *c, struct cpu *cpu)
{
	hold_at(cpu, c->now);
	cpu->called_at = 0;
}

static void ring_alarms(struct clock *c)
{
	for (struct cpu *cpu = c->cpus; cpu < cpus_end(c); cpu++) {
		for (unsigned int i = 0; i < ALARMS; i++) {
			if (cpu->alarms[i] > c->now || (cpu->ringing & BIT(i)))
				continue;
			cpu->ringing |= BIT(i);
			cpu->rung = true;
			expect_answer(c, cpu);
			pthread_mutex_unlock(&c->lock);
			c->config.ring(cpu - c->cpus, i, true);
			pthread_mutex_lock(&c->lock);
			cpu->nudge = true;
		}
	}
	find_next_alarm(c);
}

/* How far the work of a CPU may go, if that is to be at most @instructions ahead. */
static uint64_t limit(const struct clock *c, uint64_t instructions)
{
	return min(c->now + duration(c, instructions), c->next_alarm);
}

/* How far a spinner and the CPUs in the kernel may drift apart: an eighth of its wait so far. */
static uint64_t slack_of(const struct clock *c, const struct cpu *spinner)
{
	uint64_t slack = (c->now - spinner->spin_start) / 8;

	return slack < LEAST_SLACK ? LEAST_SLACK : min(slack, MOST_SLACK);
}

static uint64_t least_slack(const struct clock *c)
{
	uint64_t slack = MOST_SLACK;

	for (unsigned int i = 0; i < c->config.cpus; i++)
		if (c->cpus[i].spinning)
			slack = min(slack, slack_of(c, &c->cpus[i]));
	return slack;
}

static bool may_go_on(const struct clock *c, const struct cpu *cpu)
{
	switch (cpu->wait) {
	case WAIT_AHEAD:
		return cpu->nudge || cpu->work <= c->now || cpu->work < limit(c, STRIDE / 2);
	case WAIT_SPINNING:
		return reach(cpu) <= c->now;
	case WAIT_FOR_SPINNER:
		return reach(cpu) <= c->now || !c->spinners;
	case WAIT_ALL_ASLEEP:
		return !all_asleep(c);
	default:
		return false;
	}
}

static void release(struct cpu *cpu)
{
	cpu->wait = WAIT_NONE;
	pthread_cond_signal(&cpu->wake);
}

static void advance(struct clock *c, bool spinning)
{
	for (struct cpu *cpu = c->cpus; cpu < cpus_end(c); cpu++)
		spinning |= cpu->wait == WAIT_SPINNING;
	move(c, spinning);
	if (c->now >= c->next_alarm)
		ring_alarms(c);
	for (struct cpu *cpu = c->cpus; cpu < cpus_end(c); cpu++)
		if (may_go_on(c, cpu))
			release(cpu);
}

/* A sleeper that an interrupt does not wake must not stop time for good. */
static void forget_unanswered(struct clock *c, uint64_t host_now)
{
	for (struct cpu *cpu = c->cpus; cpu < cpus_end(c); cpu++) {
		if (cpu->state == CPU_AWAKE || !holds_clock(cpu))
			continue;
		if (!cpu->called_at) {
			cpu->called_at = host_now;
		} else if (host_now > cpu->called_at + NO_ANSWER) {
			cpu->called = false;
			cpu->rung = false;
		}
	}
}

/* Returns whether the wait is over. */
static bool nap(struct clock *c, struct cpu *cpu, enum wait wait, uint64_t host_ns)
{
	uint64_t end = host_time() + host_ns;
	struct timespec until = { .tv_sec = end / NS_PER_SECOND, .tv_nsec = end % NS_PER_SECOND };
	bool over;

	cpu->wait = wait;
	if (!may_go_on(c, cpu))
		pthread_cond_clockwait(&cpu->wake, &c->lock, CLOCK_MONOTONIC, &until);
	over = !cpu->wait || may_go_on(c, cpu);
	cpu->wait = WAIT_NONE;
	cpu->nudge = false;
	if (!over)
		forget_unanswered(c, end);
	return over;
}

static bool wait_for_others(struct clock *c, struct cpu *cpu, enum wait wait)
{
	if (c->wanting_all)
		return nap(c, cpu, wait, NAP_WHEN_WANTED);
	return nap(c, cpu, wait, c->held_by_io ? NAP_DURING_IO : NAP);
}

static void book(struct cpu *cpu)
{
	cpu->work += cpu->unbooked;
	cpu->unbooked = 0;
}

/*
 * Whichever CPU this one waits for, what that has done so far is in the past. So
 * only work from here on lets the clock move. One that waits in user space holds
 * no lock of the kernel's, and may be left alone.
 */
static void start_spinning(struct clock *c, struct cpu *spinner)
{
	for (struct cpu *cpu = c->cpus; cpu < cpus_end(c); cpu++) {
		if (cpu->state != CPU_AWAKE || cpu->spinning ||
		    (cpu->wait == WAIT_AHEAD && cpu->mode == MODE_USER))
			continue;
		hold_at(cpu, c->now);
		if (cpu->wait == WAIT_AHEAD)
			release(cpu);
	}
	spinner->spinning = true;
	spinner->spin_start = c->now;
	c->spinners++;
}

static void stop_spinning(struct clock *c, struct cpu *cpu)
{
	c->spinners -= cpu->spinning;
	cpu->spinning = false;
}

/* Takes the lock, and brings the CPU's account up to date. */
static struct cpu *enter(struct clock *c, unsigned int number)
{
	struct cpu *cpu = &c->cpus[number];

	pthread_mutex_lock(&c->lock);
	if (cpu->state == CPU_OFF)
		cpu->called = false;
	if (cpu->state != CPU_AWAKE)
		hold_at(cpu, c->now);
	cpu->state = CPU_AWAKE;
	book(cpu);
	if (cpu->work > cpu->spun_at + LONGEST_TURN)
		stop_spinning(c, cpu);
	c->wanting_all -= cpu->wants_all;
	cpu->wants_all = false;
	return cpu;
}

static void leave(struct clock *c)
{
	pthread_mutex_unlock(&c->lock);
}

static uint64_t shown(const struct clock *c)
{
	return c->now > c->least_shown ? c->now : c->least_shown;
}

void clock_tick(struct clock *c, uint64_t ns)
{
	pthread_mutex_lock(&c->lock);
	c->least_shown = shown(c) + ns;
	leave(c);
}

uint64_t clock_peek(struct clock *c, unsigned int number)
{
	uint64_t now;

	pthread_mutex_lock(&c->lock);
	book(&c->cpus[number]);
	move(c, false);
	now = shown(c);
	leave(c);
	return now;
}

void clock_work(struct clock *c, unsigned int cpu, uint64_t ns)
{
	c->cpus[cpu].unbooked += ns;
}

static bool is_ahead(const struct clock *c, const struct cpu *cpu)
{
	return cpu->work > c->now && cpu->work >= limit(c, STRIDE);
}

/* This CPU may be the one that a spinner waits for, so it must not leave that behind. */
static uint64_t step_with_spinners(struct clock *c, struct cpu *cpu)
{
	if (!cpu->spinning && reach(cpu) > c->now + least_slack(c))
		wait_for_others(c, cpu, WAIT_FOR_SPINNER);
	return min(least_slack(c), duration(c, LONGEST_STEP));
}

static uint64_t step_freely(struct clock *c, struct cpu *cpu)
{
	bool interruptible = cpu->mode != MODE_MASKED;

	if (interruptible && is_ahead(c, cpu) && cpu->lead && !cpu->rung && !cpu->called) {
		cpu->lead = 0;
		advance(c, false);
	}
	if (interruptible && is_ahead(c, cpu))
		wait_for_others(c, cpu, WAIT_AHEAD);
	if (!interruptible)
		return duration(c, MASKED_STEP);
	if (is_ahead(c, cpu))
		return duration(c, SHORTEST_STEP);
	if (limit(c, STRIDE) > cpu->work)
		return min(duration(c, LONGEST_STEP), limit(c, STRIDE) - cpu->work);
	return duration(c, LONGEST_STEP);
}

uint64_t clock_step(struct clock *c, unsigned int number, enum cpu_mode mode)
{
	struct cpu *cpu = enter(c, number);
	uint64_t step;

	if (c->spinners && !cpu->spinning && cpu->mode == MODE_USER && mode != MODE_USER)
		hold_at(cpu, c->now);
	cpu->mode = mode;
	advance(c, false);
	step = c->spinners && mode != MODE_USER ? step_with_spinners(c, cpu) : step_freely(c, cpu);
	leave(c);
	return step;
}

uint64_t clock_read(struct clock *c, unsigned int number)
{
	struct cpu *cpu = enter(c, number);
	uint64_t now;

	advance(c, false);
	now = shown(c);
	/* A loop that watches the clock must still come to wait for the others. */
	if (!cpu->spinning)
		hold_at(cpu, min(reach(cpu), c->now + (c->spinners ? 2 * least_slack(c) : 0)));
	leave(c);
	return now;
}

void clock_spin(struct clock *c, unsigned int number)
{
	struct cpu *cpu = enter(c, number);

	if (!cpu->spinning)
		start_spinning(c, cpu);
	/* A turn that only the host's delay has caused takes no time. */
	if (cpu->spun_at > cpu->lead + c->now + slack_of(c, cpu))
		cpu->work = cpu->spun_at;
	else
		cpu->work += SPIN_NS;
	cpu->spun_at = cpu->work;
	advance(c, true);
	if (reach(cpu) > c->now + slack_of(c, cpu))
		wait_for_others(c, cpu, WAIT_SPINNING);
	leave(c);
}

bool clock_stall(struct clock *c, unsigned int number, uint64_t until)
{
	struct cpu *cpu = enter(c, number);
	bool over;

	hold_at(cpu, until);
	advance(c, true);
	wait_for_others(c, cpu, WAIT_SPINNING);
	over = c->now >= until;
	if (over)
		hold_at(cpu, c->now);
	leave(c);
	return over;
}

/* The last CPU to fall asleep takes the clock on to the next alarm. */
static bool keep_watch(struct clock *c, struct cpu *cpu)
{
	uint64_t host_ns;

	if (!all_asleep(c) || c->held_by_io || c->next_alarm == NEVER)
		return true;
	host_ns = min((c->next_alarm - c->now) / c->config.haste, IDLE_NAP);
	if (host_ns > NAP_DURING_IO && cpu->state != CPU_OFF) {
		uint64_t start = host_time();

		if (nap(c, cpu, WAIT_ALL_ASLEEP, host_ns))
			return true;
		if (host_ns == IDLE_NAP) {
			host_ns = min(host_time() - start, IDLE_NAP);
			c->now = min(c->now + host_ns * c->config.haste, c->next_alarm);
			return false;
		}
	}
	c->now = c->next_alarm;
	advance(c, false);
	return true;
}

bool clock_sleep(struct clock *c, unsigned int number)
{
	struct cpu *cpu = enter(c, number);
	bool sleeps;

	stop_spinning(c, cpu);
	advance(c, false);
	cpu->state = CPU_ASLEEP;
	advance(c, false);
	sleeps = keep_watch(c, cpu);
	leave(c);
	return sleeps;
}

void clock_power_off(struct clock *c, unsigned int number)
{
	struct cpu *cpu;

	for (unsigned int i = 0; i < ALARMS; i++)
		clock_set_alarm(c, number, i, NEVER);
	cpu = enter(c, number);
	stop_spinning(c, cpu);
	cpu->state = CPU_OFF;
	cpu->called = false;
	advance(c, false);
	keep_watch(c, cpu);
	leave(c);
}

void clock_set_alarm(struct clock *c, unsigned int number, unsigned int alarm, uint64_t when)
{
	struct cpu *cpu = enter(c, number);

	/* While it counts as ringing, nobody else raises it. */
	if ((cpu->ringing & BIT(alarm)) && when > c->now) {
		leave(c);
		c->config.ring(number, alarm, false);
		pthread_mutex_lock(&c->lock);
		cpu->ringing &= ~BIT(alarm);
		cpu->rung &= !!cpu->ringing;
	}
	cpu->alarms[alarm] = when;
	find_next_alarm(c);
	advance(c, false);
	leave(c);
}

void clock_call(struct clock *c, unsigned int target, bool power)
{
	struct cpu *cpu = &c->cpus[target];

	if (target >= c->config.cpus)
		return;
	pthread_mutex_lock(&c->lock);
	if (cpu->state == CPU_OFF ? power : !power) {
		cpu->called = true;
		cpu->nudge = true;
		expect_answer(c, cpu);
	}
	leave(c);
}

bool clock_answer(struct clock *c, unsigned int number)
{
	struct cpu *cpu = enter(c, number);
	bool called = cpu->called;

	/* On silicon the interrupt would have come at once. */
	hold_at(cpu, c->now);
	cpu->called = false;
	cpu->rung = false;
	cpu->nudge = false;
	leave(c);
	return called;
}

void clock_interrupt_all(struct clock *c, unsigned int number)
{
	enter(c, number)->wants_all = true;
	c->wanting_all++;
	for (struct cpu *cpu = c->cpus; cpu < cpus_end(c); cpu++)
		if (cpu->wait)
			release(cpu);
	leave(c);
}
