/* SPDX-License-Identifier: GPL-2.0-only */
/* The plugin's arguments, and the files that they name. */
#ifndef CSMODEL_SETUP_H
#define CSMODEL_SETUP_H

#include "machine.h"

struct setup {
	struct machine *machine;
	FILE *stats;	/* may be NULL */
	const char *modules;	/* where the guest lists its modules, or NULL */
	unsigned int haste;	/* see struct clock_config */
};

/* Says why on standard error if it returns false. */
bool setup_from_arguments(struct setup *setup, int argc, char **argv);

#endif
