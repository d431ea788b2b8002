// SPDX-License-Identifier: GPL-2.0-only
/* libFuzzer target: any bytes as a perf.data, with the images under $FUZZ_SYMFS. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "report/command.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const struct {
		const char *name, *format, *symbol;
	} jobs[] = {
		{ "check", NULL, NULL }, { "profile", NULL, NULL }, { "branches", NULL, NULL },
		{ "timeline", "json", NULL }, { "timeline", "perfetto", NULL },
		{ "last", NULL, NULL }, { "calls", NULL, "middle" }, { "export", "pprof", NULL },
		{ "export", "lcov", NULL },
	};
	int fd = memfd_create("perf.data", MFD_CLOEXEC);
	char *path = format("/proc/self/fd/%d", fd);
	struct options options = {
		.files = (const char **)&path,
		.nr_files = 1,
		.symfs = getenv("FUZZ_SYMFS"),
		.output = "/dev/null",
		.jobs = 1,
	};
	size_t sum = 0;

	if (fd < 0 || write(fd, data, size) != (ssize_t)size)
		abort();
	/* One command for each input, so that a seed can stay a plain recording. */
	for (size_t i = 0; i < size; i += 7)
		sum += data[i];
	sum %= ARRAY_SIZE(jobs);
	options.format = jobs[sum].format;
	options.selection.symbol = jobs[sum].symbol;
	command_run(command_find(jobs[sum].name), &options);
	free(path);
	close(fd);
	return 0;
}
