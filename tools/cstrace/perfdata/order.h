/* SPDX-License-Identifier: GPL-2.0-only */
/* The records that steer decoding, put in order of time with bounded memory. */
#ifndef CSTRACE_ORDER_H
#define CSTRACE_ORDER_H

#include "perfdata/records.h"

struct step {
	u64 moment, number, offset;
	u32 type;
	s32 cpu, tid;
	bool leaving;		/* a switch record is of the task going out */
	u64 words[3];		/* the start of the record's body */
};

u64 in_time_order(struct perf_file *file, void (*take)(void *context, const struct step *step),
		  void *context);

#endif
