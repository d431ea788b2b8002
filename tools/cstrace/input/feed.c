// SPDX-License-Identifier: GPL-2.0-only
/*
 * A file has been surveyed when it was opened. A stream is read only once, and
 * what is known of it runs just one or two of perf's rounds ahead of the steps.
 */
#include "input/feed.h"

#define MAX_WAITING_STEPS	BIT(18)
#define MAX_WAITING_BYTES	BIT(30)
#define SILENCE_MS		500

struct feeder {
	struct recording *rec;
	const struct eater *eater;
	struct step_queue queue;
};

/* An AUX record may come a round before its bytes, or long before a snapshot. */
static bool lacks_bytes(const struct recording *rec, const struct step *step)
{
	u64 start = step->words[0], size = step->words[1], flags = step->words[2];
	s32 ring = recording_ring(rec, step->cpu, step->tid);

	if (!rec->file.is_stream || step->type != PERF_RECORD_AUX)
		return false;
	if (flags & CSPERF_AUX_COUNTED)
		return snapshot_count(flags) &&
		       !copies_reach(&rec->snapshots.unrolled, ring, snapshot_count(flags));
	return size && !copies_reach(&rec->copies, ring,
				     flags & PERF_AUX_FLAG_OVERWRITE ? start : start + size);
}

/* Pass on the steps that are ready up to @moment, and at least @minimum of them. */
static void release(struct feeder *feeder, u64 moment, size_t minimum)
{
	const struct eater *eater = feeder->eater;
	struct step_queue *queue = &feeder->queue;
	struct recording *rec = feeder->rec;
	size_t nr = minimum;

	queue_sort(queue);
	while (nr < queue->nr && queue->steps[nr].moment <= moment &&
	       !lacks_bytes(rec, &queue->steps[nr]))
		nr++;
	if (minimum)
		moment = max_u64(moment, queue->steps[minimum - 1].moment);
	/* Without times, a mapping in one ring may follow the trace in another that needs it. */
	if (!rec->file.timed)
		moment = ~0ULL;
	if (tasks_have_news(&rec->tasks, moment)) {
		eater->rest(eater->context, true);
		tasks_update(&rec->tasks, moment);
	}
	if (nr)
		recording_assume_ids(rec);
	for (size_t i = 0; i < nr; i++)
		eater->take(eater->context, &queue->steps[i]);
	queue_drop(queue, nr);
	if (rec->file.is_stream)
		eater->rest(eater->context, false);
}

static void take_record(struct feeder *feeder, const struct record *record)
{
	struct step_queue *queue = &feeder->queue;
	u64 waiting_bytes = feeder->rec->copies.held_bytes +
			    feeder->rec->snapshots.unrolled.held_bytes;

	queue_add(queue, record);
	if (queue->nr == MAX_WAITING_STEPS ||
	    (record->type == RECORD_AUXTRACE && waiting_bytes > MAX_WAITING_BYTES))
		release(feeder, 0, queue->nr / 2);
	else if (record->type == RECORD_FINISHED_ROUND)
		release(feeder, queue->safe, 0);
}

static u64 end_of(const struct record_reader *reader)
{
	return reader->damaged || reader->file->cut_short ? reader->next : 0;
}

static u64 read_file(struct feeder *feeder)
{
	struct record_reader reader;
	struct record record;

	reader_start(&reader, &feeder->rec->file);
	while (reader_next(&reader, &record))
		take_record(feeder, &record);
	reader_stop(&reader);
	return end_of(&reader);
}

static u64 read_stream(struct feeder *feeder)
{
	struct recording *rec = feeder->rec;
	bool may_wait = !rec->live || !rec->live->is_endless;
	struct record record;

	while (rounds_next(&rec->rounds, &record)) {
		if (record.type == RECORD_BUILD_ID)
			feeder->eater->rest(feeder->eater->context, true);
		if (recording_learn(rec, &record))
			return record.offset;
		/* Runtimes buffer what they write there, so it is whole only when they end. */
		if (may_wait && rec->tasks.has_jitdump) {
			complain("a jitdump is being written, so the trace waits in TMPDIR");
			perf_file_wait_for_end(&rec->file);
			may_wait = false;
		}
		take_record(feeder, &record);
		/* Without that, the last two rounds would wait until the program runs again. */
		if (rec->live && record.type == RECORD_FINISHED_ROUND &&
		    !reader_is_ahead(&rec->rounds.reader) &&
		    perf_file_is_silent(&rec->file, SILENCE_MS))
			release(feeder, ~0ULL, 0);
	}
	rec->file.cut_short |= rec->live && rec->live->broke_off;
	return end_of(&rec->rounds.reader);
}

/* Returns the offset at which the records broke off, or 0 if all are there. */
u64 feed(struct recording *rec, const struct eater *eater)
{
	struct feeder feeder = { .rec = rec, .eater = eater, .queue.is_timed = rec->file.timed };
	u64 end;

	if (rec->live && rec->live->begin)
		rec->live->begin(rec->live->context);
	end = rec->file.is_stream ? read_stream(&feeder) : read_file(&feeder);
	release(&feeder, ~0ULL, feeder.queue.nr);
	queue_free(&feeder.queue);
	return end;
}
