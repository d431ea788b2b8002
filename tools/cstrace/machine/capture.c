// SPDX-License-Identifier: GPL-2.0-only
/*
 * cstrace capture: the timeline that led up to a call. perf records into rings that
 * are overwritten, and a stop filter freezes the trace of the CPU that reaches the
 * trigger. What the other CPUs add before perf has ended is cut off by its time.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "machine/tracee.h"
#include "report/timeline.h"

#define DEFAULT_OUTPUT	"capture.pftrace"
#define POLL_MS		2

struct perf {
	pid_t pid;
	int control;		/* closes when it ends */
};

struct search {
	const struct tracee *tracee;
	u64 timestamp;		/* the last one before the trigger's first call, or 0 */
};

static void exec_perf(const struct options *options, const struct tracee *tracee, int control)
{
	if (!fcntl(control, F_SETFD, 0))
		execlp("perf", "perf", "record", "--quiet", "--no-bpf-event", "--snapshot=e",
		       "--event=cs_etm/timestamp/u",
		       format("--filter=%s", tracee_filter(tracee)),
		       format("--pid=%d", tracee->pid),
		       format("--control=fd:%d,%d", control, control),
		       format("--output=%s", options->files[0]),
		       options->buffer ? format("--mmap-pages=,%s", options->buffer) : NULL, NULL);
	complain("cannot run perf: %s", strerror(errno));
	_exit(EXIT_UNREADABLE);
}

/* Returns once it records. */
static int start_perf(struct perf *perf, const struct options *options, const struct tracee *tracee)
{
	static const char ping[] = "ping\n";
	char answer[16];
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return complain("cannot run perf: %s", strerror(errno));
	perf->control = ends[0];
	perf->pid = fork();
	if (!perf->pid)
		exec_perf(options, tracee, ends[1]);
	close(ends[1]);
	if (perf->pid > 0 && send(perf->control, ping, strlen(ping), MSG_NOSIGNAL) > 0 &&
	    read(perf->control, answer, sizeof(answer)) > 0)
		return 0;
	close(perf->control);
	if (perf->pid > 0)
		waitpid(perf->pid, NULL, 0);
	return complain("perf did not start to record; try \"cstrace doctor\" and dmesg");
}

static int stop_perf(struct perf *perf)
{
	int status = 0;

	kill(perf->pid, SIGINT);
	while (waitpid(perf->pid, &status, 0) < 0 && errno == EINTR)
		;
	close(perf->control);
	/* perf ends by the signal that stopped it, once it has saved the trace. */
	if (WIFSIGNALED(status) ? WTERMSIG(status) == SIGINT : !WEXITSTATUS(status))
		return 0;
	return complain("perf failed while it recorded");
}

/* It is enough that the signal ends poll(). */
static void on_signal(int number)
{
}

static int record(const struct options *options, struct tracee *tracee)
{
	struct sigaction action = { .sa_handler = on_signal }, old_int, old_term;
	struct pollfd ended = { .events = POLLIN };
	struct perf perf = {};
	int err;

	if (start_perf(&perf, options, tracee))
		return -1;
	ended.fd = perf.control;
	sigaction(SIGINT, &action, &old_int);
	sigaction(SIGTERM, &action, &old_term);
	tracee_has_triggered(tracee);
	complain("waiting for %s in process %d", options->trigger, tracee->pid);
	tracee_release(tracee);
	while (!poll(&ended, 1, POLL_MS) && !tracee_has_triggered(tracee))
		;
	tracee_has_triggered(tracee);
	tracee_unwatch(tracee);
	err = stop_perf(&perf);
	sigaction(SIGINT, &old_int, NULL);
	sigaction(SIGTERM, &old_term, NULL);
	return err;
}

static void keep_earlier(u64 *earliest, u64 timestamp)
{
	if (timestamp && (!*earliest || timestamp < *earliest))
		*earliest = timestamp;
}

static void on_event(struct scan *scan, const struct event *event)
{
	const struct tracee *tracee = ((struct search *)scan->shared)->tracee;

	if ((event->type == EVENT_BRANCH || event->type == EVENT_RESUME) &&
	    tracee_is_trigger(tracee, event->to.image, event->to.offset))
		keep_earlier(scan->state, scan->timestamp);
}

