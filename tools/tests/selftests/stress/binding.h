/* SPDX-License-Identifier: GPL-2.0-only */
/* Unbinding trace devices from their drivers, and loading and unloading those. */
#ifndef STRESS_BINDING_H
#define STRESS_BINDING_H

#include <limits.h>
#include <stdbool.h>

struct binding {
	char path[PATH_MAX];		/* of the trace device, which comes and goes */
	char hardware[NAME_MAX + 1];	/* the name of its parent */
	char driver[PATH_MAX];
};

struct module {
	int fd;
	char name[NAME_MAX + 1];
};

void binding_find(struct binding *binding, const char *device);
bool binding_exists(const struct binding *binding);
void module_open(struct module *module, const char *file);

/* These return 0 or a negative errno. */
int binding_set(const struct binding *binding, bool bound);
int module_load(const struct module *module);
int module_unload(const struct module *module);

#endif /* STRESS_BINDING_H */
