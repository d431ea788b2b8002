// SPDX-License-Identifier: GPL-2.0-only
/* Loading and unloading the modules in random order, with tracing in between. */
#include "binding.h"
#include "recording.h"
#include "stress.h"

#define MAX_DRIVERS	8

static struct module core, drivers[MAX_DRIVERS];
static unsigned int nr_drivers;

static void shuffle(void)
{
	for (unsigned int i = nr_drivers; i > 1; i--) {
		struct module *other = &drivers[random_below(i)];
		struct module kept = *other;

		*other = drivers[i - 1];
		drivers[i - 1] = kept;
	}
}

/* With some drivers missing a recording may be refused, but it may not be wrong. */
static void try_recording(void)
{
	struct recording recording = { .mode = MODE_THREAD, .aux_pages = 4 };
	int ret = recording_start(&recording);

	if (ret == -ENODEV)
		return;
	must(ret, "a recording with some of the drivers");
	recording_loop(&recording, 0);
	recording_finish(&recording);
	recording_check(&recording, false);
}

static void cycle(void)
{
	must(module_load(&core), core.name);
	shuffle();
	for (unsigned int i = 0; i < nr_drivers; i++) {
		if (one_in(4))
			try_recording();
		must(module_load(&drivers[i]), drivers[i].name);
	}

	check_exact_tour();

	shuffle();
	for (unsigned int i = 0; i < nr_drivers; i++) {
		if (module_unload(&core) != -EWOULDBLOCK)
			errx(1, "%s does not hold %s", drivers[i].name, core.name);
		must(module_unload(&drivers[i]), drivers[i].name);
		if (one_in(4))
			try_recording();
	}
	must(module_unload(&core), core.name);
	if (!access(CS_PMU_DIR, F_OK) || !access(DEVICES_DIR, F_OK))
		errx(1, "the PMU or the bus outlasts its module");
}

/* No module may be loaded to begin with, and none is at the end. */
void command_load(char **args)
{
	unsigned int cycles = number(*args++);

	module_open(&core, *args++);
	while (*args && nr_drivers < MAX_DRIVERS)
		module_open(&drivers[nr_drivers++], *args++);
	for (unsigned int i = 0; i < cycles; i++)
		cycle();
	printf("%u cycles, each with an exact recording\n", cycles);
}
