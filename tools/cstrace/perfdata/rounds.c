// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records that arrive just as perf 6.12 starts to copy a ring end that copy, and
 * also begin the ring's copy in the next round.
 *
 * With times, a record that equals one of the round before is that record. Two in one
 * round are not, as a clock may be coarse. Without times, a thread may well do the
 * same thing in each round, so they have to be in just those two places.
 */
#include <stdlib.h>

#include "perfdata/rounds.h"

#define MAX_ROUND	BIT(16)	/* records; simpleperf marks no rounds */
#define MAX_ROUND_BYTES	BIT(22)
#define MAX_RUN		64

struct print {
	u64 hash, number;
	s32 tid;
};

static void add_print(struct rounds *rounds, const struct record *record)
{
	u64 hash = (u64)record->type << 16 | record->misc;

	for (size_t at = 0; at + 8 <= record->len + record->id_len; at += 8) {
		hash = (hash ^ load64(record->body + at)) * 0xff51afd7ed558ccdULL;
		hash ^= hash >> 32;
	}
	rounds->prints = grow(rounds->prints, rounds->nr_prints, sizeof(*rounds->prints));
	rounds->prints[rounds->nr_prints++] = (struct print){ hash, record->number, record->tid };
}

/* NULL if it is of the round before. */
static struct record *record_of(const struct rounds *rounds, const struct print *print)
{
	u64 first = rounds->records->number;

	return print->number >= first ? &rounds->records[print->number - first] : NULL;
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

	sort(rounds->prints, rounds->nr_prints, sizeof(*prints), by_hash);
	for (size_t i = 0, earlier = 0; i < rounds->nr_prints; i++) {
		struct record *record = record_of(rounds, &prints[i]);

		if (i && prints[i].hash != prints[i - 1].hash)
			earlier = 0;
		if (!record) {
			earlier++;
		} else if (earlier) {
			earlier--;
			record->is_repeat = true;
		}
	}
}

/* Whether the @len records of one thread from @seam on equal the @len before. */
static bool is_run(const struct print *seam, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if (seam[i].tid != seam->tid || seam[i].hash != (seam - len)[i].hash)
			return false;
	return true;
}

static bool is_mapping(const struct record *record)
{
	return record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
}

/* A loop over plugins does make the same mappings again. A single one is left in doubt. */
static void mark_run(struct rounds *rounds, const struct print *seam, size_t len)
{
	bool only_mappings = true;

	for (size_t i = 0; i < len; i++)
		only_mappings &= is_mapping(record_of(rounds, &seam[i]));
	for (size_t i = 0; i < len; i++) {
		record_of(rounds, &seam[i])->is_repeat = !only_mappings;
		record_of(rounds, &seam[i])->may_repeat = len == 1;
	}
}

static void find_runs(struct rounds *rounds)
{
	const struct print *prints = rounds->prints;

	sort(rounds->prints, rounds->nr_prints, sizeof(*prints), by_thread);
	for (size_t seam = 1; seam < rounds->nr_prints; seam++) {
		size_t len = min_u64(min_u64(seam, rounds->nr_prints - seam), MAX_RUN);

		if (!record_of(rounds, &prints[seam]) || record_of(rounds, &prints[seam - 1]))
			continue;
		while (len && !is_run(prints + seam, len))
			len--;
		mark_run(rounds, prints + seam, len);
	}
}

static void find_repeats(struct rounds *rounds)
{
	size_t nr = rounds->nr_prints;

	if (rounds->reader.file->timed)
		find_equals(rounds);
	else
		find_runs(rounds);
	rounds->nr_prints = 0;
	for (size_t i = 0; i < nr; i++)
		if (record_of(rounds, &rounds->prints[i]))
			rounds->prints[rounds->nr_prints++] = rounds->prints[i];
}

/* Whoever opens a stream needs its header now, and not when the first round is over. */
static bool ends_round(const struct rounds *rounds, const struct record *record)
{
	return record->type == RECORD_FINISHED_ROUND || record->type == RECORD_AUXTRACE_INFO ||
	       rounds->nr_records == MAX_ROUND || rounds->bodies.len > MAX_ROUND_BYTES;
}

static bool read_round(struct rounds *rounds)
{
	struct record record = {};
	const u8 *body;

	rounds->nr_records = 0;
	rounds->next = 0;
	rounds->bodies.len = 0;
	while (!ends_round(rounds, &record) && reader_next(&rounds->reader, &record)) {
		rounds->records = grow(rounds->records, rounds->nr_records, sizeof(record));
		rounds->records[rounds->nr_records++] = record;
		buf_add(&rounds->bodies, record.body, record.len);
		if (is_kernel_record(record.type))
			add_print(rounds, &record);
	}
	if (!rounds->nr_records)
		return false;
	body = buf_reserve(&rounds->bodies, 0) - rounds->bodies.len;
	for (size_t i = 0; i < rounds->nr_records; body += rounds->records[i++].len)
		rounds->records[i].body = body;
	find_repeats(rounds);
	return true;
}

void rounds_start(struct rounds *rounds, struct perf_file *file)
{
	*rounds = (struct rounds){};
	reader_start(&rounds->reader, file);
}

/* A plain reader of the same file, if it comes afterwards, passes over the same records. */
bool rounds_next(struct rounds *rounds, struct record *record)
{
	struct perf_file *file = rounds->reader.file;

	while (rounds->next < rounds->nr_records || read_round(rounds)) {
		*record = rounds->records[rounds->next++];
		if (!record->is_repeat)
			return true;
		if (file->is_stream)
			continue;
		file->repeats = grow(file->repeats, file->nr_repeats, sizeof(u64));
		file->repeats[file->nr_repeats++] = record->number;
		rounds->reader.next_repeat = file->nr_repeats;
	}
	return false;
}

/* It may be called again, and on all zeros. */
void rounds_stop(struct rounds *rounds)
{
	while (rounds->next < rounds->nr_records)
		free(rounds->records[rounds->next++].data);
	reader_stop(&rounds->reader);
	free(rounds->records);
	free(rounds->bodies.data);
	free(rounds->prints);
	*rounds = (struct rounds){};
}
