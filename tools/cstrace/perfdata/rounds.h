/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reading records without those that perf wrote twice. perf copies its rings in
 * turn, which is a "round", and finding them takes one round of lookahead.
 */
#ifndef CSTRACE_ROUNDS_H
#define CSTRACE_ROUNDS_H

#include "perfdata/records.h"

struct rounds {
	struct record_reader reader;

	/* The round in hand. */
	struct record *records;
	size_t nr_records, next;
	struct buf bodies;

	/* Its records, and those of the round before. */
	struct print *prints;
	size_t nr_prints;
};

void rounds_start(struct rounds *rounds, struct perf_file *file);
bool rounds_next(struct rounds *rounds, struct record *record);
void rounds_stop(struct rounds *rounds);

#endif
