// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "file.h"
#include "machine/doctor.h"
#include "machine/family.h"
#include "machine/keeper.h"
#include "machine/machine.h"
#include "machine/perf.h"
#include "machine/rate.h"
#include "machine/recorder.h"

#define PING_MS		50	/* how stale trace may get in perf's buffers */
#define WATCH_MS	2	/* how soon a program is held back, or a trigger is noticed */
#define INSPECT_MS	250	/* between two searches for patched code */
#define PIPE_BYTES	BIT(20)	/* the most that a plain user gets */
#define DECODER_NICE	5	/* perf must get a CPU first */

/* For each CPU. */
#define STREAM_BUFFER	BIT(24)
#define HELD_BUFFER	BIT(23)
#define SNAPSHOT_BUFFER	BIT(22)

/* What the decoding thread asks of the recorder's. */
enum { WANTS_BEGIN = 1, WANTS_STOP = 2, WANTS_FINISH = 4 };

static struct recorder {
	struct live live;
	struct perf_plan plan;
	const struct options *options;
	struct trigger *trigger;	/* or NULL */
	bool no_loss, is_spooled, follows_daemons;
	sigset_t signals, old_mask;

	pthread_t thread;
	bool has_thread;
	sem_t started, ended;
	int wakeup, wants;

	/* The thread's own. */
	struct family family;
	struct keeper keeper;
	struct perf perf;
	struct ids listed, latecomers;	/* the processes that perf was given, and those born then */
	char *name, *kernel_directory, *symfs;
	bool failed, is_stopping, interrupted;
	u64 began, pinged, inspected;	/* in ms */
} recorder;

static u64 now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Whether @period has passed since *@last, which then moves on. */
static bool is_due(u64 *last, u64 period)
{
	u64 now = now_ms();

	if (now - *last < period)
		return false;
	*last = now;
	return true;
}

static void ask_for(int wish)
{
	__atomic_fetch_or(&recorder.wants, wish, __ATOMIC_SEQ_CST);
	eventfd_write(recorder.wakeup, 1);
}

static bool is_asked_for(int wish)
{
	return __atomic_load_n(&recorder.wants, __ATOMIC_SEQ_CST) & wish;
}

static void inspect(void)
{
	struct ids processes = family_processes(&recorder.family);

	for (size_t i = 0; i < processes.nr && !recorder.live.patched; i++)
		__atomic_store_n(&recorder.live.patched, proc_find_patched(processes.list[i]),
				 __ATOMIC_RELEASE);
	free(processes.list);
}

/* perf answers when it has stopped the tracers, and answers again when it has written. */
static void take_snapshot(void *unused)
{
	inspect();
	if (!recorder.is_stopping && perf_ask(&recorder.perf, "snapshot"))
		perf_ask(&recorder.perf, "ping");
}

static void stop(void)
{
	if (recorder.is_stopping)
		return;
	inspect();
	if (recorder.family.on_ending && recorder.family.has_begun && !recorder.family.has_ended &&
	    !recorder.family.fatal.number && !is_asked_for(WANTS_FINISH))
		take_snapshot(NULL);
	recorder.is_stopping = true;
	perf_tell(&recorder.perf, "stop");
}

/* How full the pipe is, from 0 to 1. */
static double pipe_share(void)
{
	int waiting = 0;

	ioctl(recorder.live.fd, FIONREAD, &waiting);
	return (double)waiting / fcntl(recorder.live.fd, F_GETPIPE_SZ);
}

/* A full pipe means that perf has to wait for the decoder, and the trace piles up. */
static void hold_or_release(void)
{
	struct family *family = &recorder.family;
	double share = pipe_share();

	if (recorder.is_stopping || share < 0.25)
		family_release(family);
	else if (share > 0.5 || family->is_holding)
		family_hold(family);
}

static void take_signal(int fd)
{
	struct signalfd_siginfo info;

	if (read(fd, &info, sizeof(info)) != sizeof(info))
		return;
	if (info.ssi_signo == SIGCHLD) {
		family_reap(&recorder.family);
		return;
	}
	/* That key is the program's: Java, for one, lists its threads and runs on. */
	if (info.ssi_signo == SIGQUIT && recorder.options->command)
		return;
	if (recorder.interrupted)
		_exit(128 + (int)info.ssi_signo);
	recorder.interrupted = true;
}

