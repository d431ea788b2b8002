/* SPDX-License-Identifier: GPL-2.0-only */
/* cstrace capture --slower-than: a timeline for each slow call, as the trace streams by. */
#ifndef CSTRACE_SLOW_H
#define CSTRACE_SLOW_H

#include "report/command.h"

int capture_slow_calls(struct options *options);

#endif
