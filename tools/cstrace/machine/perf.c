// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>

#include "machine/doctor.h"
#include "machine/perf.h"

#define MAX_WORDS	24
#define ALL_BUFFERS	BIT(28)	/* of a large machine together, unless the user says */
#define LEAST_BUFFER	BIT(17)
#define STROBE_WINDOW	5000	/* cycles */

/* A plain user may lock half a MiB for each CPU, which the records take, and RLIMIT_MEMLOCK. */
static char *buffer_option(const struct perf_plan *plan)
{
	bool privileged = is_privileged();
	u64 all = ALL_BUFFERS, size = plan->usual_buffer;
	struct rlimit limit;

	if (!privileged && !getrlimit(RLIMIT_MEMLOCK, &limit))
		all = min_u64(all, limit.rlim_cur);
	while (size > LEAST_BUFFER && size * get_nprocs() > all)
		size /= 2;
	if (plan->buffer)
		return format("--mmap-pages=%s,%s", privileged ? "1M" : "256K", plan->buffer);
	return format("--mmap-pages=%s,%lluK", privileged ? "1M" : "256K", size / 1024);
}

static char *event_option(const struct perf_plan *plan)
{
	char *strobe = format(",strobe_window=%d,strobe_period=%u", STROBE_WINDOW, plan->strobe);
	char *option = format("--event=cs_etm/timestamp=1%s%s/%s", plan->cycles ? ",cycacc" : "",
			      plan->strobe ? strobe : "", plan->kernel ? "" : "u");

	free(strobe);
	return option;
}

static char *target_option(const struct ids *processes)
{
	char *option = format("%s", processes ? "--pid" : "--all-cpus");

	for (size_t i = 0; processes && i < processes->nr; i++) {
		char *longer = format("%s%c%d", option, i ? ',' : '=', processes->list[i]);

		free(option);
		option = longer;
	}
	return option;
}

/* Run @words in a session of their own, out of reach of the terminal's signals. */
static pid_t spawn(char **words, int input, int output, int errors, int death_signal)
{
	pid_t parent = getpid(), pid = fork();
	sigset_t none;

	if (pid)
		return pid;
	sigemptyset(&none);
	if (setsid() >= 0 && !prctl(PR_SET_PDEATHSIG, death_signal) &&
	    (!death_signal || getppid() == parent) && !sigprocmask(SIG_SETMASK, &none, NULL) &&
	    dup2(errors, STDERR_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
	    dup2(input, STDIN_FILENO) >= 0)
		execvp(*words, words);
	dprintf(STDERR_FILENO, "cannot run %s: %s\n", *words, strerror(errno));
	_exit(EXIT_UNREADABLE);
}

static void make_words(char **word, const struct perf_plan *plan)
{
	static const char * const always[] = {
		"perf", "record", "--no-bpf-event", "--buildid-mmap", "--no-buildid-cache",
		"--control=fd:0,0",
	};

	for (size_t i = 0; i < ARRAY_SIZE(always); i++)
		*word++ = format("%s", always[i]);
	*word++ = format("--output=%s", plan->file ?: "-");
	*word++ = event_option(plan);
	if (plan->filter)
		*word++ = format("--filter=%s", plan->filter);
	*word++ = buffer_option(plan);
	*word++ = target_option(plan->processes);
	if (plan->snapshot)
		*word++ = format("--snapshot%s", plan->snapshot_at_end ? "=e" : "");
	if (plan->kernel && plan->file)
		*word = format("--kcore");
}

/* It records once it has answered a command. */
int perf_start(struct perf *perf, const struct perf_plan *plan)
{
	char *words[MAX_WORDS] = {};
	int ends[2];

	*perf = (struct perf){
		.control = -1,
		.messages = memfd_create("perf's messages", MFD_CLOEXEC),
		.kernel_log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC),
		.has_ended = true,
	};
	if (perf->kernel_log >= 0)
		lseek(perf->kernel_log, 0, SEEK_END);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return complain("cannot run perf: %s", strerror(errno));
	make_words(words, plan);
	perf->pid = spawn(words, ends[1], plan->file ? perf->messages : plan->stream,
			  perf->messages, SIGKILL);
	perf->control = ends[0];
	perf->has_ended = perf->pid < 0;
	close(ends[1]);
	for (char **word = words; *word; word++)
		free(*word);
	return perf->pid < 0 ? complain("cannot run perf: %s", strerror(errno)) : 0;
}

