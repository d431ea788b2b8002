/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding the records that perf wrote twice. */
#ifndef CSTRACE_REPEATS_H
#define CSTRACE_REPEATS_H

#include "perfdata/perffile.h"

void find_repeats(struct perf_file *file);

#endif
