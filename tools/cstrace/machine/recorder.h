/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Recording a command, some processes or the whole machine for a report. perf records,
 * the calling thread decodes, and a thread of the recorder's own looks after perf,
 * the traced processes and our signals. A program has one recorder at most.
 */
#ifndef CSTRACE_RECORDER_H
#define CSTRACE_RECORDER_H

#include "machine/trigger.h"
#include "report/command.h"

struct live *recorder_start(const struct options *options);
struct live *recorder_run(const struct options *options, const char *file, struct trigger *trigger);
void recorder_stop(void);
int recorder_finish(int status);

#endif