static void finish(struct scan *scan)
{
	keep_earlier(&((struct search *)scan->shared)->timestamp, *(u64 *)scan->state);
}

/* Select the trace up to the trigger, and say whether that was reached. */
static bool cut_at_trigger(struct decoder *decoder, struct options *options,
			   const struct tracee *tracee)
{
	static const struct scanner scanner = {
		.detail = DETAIL_CALLS,
		.quiet = true,
		.state_size = sizeof(u64),
		.event = on_event,
		.finish = finish,
	};
	const struct clock *clock = decoder_clock(decoder);
	struct search search = { .tracee = tracee };
	char *period, text[CLOCK_TEXT_MAX];

	decoder_scan(decoder, &scanner, &search);
	/* No branch need lead to an inlined copy, but the trace of its CPU ends there. */
	if (!search.timestamp && tracee->triggered) {
		complain("%s was called", options->trigger);
		return true;
	}
	if (!search.timestamp) {
		complain("warning: no call of %s was traced; the timeline has the newest trace",
			 options->trigger);
		return false;
	}
	period = format(",%s", clock_time_text(clock, clock_time(clock, search.timestamp), text));
	selection_set_time(&options->selection, period);
	complain("%s was called; for other reports, select --time %s in %s", options->trigger,
		 period, options->files[0]);
	free(period);
	return true;
}

static int write_timeline(struct options *options, const struct tracee *tracee)
{
	int status = EXIT_UNREADABLE;
	struct decoder *decoder = report_open(options->files[0], options);
	bool triggered;

	if (!decoder)
		return status;
	triggered = cut_at_trigger(decoder, options, tracee);
	if (!output_open(options)) {
		timeline_write(decoder, options);
		status = output_close(options, triggered ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	if (status != EXIT_UNREADABLE)
		complain("wrote %s%s", options->output,
			 tracee->is_child ? "; the command is left to end" : "");
	report_close(&decoder, 1);
	return status;
}

static int run_capture(struct options *given)
{
	const char *output = given->output ?: DEFAULT_OUTPUT, *suffix = strrchr(output, '.');
	char *recording = format("%s.data", strcmp(output, "-") ? output : DEFAULT_OUTPUT);
	struct options options = *given;
	struct tracee tracee = {};
	int status = EXIT_UNREADABLE;

	options.output = output;
	options.files = (const char **)&recording;
	options.nr_files = 1;
	options.selection = (struct selection){};
	if (!options.format)
		options.format = suffix && !strcmp(suffix, ".json") ? "json" : "perfetto";
	if (!given->command)
		tracee.pid = (pid_t)given->selection.pids.ranges->first;
	if ((!given->command || !tracee_start(&tracee, given->command)) &&
	    !tracee_find_trigger(&tracee, given->trigger, given->selection.object) &&
	    !record(&options, &tracee))
		status = write_timeline(&options, &tracee);
	tracee_finish(&tracee);
	free(recording);
	return status;
}

static int vet(const struct options *options)
{
	const struct number_list *pids = &options->selection.pids;

	if (!options->trigger)
		return complain("capture needs --trigger SYMBOL");
	if (pids->nr + !!options->command != 1 ||
	    (pids->nr && pids->ranges->first != pids->ranges->last))
		return complain("capture needs either one -p PID or a command");
	return timeline_vet(options);
}

DEFINE_COMMAND(capture) = {
	.name = "capture",
	.rank = 80,
	.operands = "--trigger SYMBOL (-p PID | -- COMMAND...)",
	.summary = "record a program, and write the timeline that led up to a call",
	.details = "Run perf until the trigger is called, and write the timeline up to then to\n"
		   "OUT, which is " DEFAULT_OUTPUT " by default. The recording is kept as\n"
		   "OUT.data. --object names the trigger's library. The formats are:\n"
		   "  perfetto  the default\n"
		   "  json      the default if OUT ends in .json\n",
	.options = "trigger pid object buffer format timestamp-hz output jobs",
	.vet = vet,
	.run = run_capture,
};
