/* SPDX-License-Identifier: GPL-2.0-only */
/* Each thread's calls over time, in one of two formats. */
#ifndef CSTRACE_TIMELINE_H
#define CSTRACE_TIMELINE_H

#include "report/command.h"

int timeline_vet(const struct options *options);
int timeline_write(struct recording *rec, const struct options *options);

void timeline_json(struct recording *rec, const struct options *options);
void timeline_perfetto(struct recording *rec, const struct options *options);

#endif
