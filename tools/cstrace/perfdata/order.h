/* SPDX-License-Identifier: GPL-2.0-only */
/* The records that steer decoding, put in order of time with bounded memory. */
#ifndef CSTRACE_ORDER_H
#define CSTRACE_ORDER_H

#include "perfdata/records.h"
#include "table.h"

struct step {
	u64 moment, number, offset;
	u32 type;
	s32 cpu, tid;
	bool leaving;		/* a switch record is of the task going out */
	u64 words[3];		/* the start of the record's body */
};

/* All zeros is empty. */
struct step_queue {
	struct step *steps;
	size_t nr;
	u64 newest, newest_before;	/* of all records so far, and up to the last round */
	u64 safe;			/* no record that is still to come is older */
	struct table rings;		/* of struct ring_ends, by CPU or else by thread */
	bool is_timed;			/* moments are times */
};

void queue_add(struct step_queue *queue, const struct record *record);
void queue_sort(struct step_queue *queue);
void queue_drop(struct step_queue *queue, size_t nr);
void queue_free(struct step_queue *queue);

#endif