/* The watch starts when the trigger's file is first seen mapped. */
static bool has_triggered(void)
{
	struct trigger *trigger = recorder.trigger;

	if (trigger && (!trigger_is_watched(trigger) || trigger->nr_rings)) {
		struct ids processes = family_processes(&recorder.family);

		if (trigger_is_watched(trigger))
			trigger_take_hits(trigger, &processes);
		else
			trigger_watch(trigger, &processes);
		free(processes.list);
	}
	return trigger && trigger_was_called(trigger);
}

static void note_latecomers(void)
{
	struct ids processes = family_processes(&recorder.family);

	proc_drop_ended(&processes);
	for (size_t i = 0; i < processes.nr; i++)
		if (!ids_have(&recorder.listed, processes.list[i]))
			ids_add(&recorder.latecomers, processes.list[i]);
	free(processes.list);
}

static void let_run(void)
{
	const struct options *options = recorder.options;

	if (options->attach.nr)
		note_latecomers();
	has_triggered();
	recorder.began = now_ms();
	family_begin(&recorder.family);
	if (recorder.trigger)
		complain("waiting for %s in %s", options->trigger, recorder.name);
	else if (!options->command && !options->duration)
		complain("tracing %s; Ctrl-C ends that", recorder.name);
}

static bool is_over(void)
{
	double duration = recorder.options->duration;

	if (recorder.interrupted || is_asked_for(WANTS_STOP | WANTS_FINISH) ||
	    (recorder.family.has_ended && !recorder.follows_daemons))
		return true;
	/* A service outlives a worker that has crashed. */
	if (recorder.family.fatal.number && !recorder.family.child)
		return true;
	return recorder.family.has_begun &&
	       (has_triggered() ||
		(duration && (double)(now_ms() - recorder.began) >= 1000 * duration));
}

static void look_after(void)
{
	const struct family *family = &recorder.family;

	if (!family->has_begun && !recorder.interrupted && is_asked_for(WANTS_BEGIN))
		let_run();
	if (is_over())
		stop();
	if (recorder.no_loss && family->has_begun)
		hold_or_release();
	if (!recorder.is_spooled && !recorder.perf.unanswered && is_due(&recorder.pinged, PING_MS))
		perf_tell(&recorder.perf, "ping");
	if (!recorder.is_stopping && !recorder.trigger && is_due(&recorder.inspected, INSPECT_MS))
		inspect();
}

static void wait_for_news(int signals, int timeout)
{
	struct pollfd fds[] = {
		{ signals, POLLIN, 0 },
		{ recorder.wakeup, POLLIN, 0 },
		{ recorder.keeper.wakeup, POLLIN, 0 },
		{ recorder.perf.has_ended ? -1 : recorder.perf.control, POLLIN, 0 },
	};
	eventfd_t unused;

	poll(fds, ARRAY_SIZE(fds), timeout);
	if (fds[2].revents)
		keeper_collect(&recorder.keeper);
	if (fds[3].revents)
		perf_listen(&recorder.perf);
	if (fds[1].revents)
		eventfd_read(recorder.wakeup, &unused);
	if (fds[0].revents)
		take_signal(signals);
}

/* A container's programs are at their paths only under its root. */
static char *root_of(pid_t pid)
{
	char *root = format("/proc/%d/root", pid);
	struct stat ours, theirs;

	if (!stat("/", &ours) && !stat(root, &theirs) &&
	    (ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino))
		return root;
	free(root);
	return NULL;
}

static int prepare(void)
{
	struct ids processes = family_processes(&recorder.family);
	const struct options *options = recorder.options;
	struct rlimit files;
	int err = 0;

	/* perf opens an event for each thread and CPU, and the keeper holds files. */
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	if (recorder.family.child)
		keeper_follow(&recorder.keeper, recorder.family.child);
	else if (processes.nr)
		recorder.symfs = root_of(*processes.list);
	if (recorder.trigger) {
		err = trigger_find(recorder.trigger, &processes, options);
		recorder.plan.filter = recorder.trigger->filter;
	} else if (options->selection.symbol && options->attach.nr && !options->kernel &&
		   !recorder.symfs) {
		whereabouts_vet(&processes, options);
	}
	for (size_t i = 0; i < processes.nr; i++)
		keeper_take_mapped(&recorder.keeper, processes.list[i]);
	free(processes.list);
	return err;
}

