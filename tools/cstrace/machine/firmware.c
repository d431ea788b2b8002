// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "machine/firmware.h"

#define MAX_SIGNS	9

/* A sign is part of a compatible string or an ACPI ID, as a device's uevent file has them. */
static const struct {
	const char *module, *signs[MAX_SIGNS];
} drivers[NR_DRIVERS] = {
	[DRIVER_TRACER] = {
		"csperf_etm4",
		{ "=arm,coresight-etm4x", "=arm,embedded-trace-extension", ":ARMHC500:" },
	},
	[DRIVER_LINK] = {
		"csperf_link",
		{
			"=arm,coresight-dynamic-", "=arm,coresight-static-funnel",
			"=arm,coresight-static-replicator", "=arm,coresight-funnel", ":ARMHC9FE:",
			":ARMHC9FF:", ":ARMHC985:", ":ARMHC98D:",
		},
	},
	[DRIVER_TMC] = { "csperf_tmc", { "=arm,coresight-tmc", ":ARMHC501:", ":ARMHC97C:" } },
	[DRIVER_TRBE] = { "csperf_trbe", { "=arm,trace-buffer-extension", "=platform:arm,trbe" } },
	[DRIVER_CATU] = { "csperf_catu", { "=arm,coresight-catu", ":ARMHC9CA:" } },
	[DRIVER_IN_TREE] = {
		NULL,
		{
			"=arm,coresight-stm", "=arm,coresight-cti", "=arm,coresight-cpu-debug",
			":ARMHC502:", ":ARMHC503:",
		},
	},
};

const char *driver_module(enum driver driver)
{
	return drivers[driver].module;
}

static unsigned int drivers_for(const char *uevent)
{
	FILE *file = fopen(uevent, "re");
	unsigned int found = 0;
	char *text = NULL;
	size_t room = 0;

	if (!file)
		return 0;
	while (getline(&text, &room, file) > 0)
		for (size_t i = 0; i < NR_DRIVERS; i++)
			for (const char * const *sign = drivers[i].signs; *sign; sign++)
				found |= strstr(text, *sign) ? BIT(i) : 0;
	free(text);
	fclose(file);
	return found;
}

/* A bit for each driver that has a device here, bound or not. */
unsigned int firmware_drivers(const struct machine *machine)
{
	static const char * const buses[] = { "amba", "platform", "acpi" };
	unsigned int found = 0;

	for (size_t i = 0; i < ARRAY_SIZE(buses); i++) {
		glob_t files;
		size_t nr = machine_glob(machine, &files, "/sys/bus/%s/devices/*/uevent", buses[i]);

		for (size_t j = 0; j < nr; j++)
			found |= drivers_for(files.gl_pathv[j]);
		globfree(&files);
	}
	return found;
}
