// SPDX-License-Identifier: GPL-2.0-only
/* Runs the model's tests, each on a new machine, and prints TAP. */
#include <inttypes.h>
#include <string.h>

#include "rig.h"

static bool failed;
static uint64_t random_state;

void expect(uint64_t got, uint64_t wanted, const char *text, const char *file, int line)
{
	if (got == wanted)
		return;
	printf("# %s:%d: %s is %#" PRIx64 ", not %#" PRIx64 "\n", file, line, text, got, wanted);
	failed = true;
}

void random_restart(void)
{
	random_state = 1;
}

uint32_t random_below(uint32_t limit)
{
	random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (random_state >> 33) % limit;
}

static bool passes(const struct test *test)
{
	char *report;
	size_t len;
	FILE *file = must(open_memstream(&report, &len));

	failed = false;
	random_restart();
	rig_build(&test->hardware, file);
	test->run();
	rig_destroy();
	fclose(file);

	if (test->objection ? strstr(report, test->objection) != report : len) {
		printf("# the model's report: '%.*s'\n", (int)strcspn(report, "\n"), report);
		failed = true;
	}
	free(report);
	return !failed;
}

int main(void)
{
	const struct test *lists[] = {
		rule_tests, device_tests, fault_tests, trbe_tests, pmu_tests, decode_tests,
		silicon_tests, catu_tests, time_tests
	};
	unsigned int count = 0, failures = 0;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (const struct test *test = lists[i]; test->name; test++) {
			bool ok = passes(test);

			failures += !ok;
			printf("%sok %u - %s%s\n", ok ? "" : "not ", ++count,
			       test->objection ? "objects to " : "", test->name);
		}
	}
	printf("1..%u\n", count);
	return !!failures;
}