/* perf answers only after it has written its header, which may be more than the pipe holds. */
static bool has_perf_started(void)
{
	struct pollfd answer = { recorder.perf.control, POLLIN, 0 };

	perf_tell(&recorder.perf, "ping");
	while (poll(&answer, 1, PING_MS) <= 0)
		if (!recorder.is_spooled && pipe_share() > 0.25)
			return true;
	perf_listen(&recorder.perf);
	return !recorder.perf.has_ended;
}

/* Only -a, which lists no processes, has a stream that is not a pipe. */
static void discard_header(void)
{
	char unused[PIPE_BUF];

	if (recorder.plan.file)
		unlink(recorder.plan.file);
	else
		while (pipe_share() > 0 && read(recorder.live.fd, unused, sizeof(unused)) > 0)
			;
}

/* perf gives up if one of its processes ends while it starts. */
static int start_perf(void)
{
	recorder.listed = family_processes(&recorder.family);
	while (!perf_start(&recorder.perf, &recorder.plan)) {
		if (has_perf_started()) {
			ids_add(&recorder.family.helpers, recorder.perf.pid);
			return 0;
		}
		waitpid(recorder.perf.pid, NULL, 0);
		if (!recorder.plan.processes || !proc_drop_ended(&recorder.listed)) {
			perf_explain(&recorder.perf);
			break;
		}
		perf_close(&recorder.perf);
		discard_header();
	}
	return -1;
}

static int start(void)
{
	char **command = recorder.options->command;
	pid_t sweeper = 0;

	if ((command && family_start(&recorder.family, command, &recorder.old_mask)) ||
	    prepare() || start_perf())
		return -1;
	/* The kernel patches itself when perf starts, so its code is copied afterwards. */
	if (recorder.plan.kernel && !recorder.plan.file) {
		recorder.kernel_directory = perf_copy_kernel(&sweeper);
		ids_add(&recorder.family.helpers, sweeper);
		if (!recorder.kernel_directory)
			return -1;
	}
	recorder.live.kernel_directory = recorder.kernel_directory;
	recorder.live.symfs = recorder.symfs;
	return 0;
}

/* perf may end by itself, a moment before the command is seen to. */
static bool waits_for_command(void)
{
	const struct family *family = &recorder.family;

	return family->child && family->has_begun && !family->has_ended && !recorder.interrupted &&
	       recorder.perf.has_ended && (recorder.trigger || !recorder.is_stopping);
}

/* A stream has no mark at its end, so only perf's status tells whether all is there. */
static void learn_end_of_perf(void)
{
	int status = recorder.family.helper_status;

	waitpid(recorder.perf.pid, &status, 0);
	recorder.live.broke_off = status;
	if (status)
		perf_explain_end(&recorder.perf, status);
	if (status && recorder.is_spooled && !recorder.plan.file)
		complain("with -a the trace waits in TMPDIR; --duration and --strobe limit it");
}

static void *run(void *unused)
{
	int signals = signalfd(-1, &recorder.signals, SFD_CLOEXEC);
	struct perf *perf = &recorder.perf;

	recorder.failed = start();
	sem_post(&recorder.started);
	while (!recorder.failed && !perf->has_ended && !is_asked_for(WANTS_FINISH)) {
		if (perf->has_answered)
			look_after();
		wait_for_news(signals, recorder.no_loss || recorder.trigger ? WATCH_MS : PING_MS);
	}
	if (recorder.trigger) {
		trigger_was_called(recorder.trigger);
		trigger_unwatch(recorder.trigger);
	}
	family_release(&recorder.family);
	family_reap(&recorder.family);
	if (!recorder.failed && perf->has_ended)
		learn_end_of_perf();
	/* The stream ends only when we close our end too, so the decoder learns this in time. */
	recorder.live.signal = recorder.family.fatal;
	recorder.live.latecomers = recorder.latecomers.list;
	recorder.live.nr_latecomers = recorder.latecomers.nr;
	if (!recorder.plan.file && !recorder.is_spooled)
		close(recorder.plan.stream);
	sem_post(&recorder.ended);

	while (!is_asked_for(WANTS_FINISH) || waits_for_command())
		wait_for_news(signals, -1);
	family_finish(&recorder.family);
	close(signals);
	return NULL;
}

