// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "file.h"
#include "machine/family.h"

#define WATCHING	(PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | \
			 PTRACE_O_TRACEEXIT)

#define MAX_FRAMES	256

struct fault {
	struct fatal_signal signal;
	u64 frame[2];		/* X29 and X30 */
};

struct stop {
	pid_t tid;
	int signal;		/* that it was about to get, or 0 */
};

static long trace(enum __ptrace_request request, pid_t tid, long data)
{
	return ptrace(request, tid, NULL, data);
}

static void run_command(char **command, const sigset_t *mask, int gate)
{
	char byte;

	/* The pipe closes when we are attached, or have died. */
	if (read(gate, &byte, sizeof(byte)) >= 0 && !sigprocmask(SIG_SETMASK, mask, NULL))
		execvp(*command, command);
	complain("cannot start %s: %s", *command, strerror(errno));
	_exit(EXIT_UNREADABLE);
}

/* Start the command, with the signal mask @mask, and hold it before its first instruction. */
int family_start(struct family *family, char **command, const sigset_t *mask)
{
	int gate[2], status = 0;
	pid_t child;

	/* What the command leaves behind stays within our sight. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	child = pipe2(gate, O_CLOEXEC) ? -1 : fork();
	if (child < 0)
		return complain("cannot start %s: %s", *command, strerror(errno));
	if (!child) {
		close(gate[1]);
		run_command(command, mask, gate[0]);
	}
	if (trace(PTRACE_SEIZE, child, PTRACE_O_TRACEEXEC | (family->on_ending ? WATCHING : 0))) {
		complain("cannot hold %s with ptrace: %s; use perf record", *command,
			 strerror(errno));
		kill(child, SIGKILL);
	}
	close(gate[0]);
	close(gate[1]);
	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status) &&
	       status >> 16 != PTRACE_EVENT_EXEC)
		trace(PTRACE_CONT, child, status >> 16 ? 0 : WSTOPSIG(status));
	if (!WIFSTOPPED(status))
		return -1;
	family->child = child;
	return 0;
}

/* The caller frees the list. */
struct ids family_processes(const struct family *family)
{
	struct ids all = {}, own = {};

	for (size_t i = 0; i < family->roots.nr; i++)
		ids_add(&all, family->roots.list[i]);
	if (family->child)
		proc_add_children(&own, getpid());
	for (size_t i = 0; i < own.nr; i++)
		if (!ids_have(&family->helpers, own.list[i]))
			ids_add(&all, own.list[i]);
	free(own.list);
	proc_add_descendants(&all);
	return all;
}

static struct ids all_threads(const struct family *family)
{
	struct ids processes = family_processes(family), threads = {};

	for (size_t i = 0; i < processes.nr; i++)
		proc_add_threads(&threads, processes.list[i]);
	free(processes.list);
	return threads;
}

static void resume(const struct family *family, pid_t tid, int signal)
{
	trace(family->on_ending ? PTRACE_CONT : PTRACE_DETACH, tid, signal);
}

static bool seize(struct family *family, pid_t tid, long options)
{
	if (!trace(PTRACE_SEIZE, tid, options))
		return true;
	if (!family->has_warned && errno == EPERM && proc_status(tid, "VmSize:", 10) &&
	    proc_status(tid, "TracerPid:", 10) != (u64)gettid()) {
		family->has_warned = true;
		complain("warning: cannot %s thread %d: %s", options ? "watch" : "hold", tid,
			 "it has a debugger, or see kernel.yama.ptrace_scope");
	}
	return false;
}

/* Let the command run, or start to watch the processes that run already. */
void family_begin(struct family *family)
{
	family->has_begun = true;
	if (family->child) {
		resume(family, family->child, 0);
	} else if (family->on_ending) {
		struct ids threads = all_threads(family);

		for (size_t i = 0; i < threads.nr; i++)
			seize(family, threads.list[i], WATCHING);
		free(threads.list);
	}
}

/*
 * Call it again and again, for the threads that wake. Those that sleep make no trace, and
 * a stop would make some of their system calls fail.
 */
void family_hold(struct family *family)
{
	struct ids threads = all_threads(family);

	family->is_holding = true;
	for (size_t i = 0; i < threads.nr; i++)
		if (proc_state(threads.list[i]) == 'R' && seize(family, threads.list[i], 0))
			trace(PTRACE_INTERRUPT, threads.list[i], 0);
	free(threads.list);
}

/* A thread that has yet to stop is let go when it does. */
void family_release(struct family *family)
{
	family->is_holding = false;
	for (size_t i = 0; i < family->nr_stops; i++)
		resume(family, family->stops[i].tid, family->stops[i].signal);
	family->nr_stops = 0;
}

static bool is_crash_signal(int number)
{
	return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
	       number == SIGABRT || number == SIGTRAP || number == SIGSYS;
}

static void read_frame(pid_t tid, u64 frame[2])
{
	u64 registers[31] = {};

	ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &(struct iovec){ registers, sizeof(registers) });
	memcpy(frame, &registers[29], 2 * sizeof(*frame));
}

