// SPDX-License-Identifier: GPL-2.0-only
/*
 * cstrace afl: a fork server for AFL++ 4.20 and later, whose map is filled from trace.
 * An edge goes by the offsets of its ends in their file, so load addresses do not matter.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "machine/runs.h"
#include "report/command.h"

#define FROM_FUZZER	198
#define TO_FUZZER	199
#define PROTOCOL	0x41464c01U
#define OPTION_MAP_SIZE	1
#define MAP_BITS	16
#define GAP_EDGE	0

struct server {
	const struct options *options;
	char *program;
	struct runs runs;
	u8 *map;
};

static void count_edge(u8 *map, u64 from, u64 to, u64 count)
{
	u8 *hits = &map[((from * 0xff51afd7ed558ccdULL ^ to) * 0x9e3779b97f4a7c15ULL) >>
			(64 - MAP_BITS)];

	*hits = min_u64(*hits + count, 0xff);
}

static void count_taken(struct scan *scan, const struct event *event)
{
	/* Where a return leads says nothing new, and a call of a library leads nowhere. */
	if (event->type == EVENT_BRANCH && event->kind != BRANCH_RETURN)
		count_edge(scan->shared, event->from.offset, event->to.offset, 1);
}

static void count_not_taken(void *map, const struct block *block)
{
	u64 next = block->offset + INSN_SIZE * block->nr_insns;

	if (block->kind == BRANCH_COND)
		count_edge(map, next - INSN_SIZE, next, block->runs - block->taken);
}

/* A run with a gap would look like a new path each time, so all those get one edge. */
static void fill_map(struct server *server)
{
	static const struct scanner scanner = {
		.detail = DETAIL_BRANCHES,
		.quiet = true,
		.event = count_taken,
		.block = count_not_taken,
	};
	struct decoder_settings settings = {
		.jobs = 1,
		.live = &(struct live){ .fd = server->runs.file },
		.selection = &(struct selection){},
	};
	struct decoder *decoder = NULL;

	if (runs_end_run(&server->runs))
		decoder = decoder_open(server->program, &settings);
	if (decoder)
		decoder_scan(decoder, &scanner, server->map);
	if (!decoder || decoder_verdict(decoder)->gaps) {
		memset(server->map, 0, BIT(MAP_BITS));
		server->map[GAP_EDGE] = 1;
	}
	if (decoder)
		report_close(&decoder, 1);
}

static bool send_word(u32 word)
{
	return write(TO_FUZZER, &word, sizeof(word)) == sizeof(word);
}

static bool receive_word(void)
{
	u32 word;

	return read(FROM_FUZZER, &word, sizeof(word)) == sizeof(word);
}

/* Returns its wait status, or -1. It is reaped last, as the fuzzer may kill its PID till then. */
static int run_once(struct server *server, bool is_served)
{
	struct pollfd fds[] = { { -1, POLLIN, 0 }, { server->runs.ring.fd, POLLIN, 0 } };
	int status = -1;
	pid_t pid;

	errno = posix_spawn(&pid, server->program, NULL, NULL, server->options->command, environ);
	if (errno)
		return complain("cannot start %s: %s", server->program, strerror(errno));
	if (is_served)
		send_word(pid);
	fds[0].fd = (int)syscall(SYS_pidfd_open, pid, 0);
	while (fds[0].fd >= 0 && !fds[0].revents && poll(fds, ARRAY_SIZE(fds), -1) > 0)
		runs_collect(&server->runs);
	close(fds[0].fd);
	fill_map(server);
	waitpid(pid, &status, 0);
	return status;
}

static int serve(struct server *server)
{
	fcntl(FROM_FUZZER, F_SETFD, FD_CLOEXEC);
	fcntl(TO_FUZZER, F_SETFD, FD_CLOEXEC);
	if (!receive_word() || !send_word(OPTION_MAP_SIZE) || !send_word(BIT(MAP_BITS)) ||
	    !send_word(PROTOCOL))
		return EXIT_UNREADABLE;
	while (receive_word()) {
		int status = run_once(server, true);

		if (status < 0 || !send_word(status))
			return EXIT_UNREADABLE;
	}
	return EXIT_SUCCESS;
}

/* afl-showmap runs a single input without a server, and wants to see the program's own end. */
static int stand_in(struct server *server)
{
	int status = run_once(server, false);

	if (status >= 0 && WIFSIGNALED(status)) {
		signal(WTERMSIG(status), SIG_DFL);
		raise(WTERMSIG(status));
	}
	return status >= 0 && WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_UNREADABLE;
}

static char *find_program(const char *name)
{
	char *directories = format("%s", getenv("PATH") ?: ""), *rest = directories, *directory;
	char *found = NULL;

	while (!found && !strchr(name, '/') && (directory = strtok_r(NULL, ":", &rest))) {
		found = format("%s/%s", directory, name);
		if (access(found, X_OK)) {
			free(found);
			found = NULL;
		}
	}
	free(directories);
	return found ?: format("%s", name);
}

static int run_afl(struct options *options)
{
	struct server server = { .options = options, .program = find_program(*options->command) };
	int status = EXIT_UNREADABLE;

	server.map = shmat((int)strtol(getenv("__AFL_SHM_ID") ?: "", NULL, 10), NULL, 0);
	if ((long)server.map == -1)
		complain("cannot attach AFL's map: %s", strerror(errno));
	else if (!runs_start(&server.runs, options->selection.object ?: server.program))
		status = send_word(PROTOCOL) ? serve(&server) : stand_in(&server);
	free(server.program);
	return status;
}

static int vet(const struct options *options)
{
	if (!options->command || !getenv("__AFL_SHM_ID"))
		return complain("run it as: afl-fuzz -i in -o out -- cstrace afl -- ./target @@");
	return 0;
}

DEFINE_COMMAND(afl) = {
	.name = "afl",
	.rank = 85,
	.operands = "-- COMMAND...",
	.summary = "give AFL++ the edges of a program that was not built for it",
	.details = "Stand between AFL++ and its target, and fill its map with the branches of the\n"
		   "program, or of the library that --object gives the path of.\n",
	.options = "object",
	.vet = vet,
	.run = run_afl,
};
