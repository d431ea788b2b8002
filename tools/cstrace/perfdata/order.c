// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf copies its rings in turn and marks the end of each round. No record
 * after a round is older than the newest of the round before that.
 */
#include <stdlib.h>

#include "perfdata/order.h"

#define MAX_WAITING	BIT(18)

struct queue {
	struct step *steps;
	size_t nr;
	void (*take)(void *context, const struct step *step);
	void *context;
};

static int by_moment(const void *left, const void *right)
{
	const struct step *a = left, *b = right;

	return a->moment != b->moment ? compare(a->moment, b->moment) :
					compare(a->number, b->number);
}

/* Pass on the steps up to @moment, and at least @minimum of them. */
static void release(struct queue *queue, u64 moment, size_t minimum)
{
	size_t done = 0;

	sort(queue->steps, queue->nr, sizeof(*queue->steps), by_moment);
	while (done < queue->nr && (done < minimum || queue->steps[done].moment <= moment))
		queue->take(queue->context, &queue->steps[done++]);
	queue->nr -= done;
	if (done)
		memmove(queue->steps, queue->steps + done, queue->nr * sizeof(*queue->steps));
}

static bool is_step(const struct record *record)
{
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		return !(record->misc & PERF_RECORD_MISC_SWITCH_OUT);
	return record->type == PERF_RECORD_AUX || record->type == PERF_RECORD_AUX_OUTPUT_HW_ID ||
	       record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_ITRACE_START ||
	       record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_FORK ||
	       record->type == PERF_RECORD_EXIT;
}

static void add(struct queue *queue, const struct record *record)
{
	struct step step = {
		.moment = record->moment,
		.number = record->number,
		.offset = record->offset,
		.type = record->type,
		.cpu = record->cpu,
		.tid = record->tid,
		.leaving = record->type == PERF_RECORD_SWITCH &&
			   (record->misc & PERF_RECORD_MISC_SWITCH_OUT),
	};

	memcpy(step.words, record->body, min_u64(record->len, sizeof(step.words)));
	queue->steps = grow(queue->steps, queue->nr, sizeof(step));
	queue->steps[queue->nr++] = step;
}

/* Returns the offset at which the records broke off, or 0 if all are there. */
u64 in_time_order(struct perf_file *file, void (*take)(void *context, const struct step *step),
		  void *context)
{
	struct queue queue = { .take = take, .context = context };
	struct record_reader reader;
	u64 newest = 0, safe = 0;
	struct record record;

	reader_start(&reader, file);
	while (reader_next(&reader, &record)) {
		if (record.type == RECORD_FINISHED_ROUND) {
			release(&queue, safe, 0);
			safe = newest;
		} else if (is_step(&record)) {
			add(&queue, &record);
			newest = max_u64(newest, record.moment);
			if (!file->timed)
				release(&queue, newest, 0);
			else if (queue.nr == MAX_WAITING)
				release(&queue, 0, MAX_WAITING / 2);
		}
	}
	release(&queue, ~0ULL, 0);
	free(queue.steps);
	reader_stop(&reader);
	return reader.damaged || file->cut_short ? reader.next : 0;
}
