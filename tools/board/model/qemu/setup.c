// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <libfdt.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bus/cache.h"
#include "fault.h"
#include "qemu/setup.h"

#define FAST_IDLE	20

enum {
	ARG_RAM, ARG_DRAM, ARG_DTB, ARG_REPORT, ARG_STATS, ARG_SHARE, ARG_FAULT, ARG_IDLE,
	ARG_MODULES, ARGS
};

static const char * const keys[ARGS] = {
	"ram=", "dram=", "dtb=", "report=", "stats=", "share=", "fault=", "idle=", "modules=",
};

static bool fail(const char *subject, const char *cause)
{
	fprintf(stderr, "csmodel: %s: %s\n", subject, cause);
	return false;
}

static const char *value_of(const char *argument, int key)
{
	size_t len = strlen(keys[key]);

	return strncmp(argument, keys[key], len) != 0 ? NULL : argument + len;
}

static void *map_file(const char *path, bool writable, size_t *size)
{
	int fd = open(path, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC);
	void *map = MAP_FAILED;
	struct stat st;

	if (fd >= 0 && !fstat(fd, &st)) {
		*size = st.st_size;
		map = mmap(NULL, *size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, fd, 0);
	}
	if (map == MAP_FAILED)
		fail(path, strerror(errno));
	if (fd >= 0)
		close(fd);
	return map == MAP_FAILED ? NULL : map;
}

static bool build_machine(struct setup *setup, const char * const *values)
{
	const char *error = "not a device tree";
	size_t ram_size, fdt_size;
	void *ram = map_file(values[ARG_RAM], true, &ram_size);
	void *fdt = map_file(values[ARG_DTB], false, &fdt_size);
	FILE *report;

	if (!ram || !fdt)
		return false;
	report = values[ARG_REPORT] ? fopen(values[ARG_REPORT], "ae") : stderr;
	if (!report)
		return fail(values[ARG_REPORT], strerror(errno));
	if (!fdt_check_full(fdt, fdt_size))
		setup->machine = machine_from_fdt(fdt, ram, ram_size, report, &error);
	munmap(fdt, fdt_size);
	if (!setup->machine)
		return fail(values[ARG_DTB], error);
	if (!values[ARG_DRAM])
		return true;
	cache_attach(setup->machine);
	setup->machine->dram = map_file(values[ARG_DRAM], true, &ram_size);
	return setup->machine->dram;
}

bool setup_from_arguments(struct setup *setup, int argc, char **argv)
{
	const char *values[ARGS] = { };

	for (int i = 0; i < argc; i++) {
		int key = 0;

		while (!value_of(argv[i], key))
			if (++key == ARGS)
				return fail(argv[i], "unknown argument");
		values[key] = value_of(argv[i], key);
	}
	if (!values[ARG_RAM] || !values[ARG_DTB])
		return fail("arguments", "ram= and dtb= are required");
	setup->modules = values[ARG_MODULES] ? must(strdup(values[ARG_MODULES])) : NULL;
	setup->haste = values[ARG_IDLE] && !strcmp(values[ARG_IDLE], "fast") ? FAST_IDLE : 1;
	if (!build_machine(setup, values))
		return false;

	for (int i = 0; i < argc; i++) {
		const char *spec = value_of(argv[i], ARG_FAULT);
		const char *error = NULL;

		if (spec)
			error = fault_add(setup->machine, spec, values[ARG_SHARE]);
		if (error)
			return fail(argv[i], error);
	}
	if (!values[ARG_STATS])
		return true;
	setup->stats = fopen(values[ARG_STATS], "we");
	return setup->stats || fail(values[ARG_STATS], strerror(errno));
}
