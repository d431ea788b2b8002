// SPDX-License-Identifier: GPL-2.0-only
/* libFuzzer target: any bytes as a perf.data, with the images under $FUZZ_SYMFS. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "commands.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static int (* const commands[])(struct recording *rec, const struct options *options) = {
		run_check, run_profile, run_branches, run_timeline,
	};
	struct options options = { .jobs = 1, .csv = true, .out = fopen("/dev/null", "we") };
	int fd = memfd_create("perf.data", MFD_CLOEXEC);
	char *path = format("/proc/self/fd/%d", fd);
	struct recording rec;
	size_t sum = 0;

	if (!options.out || fd < 0 || write(fd, data, size) != (ssize_t)size)
		abort();
	/* One command for each input, so that a seed can stay a plain recording. */
	for (size_t i = 0; i < size; i += 7)
		sum += data[i];
	if (!recording_open(&rec, path, getenv("FUZZ_SYMFS"), NULL)) {
		commands[sum % ARRAY_SIZE(commands)](&rec, &options);
		recording_close(&rec);
	}
	free(path);
	close(fd);
	fclose(options.out);
	return 0;
}