/*
 * A handler has its signal blocked, unless it has asked otherwise. Then its chain of
 * frames still leads to the record that the kernel has made of the interrupted code.
 */
static bool is_in_handler(pid_t tid, const struct fault *fault)
{
	u64 blocked = 0, frame[2];
	bool found = false;
	int memory;

	if (tid != fault->signal.tid)
		return false;
	ptrace(PTRACE_GETSIGMASK, tid, sizeof(blocked), &blocked);
	read_frame(tid, frame);
	memory = proc_open(tid, "mem");
	for (int i = 0; i < MAX_FRAMES && !found && file_read(memory, frame, sizeof(frame), *frame);
	     i++)
		found = !memcmp(frame, fault->frame, sizeof(frame));
	close(memory);
	return found || blocked & BIT(fault->signal.number - 1);
}

static pid_t process_of(pid_t tid)
{
	return (pid_t)proc_status(tid, "Tgid:", 10);
}

/* A handler ends its process by sending the signal again, by abort(), or by a second fault. */
static bool follows_from(const struct fault *fault, pid_t tid, const siginfo_t *info)
{
	const struct fatal_signal *first = &fault->signal;
	bool is_same = first->number == info->si_signo;

	if (info->si_code > 0)
		return is_same && first->tid == tid &&
		       first->address == (unsigned long)info->si_addr &&
		       !(proc_status(tid, "SigCgt:", 16) & BIT(first->number - 1));
	return info->si_pid == first->pid && (is_same || is_in_handler(tid, fault));
}

/* Fails if another's signal has killed the thread meanwhile, which then stops at its exit. */
static bool read_signal(pid_t tid, siginfo_t *info)
{
	return !ptrace(PTRACE_GETSIGINFO, tid, NULL, info) &&
	       info->si_code != (SIGTRAP | PTRACE_EVENT_EXIT << 8);
}

static void take_crash_signal(struct family *family, pid_t tid, int number)
{
	pid_t pid = process_of(tid);
	struct fault *fault = table_obtain(&family->faults, pid, 0, sizeof(*fault));
	siginfo_t info = {};

	/* Ask twice: what was read of a thread in between counts only if it is still there. */
	if (!read_signal(tid, &info) || (fault->signal.number && follows_from(fault, tid, &info)) ||
	    !read_signal(tid, &info))
		return;
	fault->signal = (struct fatal_signal){
		.number = number,
		.pid = pid,
		.tid = info.si_code > 0 || info.si_pid == pid ? tid : 0,
		.has_address = info.si_code > 0 && (number == SIGSEGV || number == SIGBUS),
		.address = (unsigned long)info.si_addr,
	};
	read_frame(tid, fault->frame);
	family->on_ending(family->context);
}

/* After the first crash the trace is left as it was at the fault. */
static void take_exit(struct family *family, pid_t tid)
{
	pid_t pid = process_of(tid);
	const struct fault *fault = table_find(&family->faults, pid, 0);
	unsigned long status = 0;

	ptrace(PTRACE_GETEVENTMSG, tid, NULL, &status);
	if (fault && fault->signal.number &&
	    (WIFSIGNALED(status) ? is_crash_signal(WTERMSIG(status)) :
				   status && is_in_handler(tid, fault))) {
		family->fatal = fault->signal;
		return;
	}
	/* The first thread of a process may leave before the others. */
	if ((pid != family->child && !ids_have(&family->roots, pid)) ||
	    (tid != pid && proc_state(pid) != 'Z'))
		return;
	family->on_ending(family->context);
	if (WIFSIGNALED(status))
		family->fatal = (struct fatal_signal){ .number = WTERMSIG(status), .pid = pid };
}

static void take_stop(struct family *family, pid_t tid, int status)
{
	int event = status >> 16, signal = event ? 0 : WSTOPSIG(status);
	bool watches = family->on_ending && !family->fatal.number;

	if (watches && is_crash_signal(signal))
		take_crash_signal(family, tid, signal);
	else if (watches && event == PTRACE_EVENT_EXIT)
		take_exit(family, tid);

	/* A stop by job control is to last. */
	if (family->on_ending && event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP)
		trace(PTRACE_LISTEN, tid, 0);
	else if (family->is_holding)
		*APPEND(family->stops, family->nr_stops) = (struct stop){ tid, signal };
	else
		resume(family, tid, signal);
}

/* To be called after each SIGCHLD. */
void family_reap(struct family *family)
{
	int status;
	pid_t tid;

	while ((tid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
		if (WIFSTOPPED(status)) {
			take_stop(family, tid, status);
		} else if (tid == family->child) {
			family->has_ended = true;
			family->status = status;
		} else if (status && ids_have(&family->helpers, tid)) {
			family->helper_status = status;
		}
	}
}

/* A command that was never let run is killed. Others run on, once the calling thread has ended. */
void family_finish(struct family *family)
{
	family_release(family);
	if (family->child && !family->has_begun) {
		kill(family->child, SIGKILL);
		trace(PTRACE_DETACH, family->child, 0);
	}
	free(family->stops);
	free(family->roots.list);
	free(family->helpers.list);
	table_free(&family->faults);
}
