// SPDX-License-Identifier: GPL-2.0-only
/* The board's clock, with one thread that plays two CPUs; and the measure of masked stretches. */
#include <string.h>

#include "rig.h"
#include "time/irqs_off.h"
#include "time/timer.h"

#define US	1000ULL

static struct host_io io;
static struct clock *c;
static bool rings[2];

static void ring(unsigned int cpu, unsigned int alarm, bool level)
{
	rings[cpu] = level;
}

static void start(void)
{
	const struct clock_config config = {
		.cpus = 2, .insn_ps = 4000, .haste = 1000, .io = &io, .ring = ring
	};

	io = (struct host_io){ .machine = machine };
	memset(rings, 0, sizeof(rings));
	c = clock_create(&config);
	clock_step(c, 0, MODE_USER);
	clock_step(c, 1, MODE_USER);
}

/* Returns the time afterwards. */
static uint64_t work(unsigned int cpu, uint64_t ns)
{
	clock_work(c, cpu, ns);
	clock_step(c, cpu, MODE_USER);
	return clock_peek(c, cpu);
}

static void slowest_cpu(void)
{
	start();
	EXPECT(work(0, 100 * US), 0);
	EXPECT(work(1, 30 * US), 30 * US);
	EXPECT(work(1, 200 * US), 100 * US);
	/* Far ahead, a CPU waits, and then may run only a few instructions. */
	EXPECT(clock_step(c, 1, MODE_USER) > US, true);
	clock_work(c, 1, 400 * US);
	EXPECT(clock_step(c, 1, MODE_USER) < US, true);
	clock_destroy(c);
}

static void no_jump(void)
{
	start();
	work(0, 100 * US);
	EXPECT(clock_read(c, 0), 0);
	EXPECT(work(1, 200 * US), 0);
	EXPECT(work(0, 5 * US), 5 * US);
	clock_destroy(c);
}

static void forced_tick(void)
{
	start();
	EXPECT(work(0, 100 * US), 0);
	clock_tick(c, 16);
	clock_tick(c, 16);
	EXPECT(clock_read(c, 0), 32);
	EXPECT(work(0, US), 32);
	EXPECT(work(1, US), US);
	clock_destroy(c);
}

static void sleeper_is_called(void)
{
	start();
	clock_sleep(c, 1);
	EXPECT(work(0, 10 * US), 10 * US);
	clock_call(c, 1, false);
	EXPECT(work(0, 200 * US), 10 * US);
	EXPECT(clock_answer(c, 1), true);
	clock_sleep(c, 1);
	EXPECT(clock_peek(c, 0), 210 * US);
	clock_destroy(c);
}

static void alarm_rings(void)
{
	struct timer timer = { };

	start();
	timer_write(&timer, TIMER_TVAL, 1000, 4000);
	EXPECT(timer_due(&timer, 16), NEVER);
	timer_write(&timer, TIMER_CTL, 1, 0);
	EXPECT(timer_read(&timer, TIMER_CTL, 5000), 5);
	clock_set_alarm(c, 1, 0, timer_due(&timer, 16));
	clock_sleep(c, 1);
	work(0, 79 * US);
	EXPECT(rings[1], false);
	EXPECT(work(0, 20 * US), 80 * US);
	EXPECT(rings[1], true);

	clock_answer(c, 1);
	clock_set_alarm(c, 1, 0, 9000 * US);
	EXPECT(rings[1], false);
	clock_sleep(c, 1);
	EXPECT(clock_sleep(c, 0), true);
	EXPECT(rings[1], true);
	EXPECT(clock_read(c, 1), 9000 * US);
	clock_destroy(c);
}

static void waits_for_host(void)
{
	const uint64_t rings_at[] = { BUFFER, BUFFER + 8 * 16ULL };
	uint16_t *requests = ram(rings_at[1]);

	start();
	for (unsigned int i = 0; i < 4; i++)
		host_io_configure(&io, 0x10000020 + 4 * i, rings_at[i / 2] >> (i % 2 * 32));
	clock_sleep(c, 1);
	requests[1] = 1;
	EXPECT(work(0, 10 * US), 0);
	requests[2 + 8] = 1;
	EXPECT(work(0, 0), 10 * US);
	clock_destroy(c);
}

