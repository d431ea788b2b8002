// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records that arrive just as perf 6.12 starts to copy a ring end that copy, and
 * also begin the ring's copy in the next round.
 *
 * With times, equal records are the same record. Without, a thread may well do
 * the same thing twice, so they have to be in just those two places.
 */
#include <stdlib.h>

#include "perfdata/records.h"
#include "perfdata/repeats.h"

#define MAX_ROUND	BIT(16)	/* records; simpleperf marks no rounds */
#define MAX_RUN		64

struct print {
	u64 hash, number;
	s32 tid;
	u32 type;
};

/* The records of the last round, and then those of this one, from @first on. */
struct rounds {
	struct print *prints;
	size_t nr;
	u64 first;
	u64 *repeats;
	size_t nr_repeats;
};

static void add_print(struct rounds *rounds, const struct record *record)
{
	u64 hash = (u64)record->type << 16 | record->misc;

	for (size_t at = 0; at + 8 <= record->len + record->id_len; at += 8) {
		hash = (hash ^ load64(record->body + at)) * 0xff51afd7ed558ccdULL;
		hash ^= hash >> 32;
	}
	rounds->prints = grow(rounds->prints, rounds->nr, sizeof(*rounds->prints));
	rounds->prints[rounds->nr++] =
		(struct print){ hash, record->number, record->tid, record->type };
}

static void add_repeat(struct rounds *rounds, const struct print *print)
{
	rounds->repeats = grow(rounds->repeats, rounds->nr_repeats, sizeof(u64));
	rounds->repeats[rounds->nr_repeats++] = print->number;
}

static int by_hash(const void *left, const void *right)
{
	const struct print *a = left, *b = right;

	return a->hash != b->hash ? compare(a->hash, b->hash) : compare(a->number, b->number);
}

static int by_thread(const void *left, const void *right)
{
	const struct print *a = left, *b = right;

	return a->tid != b->tid ? compare(a->tid, b->tid) : compare(a->number, b->number);
}

static void find_equals(struct rounds *rounds)
{
	const struct print *prints = rounds->prints;

	sort(rounds->prints, rounds->nr, sizeof(*prints), by_hash);
	for (size_t i = 1; i < rounds->nr; i++)
		if (prints[i].hash == prints[i - 1].hash && prints[i].number >= rounds->first)
			add_repeat(rounds, &prints[i]);
}

/* Whether the @len records of one thread from @seam on equal the @len before. */
static bool is_run(const struct print *seam, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if (seam[i].tid != seam->tid || seam[i].hash != (seam - len)[i].hash)
			return false;
	return true;
}

/* A mapping does no harm twice, and a loop over plugins does make the same ones again. */
static void find_runs(struct rounds *rounds)
{
	const struct print *prints = rounds->prints;

	sort(rounds->prints, rounds->nr, sizeof(*prints), by_thread);
	for (size_t seam = 1; seam < rounds->nr; seam++) {
		size_t len = min_u64(min_u64(seam, rounds->nr - seam), MAX_RUN);

		if (prints[seam].number < rounds->first || prints[seam - 1].number >= rounds->first)
			continue;
		while (len && !is_run(prints + seam, len))
			len--;
		for (size_t i = seam; i < seam + len; i++)
			if (prints[i].type != PERF_RECORD_MMAP &&
			    prints[i].type != PERF_RECORD_MMAP2)
				add_repeat(rounds, &prints[i]);
	}
}

static void end_round(struct rounds *rounds, bool timed, u64 next)
{
	size_t nr = rounds->nr;

	if (timed)
		find_equals(rounds);
	else
		find_runs(rounds);
	rounds->nr = 0;
	for (size_t i = 0; i < nr; i++)
		if (rounds->prints[i].number >= rounds->first)
			rounds->prints[rounds->nr++] = rounds->prints[i];
	rounds->first = next;
}

/* From now on, readers of @file pass over them. */
void find_repeats(struct perf_file *file)
{
	struct record_reader reader;
	struct rounds rounds = {};
	struct record record;

	reader_start(&reader, file);
	while (reader_next(&reader, &record)) {
		if (record.type == RECORD_FINISHED_ROUND ||
		    record.number - rounds.first > MAX_ROUND)
			end_round(&rounds, file->timed, record.number);
		if (is_kernel_record(record.type))
			add_print(&rounds, &record);
	}
	reader_stop(&reader);
	end_round(&rounds, file->timed, 0);
	free(rounds.prints);
	sort(rounds.repeats, rounds.nr_repeats, sizeof(u64), by_u64);
	file->repeats = rounds.repeats;
	file->nr_repeats = rounds.nr_repeats;
}
