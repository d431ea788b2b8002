// SPDX-License-Identifier: GPL-2.0-only
/*
 * stress redirect thread|inherit [TYPE]
 *
 * Records a loop on each CPU, with an event that has no CPU, into an AUX buffer
 * that another event has set up: one of ours that an exec has removed, or a
 * running one of the PMU with that TYPE. A software event stands between the
 * two, so that perf does not compare them.
 */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "recording.h"
#include "stress.h"

#define KEPT_FD		100
#define AUX_PAGES	32

static void open_into(struct cs_event *event, struct perf_event_attr attr, int output)
{
	must(cs_event_open(event, &attr, 0, -1), "opening an event");
	if (ioctl(event->fd, PERF_EVENT_IOC_SET_OUTPUT, output))
		err(1, "redirecting an event");
}

static struct perf_event_attr dummy_like(struct perf_event_attr attr)
{
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	return attr;
}

/* A task can have only one of our events, but a removed one does not count. */
static int removed_event(struct perf_event_attr attr, const char *mode)
{
	struct cs_event event;

	if (fcntl(KEPT_FD, F_GETFD) >= 0)
		return KEPT_FD;

	attr.remove_on_exec = 1;
	must(cs_event_open(&event, &attr, 0, -1), "opening the first event");
	if (dup2(event.fd, KEPT_FD) >= 0)
		execl("/proc/self/exe", "stress", "redirect", mode, NULL);
	err(1, "starting again");
}

static int running_event(struct perf_event_attr attr, unsigned int type)
{
	struct cs_event event;

	attr.type = type;
	attr.disabled = 0;
	must(cs_event_open(&event, &attr, 0, -1), "opening the other PMU");
	return event.fd;
}

void command_redirect(char **args)
{
	struct recording recording = { .mode = mode_named(args[0]), .aux_pages = AUX_PAGES };
	struct cs_event maker = {}, between, ours;
	struct perf_event_attr attr;

	must(cs_attr_init(&attr), "the PMU");
	maker.fd = args[1] ? running_event(attr, number(args[1])) : removed_event(attr, args[0]);
	must(cs_event_map(&maker, 8, AUX_PAGES, false), "making the buffer");

	open_into(&between, dummy_like(attr), maker.fd);
	attr.inherit = recording.mode == MODE_INHERIT;
	open_into(&ours, attr, between.fd);

	decode_prepare();
	recording.event = maker;
	recording.event.fd = ours.fd;
	recording.found.owner = loops_claim();
	must(cs_event_enable(&ours), "enable");
	for (int cpu = 0; cpu < cpu_count() && cpu < LOOPS_PER_OWNER; cpu++)
		if (move_to(cpu))
			recording_loop(&recording, cpu);
	recording_finish(&recording);
	recording_print(&recording, stdout);
}

static int module_users(void)
{
	char line[32];

	must(read_line(PARAMETERS_DIR "/../refcnt", line, sizeof(line)), "refcnt");
	return (int)number(line);
}

/* Prints how many users the module gains by a buffer whose event is gone, and keeps after. */
void command_outlive(char **args)
{
	int before = module_users();
	struct perf_event_attr attr;
	struct cs_event ours, other;

	(void)args;
	must(cs_attr_init(&attr), "the PMU");
	must(cs_event_open(&ours, &attr, 0, -1), "opening an event");
	must(cs_event_map(&ours, 8, AUX_PAGES, false), "making the buffer");
	open_into(&other, dummy_like(attr), ours.fd);
	must(cs_event_map(&other, 8, AUX_PAGES, false), "mapping it through another event");

	cs_event_close(&ours);
	printf("%d ", module_users() - before);
	cs_event_close(&other);
	printf("%d\n", module_users() - before);
}
