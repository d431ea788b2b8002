// SPDX-License-Identifier: GPL-2.0-only
/* The loops of the stress tests, which would be too slow with a perf process for each turn. */
#include "loops.h"
#include "stress.h"

static const struct {
	const char *name;
	void (*run)(char **args);
	int least_args;
	const char *usage;
} commands[] = {
	{ "record", command_record, 2, "MODE STEP..." },
	{ "redirect", command_redirect, 1, "thread|inherit [TYPE]" },
	{ "outlive", command_outlive, 0, "" },
	{ "crowd", command_crowd, 1, "RECORDINGS" },
	{ "neighbour", command_neighbour, 2, "CPU traced|untraced" },
	{ "hotplug", command_hotplug, 1, "TIMES" },
	{ "unbind", command_unbind, 1, "TIMES" },
	{ "load", command_load, 3, "CYCLES CORE.ko DRIVER.ko..." },
	{ "fuzz", command_fuzz, 1, "OPERATIONS" },
	{ "fail-load", command_fail_load, 2, "STRIDE MODULE.ko" },
	{ "fail-probe", command_fail_probe, 2, "STRIDE DEVICE" },
	{ "fail-event", command_fail_event, 2, "STRIDE MODE" },
};

int main(int argc, char **argv)
{
	const char *seed = getenv("SEED");

	for (size_t i = 0; argc > 1 && i < COUNT_OF(commands); i++) {
		if (strcmp(argv[1], commands[i].name) != 0 || argc - 2 < commands[i].least_args)
			continue;
		random_seed(seed ? number(seed) : 1);
		loops_init();
		commands[i].run(argv + 2);
		return 0;
	}

	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(stderr, "usage: [SEED=N] stress %s %s\n", commands[i].name,
			commands[i].usage);
	return 2;
}
