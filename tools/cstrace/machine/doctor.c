// SPDX-License-Identifier: GPL-2.0-only
/* cstrace doctor: whether this machine can trace and, if not, why and what to do. */
#include <errno.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "machine/doctor.h"
#include "machine/firmware.h"
#include "report/command.h"

#define CORE		"coresight_etm_perf"
#define CPU_DIR		"/sys/devices/system/cpu"
#define AUTH_NSNID	0xc	/* non-secure, non-invasive debug */
#define AUTH_NSNID_OFF	0x8

/* The kernel gives it the same number on every machine. */
#define ROOT_PID_NAMESPACE	"pid:[4026531836]"

struct doctor {
	struct machine machine;
	FILE *out;
	unsigned int problems;
	bool privileged, only_problems;
};

/* A finding is a problem if it has a @remedy. */
static PRINTF(3, 4) void report(struct doctor *doctor, const char *remedy, const char *fmt, ...)
{
	va_list args;

	if (!remedy && doctor->only_problems)
		return;
	fputs(remedy ? "problem: " : "ok: ", doctor->out);
	va_start(args, fmt);
	vfprintf(doctor->out, fmt, args);
	va_end(args);
	fputc('\n', doctor->out);
	if (remedy) {
		fprintf(doctor->out, "  remedy: %s\n", remedy);
		doctor->problems++;
	}
}

static bool has_module(const struct doctor *doctor, const char *name)
{
	return machine_glob(&doctor->machine, NULL, "/sys/module/%s", name);
}

static void need_module(struct doctor *doctor, const char *name)
{
	char *remedy = format("modprobe %s", name);

	if (!has_module(doctor, name))
		report(doctor, remedy, "the module %s is not loaded", name);
	free(remedy);
}

/* A driver that is built in has no directory, but the core has its parameters. */
static bool is_built_in(const struct doctor *doctor)
{
	return has_module(doctor, CORE) &&
	       !machine_glob(&doctor->machine, NULL, "/sys/module/" CORE "/initstate");
}

static void check_modules(struct doctor *doctor)
{
	const struct machine *machine = &doctor->machine;
	unsigned int needed = firmware_drivers(machine);

	if (!has_module(doctor, CORE) && !(needed & BIT(DRIVER_TRACER))) {
		report(doctor, "boot with firmware that describes them, if the CPUs have them",
		       "neither a device tree nor ACPI describes an ETMv4 or ETE tracer");
		return;
	}
	if (!has_module(doctor, CORE) && !(needed & (BIT(DRIVER_TMC) | BIT(DRIVER_TRBE)))) {
		report(doctor, "use the kernel's own drivers, which may know this machine's sink",
		       "the firmware describes no TMC or TRBE to store trace");
		return;
	}
	if (!has_module(doctor, CORE) && machine_glob(machine, NULL, "/sys/bus/coresight")) {
		bool loaded = machine_glob(machine, NULL, "/sys/module/coresight/initstate");

		report(doctor, loaded ? "unload the coresight modules, or reboot after installing" :
					"use a kernel with CONFIG_CORESIGHT set to m or n",
		       "the kernel's own CoreSight drivers are %s, and keep these modules out",
		       loaded ? "loaded" : "built in");
		return;
	}
	need_module(doctor, CORE);
	for (enum driver driver = 0; driver < DRIVER_IN_TREE && !is_built_in(doctor); driver++)
		if (needed & BIT(driver))
			need_module(doctor, driver_module(driver));
	if (!doctor->problems)
		report(doctor, NULL, "the modules are loaded");
	if (has_module(doctor, CORE) && (needed & BIT(DRIVER_IN_TREE)))
		fputs("note: STM, CTI and CPU debug do not work beside these modules\n"
		      "  to get them back, remove the modules' package and reboot\n", doctor->out);
}