static void begin(void *unused)
{
	ask_for(WANTS_BEGIN);
}

static int open_kept(void *unused, const char *path, size_t nth)
{
	return recorder.symfs ? -1 : keeper_open(&recorder.keeper, path, nth);
}

static int vet_rights(const struct options *options)
{
	const struct machine machine = { .root = "" };
	char *paranoia = machine_text(&machine, "/proc/sys/kernel/perf_event_paranoid");

	if (take_number(paranoia, 2) > 0 && options->all && !is_privileged())
		return complain("-a needs root, or sysctl kernel.perf_event_paranoid=0");
	if (options->kernel && access("/proc/kcore", R_OK))
		return complain("--kernel needs the kernel's code in /proc/kcore: %s; run as root",
				strerror(errno));
	return 0;
}

/* The output is opened late, and a live run cannot be read again. */
static int vet_output(const char *output)
{
	char *directory;
	int err;

	if (!output || !strcmp(output, "-") || !access(output, W_OK))
		return 0;
	directory = format("%.*s.", (int)(basename(output) - output), output);
	err = errno != ENOENT || access(directory, W_OK) ?
	      complain("%s: %s", output, strerror(errno)) : 0;
	free(directory);
	return err;
}

static int choose_processes(const struct options *options)
{
	const struct number_list *pids = &options->attach;

	for (size_t i = 0; i < pids->nr; i++) {
		long pid = pids->ranges[i].first;

		if (pid != pids->ranges[i].last || pid > INT_MAX)
			return complain("-p takes single processes to attach to, not ranges");
		if (kill((pid_t)pid, 0))
			return complain("process %ld: %s", pid, strerror(errno));
		ids_add(&recorder.family.roots, (pid_t)pid);
	}
	if (options->command)
		recorder.name = format("%s", *options->command);
	else if (options->all)
		recorder.name = format("all CPUs");
	else
		recorder.name = format("process %ld", pids->ranges->first);
	make_printable(recorder.name);
	return 0;
}

static int open_stream(void)
{
	int ends[2];

	if (recorder.is_spooled) {
		ends[0] = file_temporary();
		ends[1] = ends[0];
	} else if (pipe2(ends, O_CLOEXEC)) {
		return complain("cannot make a pipe: %s", strerror(errno));
	}
	fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
	recorder.live.fd = ends[0];
	recorder.plan.stream = ends[1];
	return ends[0] < 0 ? -1 : 0;
}

/* Returns once perf records or, if the trace goes to a file, once it has ended. */
static struct live *launch(const struct options *options)
{
	static const int signals[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	struct sigaction hangup;

	recorder.live = (struct live){ .fd = -1, .begin = begin, .open_kept = open_kept };
	recorder.perf.has_ended = true;
	recorder.options = options;
	recorder.plan.processes = options->all ? NULL : &recorder.listed;
	recorder.plan.buffer = options->buffer;
	recorder.plan.kernel = options->kernel;
	recorder.plan.strobe = options->strobe;
	recorder.plan.cycles = options->by == BY_CYCLES;
	if (vet_rights(options) || vet_output(options->output) || choose_processes(options) ||
	    (!recorder.plan.file && open_stream()))
		return NULL;
	recorder.live.name = recorder.name;
	recorder.live.is_endless = recorder.follows_daemons;
	recorder.live.timestamp_hz = options->timestamp_hz ?: measure_timestamp_rate();

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaddset(&recorder.signals, signals[i]);
	/* As under nohup. Once it is blocked, we would get it all the same. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler == SIG_IGN)
		sigdelset(&recorder.signals, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &recorder.signals, &recorder.old_mask);
	sem_init(&recorder.started, 0, 0);
	sem_init(&recorder.ended, 0, 0);
	recorder.wakeup = eventfd(0, EFD_CLOEXEC);
	keeper_start(&recorder.keeper);
	errno = pthread_create(&recorder.thread, NULL, run, NULL);
	recorder.has_thread = !errno;
	if (!recorder.has_thread) {
		complain("cannot start a thread: %s", strerror(errno));
		return NULL;
	}
	sem_wait(&recorder.started);
	if (recorder.is_spooled) {
		begin(NULL);
		sem_wait(&recorder.ended);
	}
	if (recorder.failed)
		return NULL;
	/* On Linux that is for this thread, and for those that it starts. */
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + DECODER_NICE);
	return &recorder.live;
}