static void stall(void)
{
	start();
	EXPECT(clock_stall(c, 1, 50 * US), false);
	EXPECT(work(0, 60 * US), 50 * US);
	EXPECT(clock_stall(c, 1, 50 * US), true);
	clock_destroy(c);
}

/* One that watches a deadline, as a driver does. */
static void go_round(unsigned int cpu, unsigned int turns)
{
	while (turns--) {
		clock_work(c, cpu, 40);
		clock_read(c, cpu);
		clock_spin(c, cpu);
	}
}

static void absent_holder(void)
{
	start();
	clock_work(c, 1, 400 * US);
	clock_step(c, 1, MODE_MASKED);
	go_round(0, 30);
	EXPECT(clock_peek(c, 0) < US, true);
	/* With CPU 1 out of the way, the clock shows all that the spinner was charged. */
	clock_sleep(c, 1);
	EXPECT(work(0, 600 * US) < 601 * US, true);
	clock_destroy(c);
}

static void working_holder(void)
{
	uint64_t step = 0, held = 0;

	start();
	go_round(0, 1);
	for (; held < 20 * US; held += step) {
		step = clock_step(c, 1, MODE_MASKED);
		EXPECT(step <= 3 * US, true);
		while (clock_peek(c, 0) < held)
			go_round(0, 1);
		clock_work(c, 1, step);
	}
	clock_step(c, 1, MODE_MASKED);
	EXPECT(clock_peek(c, 0) > 16 * US && clock_peek(c, 0) < 24 * US, true);
	clock_destroy(c);
}

static void prompt_answer(void)
{
	start();
	clock_call(c, 1, false);
	work(1, 300 * US);
	EXPECT(clock_answer(c, 1), true);
	EXPECT(work(0, 100 * US), 0);
	clock_destroy(c);
}

static void modules_share(void)
{
	char list[] = "0x1000 8192 1\n0x2000 4096 0\n";
	FILE *file = must(fmemopen(list, strlen(list), "r"));
	struct measured_code code = { };
	struct share longest = { };
	struct stretch s = { };

	measured_code_read(&code, file);
	fclose(file);
	EXPECT(is_measured(&code, 0x1ffc), true);
	EXPECT(is_measured(&code, 0x2000), false);

	stretch_enter(&s, 0x9000);
	stretch_run(&s, 0x1000, 10, false);
	stretch_run(&s, 0x8000, 20, false);
	for (unsigned int turn = 0; turn < 100; turn++)
		stretch_run(&s, 0x1100, 4, true);
	stretch_run(&s, 0x9000, 500, false);
	stretch_run(&s, 0x9100, 500, false);
	stretch_end(&s, &longest);
	EXPECT(longest.working, 34);
	EXPECT(longest.spinning, 99 * 4 + 100 * 64);
}

const struct test time_tests[] = {
	{ "time: the clock follows the slowest CPU, and the fastest waits", slowest_cpu },
	{ "time: it does not jump for a CPU that has looked at it", no_jump },
	{ "time: it can be made to show more while it is held back", forced_tick },
	{ "time: a sleeper holds it only from when it is called", sleeper_is_called },
	{ "time: a timer rings on time, also when all sleep", alarm_rings },
	{ "time: it stands still during the host's I/O", waits_for_host },
	{ "time: it passes for a CPU that is stalled", stall },
	{ "time: none is spent spinning for a CPU that the host does not run", absent_holder },
	{ "time: a spinner waits as long as the CPU in the kernel works", working_holder },
	{ "time: a CPU answers an interrupt at the time of the call", prompt_answer },
	{ "a module's share of a stretch has its callees, and spinning apart", modules_share },
	{ }
};
