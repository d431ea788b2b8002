// SPDX-License-Identifier: GPL-2.0-only
/*
 * Taking CPUs or devices away, and giving them back, while workers record in
 * every mode. Trace may then be missing, but never without a flag.
 */
#include <fcntl.h>
#include <sched.h>
#include <sys/wait.h>

#include "binding.h"
#include "recording.h"
#include "stress.h"

#define WORKERS		3
#define MAX_BURSTS	40

static struct shared {
	/* These are odd from before a thing is taken away until after it is back. */
	_Atomic unsigned int epoch, cpu_epoch[CPU_SETSIZE];
	_Atomic unsigned int live, crossed, exact, refused;
	_Atomic bool over;
} *shared;

/* While an ETR is away a recording may take an ETF, which then bars the way to the ETR. */
static bool sinks_change;

/* Keeps the tracer on for a while, in the kernel, where it makes little trace. */
static void stay_busy(void)
{
	static char buffer[128 << 10];
	static int zero;

	if (!zero)
		zero = open("/dev/zero", O_RDONLY);
	if (read(zero, buffer, 1 + random_below(sizeof(buffer))) < 0)
		err(1, "/dev/zero");
}

/* Goes on until the machine has changed once or twice. */
static void run_bursts(struct recording *recording, unsigned int epoch)
{
	unsigned int changes = 1 + random_below(3);

	for (int i = 0; i < MAX_BURSTS && shared->epoch - epoch < changes && !shared->over; i++) {
		if (!mode_has_cpu(recording->mode) && one_in(2))
			move_to((int)random_below(cpu_count()));
		stay_busy();
		recording_loop(recording, i % LOOPS_PER_OWNER);
		usleep(random_below(30000));
	}
}

static void record_once(enum mode mode, int cpu)
{
	struct recording recording = { .mode = mode, .cpu = cpu, .aux_pages = 16 };
	unsigned int epoch = shared->epoch, cpu_epoch = shared->cpu_epoch[cpu];
	bool cpu_went;
	int ret;

	move_to(cpu);
	ret = recording_start(&recording);
	if ((ret == -ENODEV && (epoch % 2 || epoch != shared->epoch)) ||
	    (ret == -EBUSY && sinks_change)) {
		shared->refused++;
		usleep(30000);
		return;
	}
	must(ret, "a recording");

	epoch = shared->epoch;
	shared->live++;
	run_bursts(&recording, epoch);
	shared->live--;
	shared->crossed += shared->epoch != epoch;
	recording_finish(&recording);

	/* When a CPU goes, its tasks move to others, which its events do not cover. */
	cpu_went = cpu_epoch % 2 || cpu_epoch != shared->cpu_epoch[cpu];
	recording_check(&recording, mode_has_cpu(mode) && cpu_went);
	shared->exact += recording_is_exact(&recording);
}

/* A CPU has room for one CPU-wide event, so those workers share out the CPUs. */
static void work(int worker, bool cpu_wide)
{
	for (int turn = 0; !shared->over; turn++) {
		if (cpu_wide)
			record_once(MODE_CPU, cpu_count() - 1 - worker);
		else
			record_once((3 * worker + turn) % MODE_CPU, (int)random_below(cpu_count()));
	}
}

static void await_recording(void)
{
	while (!shared->live) {
		if (waitpid(-1, NULL, WNOHANG))
			errx(1, "a worker has failed");
		usleep(5000);
	}
}

static void run_round(void (*disturb)(void), unsigned int times, bool cpu_wide)
{
	pid_t workers[WORKERS];
	int count = cpu_wide && cpu_count() < WORKERS ? cpu_count() : WORKERS;

	shared->over = false;
	for (int i = 0; i < count; i++) {
		workers[i] = spawn();
		if (!workers[i]) {
			work(i, cpu_wide);
			_exit(0);
		}
	}
	while (times--) {
		await_recording();
		disturb();
		usleep(random_below(40000));
	}
	shared->over = true;
	for (int i = 0; i < count; i++)
		reap(workers[i], 0);
}

/* perf lets a PMU like ours have events of tasks, or CPU-wide ones, but not both at once. */
static void disturb_recordings(void (*disturb)(void), unsigned int times)
{
	shared = shared_memory(sizeof(*shared));
	check_exact_tour();
	run_round(disturb, times - times / 4, false);
	run_round(disturb, times / 4, true);
	check_pools_empty();

	printf("%u times, across %u recordings; %u exact, %u refused\n", times, shared->crossed,
	       shared->exact, shared->refused);
	if (!shared->crossed)
		errx(1, "no recording was disturbed");
}

static void replug_cpu(void)
{
	unsigned int cpu = 1 + random_below(cpu_count() - 1);
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/online", cpu);
	shared->epoch++;
	shared->cpu_epoch[cpu]++;
	must(write_file(path, "0"), path);
	usleep(random_below(20000));
	must(write_file(path, "1"), path);
	shared->cpu_epoch[cpu]++;
	shared->epoch++;
}

void command_hotplug(char **args)
{
	disturb_recordings(replug_cpu, number(args[0]));
}

/* Takes the devices in turn, so that a short run meets every kind. */
static void rebind_device(void)
{
	static unsigned int turn;
	struct binding binding;
	glob_t devices;

	if (!turn)
		turn = 1 + random_below(100);
	find_paths(DEVICES_DIR "/*", &devices);
	binding_find(&binding, basename(devices.gl_pathv[turn++ % devices.gl_pathc]));
	globfree(&devices);

	shared->epoch++;
	must(binding_set(&binding, false), binding.path);
	if (binding_exists(&binding))
		errx(1, "%s outlasts its driver", binding.path);
	usleep(random_below(40000));
	must(binding_set(&binding, true), binding.path);
	if (!binding_exists(&binding))
		errx(1, "%s did not come back under its name", binding.path);
	shared->epoch++;
}

void command_unbind(char **args)
{
	sinks_change = true;
	disturb_recordings(rebind_device, number(args[0]));
}
