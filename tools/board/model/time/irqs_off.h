/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Measures what some modules do with interrupts off.
 *
 * A *stretch* runs from where a CPU masks interrupts to where it unmasks them.
 * Of that, the modules' share is their own code and whatever they call. The
 * turns of a loop with YIELD or WFE in it count apart, as spinning.
 */
#ifndef CSMODEL_IRQS_OFF_H
#define CSMODEL_IRQS_OFF_H

#include <stdio.h>

#include "util.h"

#define MAX_MEASURED	32

struct measured_code {
	struct {
		uint64_t start, end;
	} modules[MAX_MEASURED];
	unsigned int count;
};

/* Both in instructions. */
struct share {
	uint64_t working, spinning;
};

struct stretch {
	bool open;		/* the modules' code has run in it */
	bool inside;		/* and has not returned to @caller */
	uint64_t caller;
	struct share share;
	uint64_t spun_at;	/* @share.working at the last YIELD or WFE, or 0 */
};

/* Reads lines of "ADDRESS SIZE MEASURED", one for each loaded module. */
void measured_code_read(struct measured_code *code, FILE *file);
bool is_measured(const struct measured_code *code, uint64_t address);

/* The modules' code is about to run, and returns to @caller. */
void stretch_enter(struct stretch *s, uint64_t caller);
void stretch_run(struct stretch *s, uint64_t address, unsigned int count, bool spins);
/* Raises @longest, which all CPUs may share. */
void stretch_end(struct stretch *s, struct share *longest);

#endif
