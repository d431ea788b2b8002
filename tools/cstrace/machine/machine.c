// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "machine/machine.h"

#define TRBE_PORT	1

static void make_path(char path[PATH_MAX], const struct machine *machine, const char *fmt,
		      va_list args)
{
	size_t len = min_u64(snprintf(path, PATH_MAX, "%s", machine->root), PATH_MAX - 1);

	vsnprintf(path + len, PATH_MAX - len, fmt, args);
}

static const char *last_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* The name that a link points to, or a file's first line, to be freed. NULL if neither. */
static char *read_text(const char *path)
{
	char text[PATH_MAX] = {};
	FILE *file;

	if (readlink(path, text, sizeof(text) - 1) > 0)
		return format("%s", last_part(text));
	file = fopen(path, "re");
	if (!file)
		return NULL;
	if (!fgets(text, sizeof(text), file))
		*text = '\0';
	fclose(file);
	return format("%.*s", (int)strcspn(text, "\n"), text);
}

char *machine_text(const struct machine *machine, const char *fmt, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, fmt);
	make_path(path, machine, fmt, args);
	va_end(args);
	return read_text(path);
}

/* Count the matches of a pattern. If @found is not NULL, it gets them, for globfree(). */
size_t machine_glob(const struct machine *machine, glob_t *found, const char *fmt, ...)
{
	char path[PATH_MAX];
	glob_t matches = {};
	va_list args;
	size_t count;

	va_start(args, fmt);
	make_path(path, machine, fmt, args);
	va_end(args);
	count = glob(path, 0, NULL, &matches) ? 0 : matches.gl_pathc;
	if (found)
		*found = matches;
	else
		globfree(&matches);
	return count;
}

/* The number in @text, which is freed and may be NULL. */
long take_number(char *text, long fallback)
{
	char *end = text;
	long number = text ? strtol(text, &end, 0) : 0;

	if (end == text)
		number = fallback;
	free(text);
	return number;
}

/* Frees @name, which may be NULL. */
static struct device *take_device(const struct machine *machine, char *name)
{
	struct device *device = NULL;

	for (size_t i = 0; name && i < machine->nr_devices; i++)
		if (!strcmp(machine->devices[i].name, name))
			device = &machine->devices[i];
	free(name);
	return device;
}

static long port_of(const char *path)
{
	return strtol(strrchr(path, ':') + 1, NULL, 10);
}

static long input_port(const struct machine *machine, const struct device *from,
		       const struct device *to)
{
	long port = -1;
	glob_t links;
	size_t nr = machine_glob(machine, &links, DEVICES_DIR "/%s/connections/in:*", to->name);

	for (size_t i = 0; i < nr && port < 0; i++)
		if (take_device(machine, read_text(links.gl_pathv[i])) == from)
			port = port_of(links.gl_pathv[i]);
	globfree(&links);
	return port;
}

static void read_outputs(const struct machine *machine, struct device *device)
{
	glob_t links;
	size_t nr = machine_glob(machine, &links, DEVICES_DIR "/%s/connections/out:*",
				 device->name);

	device->outputs = zalloc((nr + 1) * sizeof(*device->outputs));
	for (size_t i = 0; i < nr; i++) {
		struct device *to = take_device(machine, read_text(links.gl_pathv[i]));

		if (to)
			device->outputs[device->nr_outputs++] = (struct connection){
				port_of(links.gl_pathv[i]), input_port(machine, device, to), to
			};
	}
	globfree(&links);
}

/* A TRBE has its CPU's number. The kernel's own drivers show no connection to it. */
static const struct device *connect_trbe(const struct machine *machine, struct device *tracer)
{
	struct device *trbe = take_device(machine, format("trbe%ld", tracer->cpu));

	for (size_t i = 0; i < tracer->nr_outputs; i++)
		if (tracer->outputs[i].to == trbe)
			return trbe;
	if (trbe)
		tracer->outputs[tracer->nr_outputs++] = (struct connection){ TRBE_PORT, 0, trbe };
	return trbe;
}

/* The nearest ETR, or else the nearest sink. */
static const struct device *best_sink(const struct machine *machine, const struct device *tracer)
{
	size_t *queue = zalloc(machine->nr_devices * sizeof(*queue)), nr = 1;
	bool *queued = zalloc(machine->nr_devices * sizeof(*queued));
	const struct device *best = NULL;

	queue[0] = tracer - machine->devices;
	queued[queue[0]] = true;
	for (size_t i = 0; i < nr && !(best && strstr(best->name, "etr")); i++) {
		const struct device *device = &machine->devices[queue[i]];

		if (device->is_sink && !strstr(device->name, "tpiu") &&
		    (!best || strstr(device->name, "etr")))
			best = device;
		for (size_t j = 0; j < device->nr_outputs; j++) {
			size_t next = device->outputs[j].to - machine->devices;

			if (!queued[next])
				queue[nr++] = next;
			queued[next] = true;
		}
	}
	free(queued);
	free(queue);
	return best;
}

static int stage(const struct device *device)
{
	return device->cpu >= 0 ? 0 : 1 + device->is_sink + 2 * device->is_helper;
}

static int by_stage(const void *left, const void *right)
{
	const struct device *a = left, *b = right;

	return stage(a) != stage(b) ? stage(a) - stage(b) : strverscmp(a->name, b->name);
}

void machine_read(struct machine *machine, const char *root)
{
	glob_t found;

	*machine = (struct machine){ .root = root };
	machine->nr_devices = machine_glob(machine, &found, DEVICES_DIR "/*");
	machine->devices = zalloc(machine->nr_devices * sizeof(*machine->devices));
	for (size_t i = 0; i < machine->nr_devices; i++) {
		struct device *device = &machine->devices[i];
		const char *name = last_part(found.gl_pathv[i]);

		device->name = format("%s", name);
		device->is_sink = machine_glob(machine, NULL, DEVICES_DIR "/%s/enable_sink", name);
		device->is_helper = !strncmp(name, "catu", strlen("catu"));
		device->cpu = device->is_sink ? -1 :
			      take_number(machine_text(machine, DEVICES_DIR "/%s/cpu", name), -1);
	}
	globfree(&found);
	sort(machine->devices, machine->nr_devices, sizeof(*machine->devices), by_stage);

	for (size_t i = 0; i < machine->nr_devices; i++)
		read_outputs(machine, &machine->devices[i]);
	for (size_t i = 0; i < machine->nr_devices && machine->devices[i].cpu >= 0; i++) {
		struct device *tracer = &machine->devices[i];
		char *name = machine_text(machine, DEVICES_DIR "/%s/default_sink", tracer->name);
		const struct device *trbe = connect_trbe(machine, tracer);

		/* The kernel's own drivers do not publish their choice. */
		tracer->default_sink = name ? take_device(machine, name) :
					      trbe ?: best_sink(machine, tracer);
	}
}

void machine_free(struct machine *machine)
{
	for (size_t i = 0; i < machine->nr_devices; i++) {
		free(machine->devices[i].outputs);
		free(machine->devices[i].name);
	}
	free(machine->devices);
}
