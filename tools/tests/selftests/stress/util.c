// SPDX-License-Identifier: GPL-2.0-only
/* Random numbers, small files and child processes. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "stress.h"

void random_seed(uint64_t seed)
{
	srand48((long)seed);
}

uint64_t random_bits(void)
{
	uint64_t high = (uint32_t)mrand48();

	return high << 32 | (uint32_t)mrand48();
}

unsigned int random_below(unsigned int limit)
{
	return (unsigned int)(drand48() * limit);
}

uint64_t random_pick(const uint64_t *values, size_t count)
{
	return values[random_below(count)];
}

bool one_in(unsigned int n)
{
	return !random_below(n);
}

unsigned int number(const char *text)
{
	char *end;
	unsigned long value = strtoul(text, &end, 0);

	if (end == text || *end || value > UINT_MAX)
		errx(2, "'%s' is not a count", text);
	return value;
}

int write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	int ret;

	if (fd < 0)
		return -errno;
	ret = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return ret;
}

int read_line(const char *path, char *line, size_t size)
{
	int fd = open(path, O_RDONLY);
	int ret;

	memset(line, 0, size);
	if (fd < 0)
		return -errno;
	ret = read(fd, line, size - 1) < 0 ? -errno : 0;
	close(fd);
	*strchrnul(line, '\n') = '\0';
	return ret;
}

void find_paths(const char *pattern, glob_t *paths)
{
	if (glob(pattern, GLOB_BRACE, NULL, paths))
		errx(1, "nothing matches %s", pattern);
}

const char *random_path(const glob_t *paths)
{
	return paths->gl_pathv[random_below(paths->gl_pathc)];
}

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

int cpu_count(void)
{
	static int count;

	/* Those that are online when this is first asked must have the lowest numbers. */
	if (!count)
		count = (int)sysconf(_SC_NPROCESSORS_ONLN);
	return count;
}

bool move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return !sched_setaffinity(0, sizeof(set), &set);
}

pid_t spawn(void)
{
	uint64_t seed = random_bits();
	pid_t parent = getpid();
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (getppid() != parent)
			_exit(1);
		random_seed(seed);
	}
	return pid;
}

void reap(pid_t pid, int signal)
{
	int status;

	if (waitpid(pid, &status, 0) < 0)
		err(1, "waitpid");
	if (status && status != signal)
		errx(1, "a child failed, with status %#x", status);
}

/* The kernel may free a killed task's events a little later, so allow it a minute. */
void check_pools_empty(void)
{
	unsigned int patience = 600;
	glob_t files;
	char used[16];

	find_paths(DEVICES_DIR "/*/trace_ids_used", &files);
	for (size_t i = 0; i < files.gl_pathc;) {
		must(read_line(files.gl_pathv[i], used, sizeof(used)), files.gl_pathv[i]);
		if (!number(used))
			i++;
		else if (patience--)
			usleep(100000);
		else
			errx(1, "%s is %s with no recording left", files.gl_pathv[i], used);
	}
	globfree(&files);
}