/* Any command also makes it write what its buffers have. */
void perf_tell(struct perf *perf, const char *command)
{
	char *line = format("%s\n", command);

	perf->unanswered += send(perf->control, line, strlen(line), MSG_NOSIGNAL) > 0;
	free(line);
}

/* Wait for answers, or for its end. */
void perf_listen(struct perf *perf)
{
	char answers[64];
	ssize_t len = TEMP_FAILURE_RETRY(read(perf->control, answers, sizeof(answers)));

	perf->has_ended |= len <= 0;
	perf->has_answered |= len > 0;
	for (ssize_t i = 0; i < len; i++)
		perf->unanswered -= answers[i] == '\n' && perf->unanswered;
}

/* Returns whether it has answered. */
bool perf_ask(struct perf *perf, const char *command)
{
	perf_tell(perf, command);
	while (!perf->has_ended && perf->unanswered)
		perf_listen(perf);
	return !perf->has_ended && perf->has_answered;
}

/* Our drivers log why they refuse an event. Returns whether they have. */
static bool tell_kernel_log(const struct perf *perf)
{
	bool found = false;
	char line[8192];
	ssize_t len;

	while ((len = read(perf->kernel_log, line, sizeof(line) - 1)) > 0) {
		line[len] = '\0';
		line[strcspn(line, "\n")] = '\0';
		if (!strchr(line, ';') || (!strstr(line, "cs_etm") && !strstr(line, "coresight")))
			continue;
		complain("the kernel says: %s", strchr(line, ';') + 1);
		found = true;
	}
	return found;
}

/* Say why it has ended without recording. */
void perf_explain(struct perf *perf)
{
	char text[2048] = {};
	bool known;

	complain("cannot record");
	known = tell_kernel_log(perf);
	known |= doctor_tell_problems();
	if (known || pread(perf->messages, text, sizeof(text) - 1, 0) <= 0)
		return;
	if (strstr(text, "mmap") || strstr(text, "mlock"))
		complain("there is not that much memory to lock; try a smaller --buffer");
	else
		fprintf(stderr, "cstrace: perf says: %s", text);
}

/* Say why it has ended too soon, with @status as wait() gives it. */
void perf_explain_end(const struct perf *perf, int status)
{
	char text[2048] = {};

	if (WIFSIGNALED(status))
		complain("perf was killed by SIG%s", sigabbrev_np(WTERMSIG(status)) ?: "RT");
	else if (pread(perf->messages, text, sizeof(text) - 1, 0) > 0)
		complain("perf has failed: %.*s", (int)strcspn(text, "\n"), text);
	else
		complain("perf has failed, with status %d", WEXITSTATUS(status));
}

void perf_close(struct perf *perf)
{
	close(perf->control);
	close(perf->messages);
	close(perf->kernel_log);
}

/*
 * A new directory with a copy of the kernel's code, for the caller to free, or NULL. A
 * shell, the *@sweeper, removes it when we have ended, however that comes about.
 */
char *perf_copy_kernel(pid_t *sweeper)
{
	char *directory = format("%s/cstrace.%d.%lx", getenv("TMPDIR") ?: "/tmp", getpid(),
				 (unsigned long)arc4random());
	char **sweep = (char *[]){ "sh", "-c", "read -r _; rm -rf -- \"$0\"", directory, NULL };
	char **copy = (char *[]){ "perf", "record", "--no-bpf-event", "--no-buildid", "--synth=no",
				  "--kcore", "--event=dummy:u", "-o", directory, "true", NULL };
	int null = open("/dev/null", O_RDWR | O_CLOEXEC), lifeline[2], status = -1;

	if (null >= 0 && !pipe2(lifeline, O_CLOEXEC)) {
		*sweeper = spawn(sweep, lifeline[0], null, null, 0);
		close(lifeline[0]);
		waitpid(spawn(copy, null, null, null, SIGKILL), &status, 0);
	}
	close(null);
	if (!status)
		return directory;
	complain("perf cannot copy /proc/kcore to %s; see kernel.kptr_restrict, or set TMPDIR",
		 directory);
	free(directory);
	return NULL;
}
