/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a recording may go into an export. A refusal prints its cause. */
#ifndef CSTRACE_FITNESS_H
#define CSTRACE_FITNESS_H

#include "report/command.h"

int vet_coverage(const struct decoder *decoder);
int vet_builds(struct table *builds, struct decoder *decoder, const struct options *options,
	       size_t index, bool only_with_lines);

#endif