/* Start the recording that suits the report. NULL on failure, whose cause has been printed. */
struct live *recorder_start(const struct options *options)
{
	const struct command *command = options->chosen;
	bool is_coverage = options->format && !strcmp(options->format, "lcov");

	/* On all CPUs, decoding would be traced too, and would make more trace than it uses up. */
	recorder.is_spooled = options->all;
	recorder.plan.snapshot = command->wants_ending;
	recorder.plan.snapshot_at_end = options->all;
	recorder.no_loss = !recorder.is_spooled && !recorder.plan.snapshot &&
			   (options->no_loss || (is_coverage && options->command));
	recorder.follows_daemons = command->follows_daemons && !options->all;
	recorder.plan.usual_buffer = recorder.plan.snapshot ? SNAPSHOT_BUFFER :
				     recorder.no_loss ? HELD_BUFFER : STREAM_BUFFER;
	if (recorder.plan.snapshot && !options->all)
		recorder.family.on_ending = take_snapshot;
	return launch(options);
}

/*
 * Record into @file: all up to the end, or a snapshot that ends at the options' trigger.
 * Then @trigger is filled in. What it returns has no stream.
 */
struct live *recorder_run(const struct options *options, const char *file, struct trigger *trigger)
{
	recorder.trigger = trigger;
	recorder.follows_daemons = trigger;
	recorder.plan.snapshot = trigger;
	recorder.plan.snapshot_at_end = trigger;
	recorder.is_spooled = true;
	recorder.plan.file = file;
	recorder.plan.usual_buffer = trigger ? SNAPSHOT_BUFFER : STREAM_BUFFER;
	return launch(options);
}

/* The stream will end soon. Any thread may call. */
void recorder_stop(void)
{
	ask_for(WANTS_STOP);
}

static int tell_end_of_command(int status)
{
	int ending = recorder.family.status;

	if (!recorder.family.has_ended) {
		complain("%s runs on, as process %d", recorder.name, recorder.family.child);
	} else if (WIFSIGNALED(ending)) {
		complain("%s was killed by SIG%s", recorder.name,
			 sigabbrev_np(WTERMSIG(ending)) ?: "RT");
		return status ?: 128 + WTERMSIG(ending);
	} else if (WEXITSTATUS(ending)) {
		complain("%s exited with status %d", recorder.name, WEXITSTATUS(ending));
		return status ?: WEXITSTATUS(ending);
	}
	return status;
}

/* To be called last, with the report's exit status. If that is 0, returns the command's. */
int recorder_finish(int status)
{
	const struct options *options = recorder.options;

	if (!recorder.has_thread)
		return status;
	ask_for(WANTS_FINISH);
	pthread_join(recorder.thread, NULL);
	if (recorder.live.causes & (BIT(GAP_FULL) | BIT(GAP_RECORDS_LOST)))
		complain("warning: %s fell behind; try %sa larger --buffer",
			 recorder.is_spooled ? "writing" : "decoding",
			 recorder.no_loss || recorder.is_spooled ? "" : "--no-loss, or ");
	if (status == EXIT_UNREADABLE && options->selection.symbol && options->command &&
	    recorder.family.has_begun)
		whereabouts_hint_at_kernel(options->selection.symbol, options);
	if (recorder.family.child && recorder.family.has_begun && !recorder.trigger)
		status = tell_end_of_command(status);
	if (recorder.perf.pid)
		perf_close(&recorder.perf);
	keeper_stop(&recorder.keeper);
	free(recorder.listed.list);
	free(recorder.latecomers.list);
	free(recorder.live.patched);
	free(recorder.kernel_directory);
	free(recorder.symfs);
	free(recorder.name);
	return status;
}
