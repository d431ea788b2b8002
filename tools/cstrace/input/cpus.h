/* SPDX-License-Identifier: GPL-2.0-only */
/* Which threads have trace on each CPU that no AUX record has delivered yet. */
#ifndef CSTRACE_CPUS_H
#define CSTRACE_CPUS_H

#include "input/merge.h"

#define MAX_ARRIVALS	4096	/* a list of that length may lack some */

struct cpu {
	s32 number;
	u32 sink;
	u64 moment, epoch;	/* of its last delivery, and how many there were */
	s32 running;		/* or the last thread that did */
	s32 publisher;		/* the thread in which it wrote its last AUX record */
	bool is_busy;		/* that thread has not left */
	bool losing;		/* some of its trace since then is lost */
	struct arrival *arrivals;
	size_t nr_arrivals;
};

struct cpus {
	struct merge *merge;
	struct table cpus, threads;
	bool sees_switches;	/* if not, nothing tells when a thread leaves */
};

struct cpu *cpus_get(struct cpus *cpus, s32 number);
void cpus_arrive(struct cpus *cpus, struct cpu *cpu, s32 tid, u64 moment);
void cpus_leave(struct cpus *cpus, struct cpu *cpu, s32 tid, u64 moment);
void cpus_forget(struct cpus *cpus, s32 tid);
void cpus_catch_up(struct cpus *cpus, struct cpu *cpu, u64 moment);
void cpus_free(struct cpus *cpus);

#endif