/* Without them all that follows a task still works, so this is no problem. */
static void check_context_ids(struct doctor *doctor)
{
	char *namespace = machine_text(&doctor->machine, "/proc/self/ns/pid");
	const char *why = NULL;

	if (!take_number(machine_text(&doctor->machine, PMU_DIR "/pid_in_contextidr"), 1))
		why = "the kernel lacks CONFIG_PID_IN_CONTEXTIDR";
	else if (namespace && strcmp(namespace, ROOT_PID_NAMESPACE) != 0)
		why = "this is not the root PID namespace";
	if (why)
		fprintf(doctor->out, "note: the trace has no context IDs, as %s\n  %s\n", why,
			"programs can be recorded, but -a and -C cannot tell threads apart");
	free(namespace);
}

bool is_privileged(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct caps[_LINUX_CAPABILITY_U32S_3] = {};

	return !syscall(SYS_capget, &header, caps) &&
	       ((caps[0].effective | (u64)caps[1].effective << 32) &
		(BIT(CAP_SYS_ADMIN) | BIT(CAP_PERFMON)));
}

static char *paranoia(struct doctor *doctor)
{
	return machine_text(&doctor->machine, "/proc/sys/kernel/perf_event_paranoid");
}

static void check_permissions(struct doctor *doctor)
{
	char *text = paranoia(doctor);
	bool has_perf_events = text;
	long level = take_number(text, 2);

	if (!has_perf_events)
		report(doctor, "use a kernel with CONFIG_PERF_EVENTS",
		       "the kernel has no perf events");
	else if (doctor->privileged || level <= 0)
		report(doctor, NULL, "you may trace everything");
	else if (level <= 2)
		report(doctor, NULL, "you may trace your programs%s (perf_event_paranoid is %ld)",
		       level == 2 ? ", in user space" : "", level);
	else
		report(doctor, "run as root, or sysctl kernel.perf_event_paranoid=2",
		       "you lack the permission to trace: perf_event_paranoid is %ld", level);
}

