/* SPDX-License-Identifier: GPL-2.0-only */
/* The trace devices of a running machine, from sysfs. */
#ifndef CSTRACE_MACHINE_H
#define CSTRACE_MACHINE_H

#include <glob.h>

#include "util.h"

#define PMU_DIR		"/sys/bus/event_source/devices/cs_etm"
#define DEVICES_DIR	"/sys/bus/coresight/devices"

struct connection {
	long port, remote_port;	/* -1 if sysfs does not tell */
	struct device *to;
};

struct device {
	char *name;
	long cpu;		/* -1 unless it is a tracer */
	bool is_sink;
	bool is_helper;		/* it serves the device that leads to it, as a CATU does */
	const struct device *default_sink;
	struct connection *outputs;
	size_t nr_outputs;
};

struct machine {
	const char *root;	/* put before every path */
	struct device *devices;	/* tracers, links, sinks, helpers; by name within each */
	size_t nr_devices;
};

void machine_read(struct machine *machine, const char *root);
void machine_free(struct machine *machine);

char *machine_text(const struct machine *machine, const char *fmt, ...) PRINTF(2, 3);
size_t machine_glob(const struct machine *machine, glob_t *found, const char *fmt, ...)
	PRINTF(3, 4);
long take_number(char *text, long fallback);

#endif