/* Let the driver itself say whether it would trace us on @cpu. Returns an errno. */
static int try_event(const struct doctor *doctor, long cpu)
{
	struct perf_event_attr attr = {
		.type = take_number(machine_text(&doctor->machine, PMU_DIR "/type"), 0),
		.size = sizeof(attr),
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	long fd;

	if (*doctor->machine.root || !attr.type)
		return 0;
	fd = syscall(SYS_perf_event_open, &attr, 0, (int)cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return errno;
	close((int)fd);
	return 0;
}

static bool check_tracer(struct doctor *doctor, const struct device *tracer)
{
	long auth = take_number(machine_text(&doctor->machine, DEVICES_DIR "/%s/mgmt/trcauthstatus",
					     tracer->name), AUTH_NSNID);
	int err = try_event(doctor, tracer->cpu);

	/* To a user without the permission, the kernel says the same of every CPU. */
	if ((err == EACCES || err == EPERM) && !doctor->privileged &&
	    take_number(paranoia(doctor), 2) > 2)
		err = 0;
	if ((auth & AUTH_NSNID) == AUTH_NSNID_OFF || err == EACCES)
		report(doctor, "enable non-secure debug in the firmware, if the board allows it",
		       "trace is fused off for CPU %ld", tracer->cpu);
	else if (!tracer->default_sink && !tracer->nr_outputs && !strncmp(tracer->name, "ete", 3))
		report(doctor, "load csperf_trbe; dmesg says why it refuses a TRBE, as under KPTI",
		       "CPU %ld reaches no sink: its ETE has no TRBE", tracer->cpu);
	else if (!tracer->default_sink)
		report(doctor, "see where its path ends with \"cstrace topology\", and in dmesg",
		       "CPU %ld reaches no sink", tracer->cpu);
	else if (err == EBUSY)
		report(doctor, "detach the debugger if dmesg names one, or end the other recording",
		       "the trace devices of CPU %ld are in use", tracer->cpu);
	else if (err)
		report(doctor, "dmesg gives the cause", "the driver refuses to trace CPU %ld: %s",
		       tracer->cpu, strerror(err));
	else
		return true;
	return false;
}

static bool check_cpu(struct doctor *doctor, long cpu)
{
	const struct machine *machine = &doctor->machine;

	for (size_t i = 0; i < machine->nr_devices; i++)
		if (machine->devices[i].cpu == cpu)
			return check_tracer(doctor, &machine->devices[i]);
	report(doctor, "look in dmesg and the firmware for its tracer; record the others with -C",
	       "CPU %ld has no tracer", cpu);
	return false;
}

static void check_cpus(struct doctor *doctor)
{
	const struct machine *machine = &doctor->machine;
	size_t online = 0, fit = 0;
	char *list, *at;

	if (!machine->nr_devices) {
		/* Without the right modules there is nothing to be learnt from that. */
		if (!doctor->problems)
			report(doctor, "boot with firmware that describes them; see dmesg",
			       "no CoreSight devices have been found");
		return;
	}
	list = machine_text(machine, CPU_DIR "/online");
	for (at = list; at && *at >= '0' && *at <= '9'; at += *at == ',') {
		long first = strtol(at, &at, 10), last = first;

		if (*at == '-')
			last = strtol(at + 1, &at, 10);
		for (long cpu = first; cpu <= last && cpu <= 0xffff; cpu++, online++)
			fit += check_cpu(doctor, cpu);
	}
	free(list);
	if (fit)
		report(doctor, NULL, "%zu of %zu online CPUs can be traced", fit, online);
}

static void check_perf(struct doctor *doctor)
{
	FILE *perf = popen("perf version --build-options 2>/dev/null", "re");
	bool decodes = false, answered = false;
	char line[256];

	while (perf && fgets(line, sizeof(line), perf)) {
		answered = true;
		decodes |= strstr(line, "libopencsd") && strstr(line, "[ on");
	}
	if (!perf || pclose(perf) || !answered)
		report(doctor, "install it: on Debian, linux-perf", "perf is not installed");
	else if (!decodes && !doctor->only_problems)
		report(doctor, "read recordings with cstrace, or build perf with CORESIGHT=1",
		       "perf was built without OpenCSD: it can record but not decode");
	else
		report(doctor, NULL, "perf can decode CoreSight trace");
}

/* On standard error. Returns whether there is any. */
bool doctor_tell_problems(void)
{
	struct doctor doctor = {
		.out = stderr,
		.privileged = is_privileged(),
		.only_problems = true,
	};

	machine_read(&doctor.machine, "");
	check_modules(&doctor);
	check_cpus(&doctor);
	check_permissions(&doctor);
	check_perf(&doctor);
	machine_free(&doctor.machine);
	return doctor.problems;
}

static int run_doctor(const struct options *options)
{
	struct doctor doctor = { .out = options->out, .privileged = is_privileged() };

	machine_read(&doctor.machine, options->root);
	check_modules(&doctor);
	check_cpus(&doctor);
	check_context_ids(&doctor);
	check_permissions(&doctor);
	check_perf(&doctor);
	machine_free(&doctor.machine);
	if (doctor.problems)
		fprintf(doctor.out, "%u problem%s\n", doctor.problems,
			doctor.problems == 1 ? "" : "s");
	else
		fputs("this machine can trace\n", doctor.out);
	return doctor.problems ? EXIT_FAILURE : EXIT_SUCCESS;
}

DEFINE_COMMAND(doctor) = {
	.name = "doctor",
	.rank = 100,
	.operands = "",
	.summary = "whether this machine can trace and, if not, what to do",
	.details = "Check the modules, each CPU's tracer and sink, your permissions and perf,\n"
		   "and give a remedy for each problem. Exits 1 if there is one.\n",
	.options = "root output",
	.inspect = run_doctor,
};
