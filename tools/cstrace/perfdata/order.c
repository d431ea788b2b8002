// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf copies its rings in turn and marks the end of each round. No record
 * after a round is older than the newest of the round before that.
 */
#include <linux/csperf.h>
#include <stdlib.h>

#include "perfdata/order.h"

/* Moments in one AUX buffer. */
struct ring_ends {
	u64 last;	/* of its latest step */
	u64 deferred;	/* at which the trace of its next record ended, if that has been told */
};

static int by_moment(const void *left, const void *right)
{
	const struct step *a = left, *b = right;

	return a->moment != b->moment ? compare(a->moment, b->moment) :
					compare(a->number, b->number);
}

void queue_sort(struct step_queue *queue)
{
	sort(queue->steps, queue->nr, sizeof(*queue->steps), by_moment);
}

/* Remove the first @nr steps. */
void queue_drop(struct step_queue *queue, size_t nr)
{
	queue->nr -= nr;
	if (nr)
		memmove(queue->steps, queue->steps + nr, queue->nr * sizeof(*queue->steps));
}

void queue_free(struct step_queue *queue)
{
	free(queue->steps);
	table_free(&queue->rings);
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

/* Move an AUX record back to where its trace ended. Returns false if it only says where. */
static bool backdate(struct step_queue *queue, struct step *step)
{
	struct ring_ends *ends = table_obtain(&queue->rings, step->cpu,
					      step->cpu < 0 ? step->tid : 0, sizeof(*ends));
	u64 flags = step->words[2], size = step->words[1];
	bool is_counted = flags & CSPERF_AUX_COUNTED, is_deferred = flags & CSPERF_AUX_DEFERRED;
	u64 lag = queue->is_timed && !is_counted ? flags >> CSPERF_AUX_LAG_SHIFT : 0;

	if (lag)
		step->moment -= min_u64(lag, step->moment - 1);
	else if (size && (is_counted || is_deferred))
		step->moment = ends->deferred ?: step->moment;
	if (is_deferred && !size) {
		ends->deferred = step->moment;
		return false;
	}
	if (!is_counted || (flags & CSPERF_AUX_LAST))
		ends->deferred = 0;
	/* Trace must not get ahead of the gap before it. */
	if (lag || is_counted || is_deferred)
		step->moment = max_u64(step->moment, ends->last);
	ends->last = step->moment;
	return true;
}

static void add(struct step_queue *queue, const struct record *record)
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
	if (step.type == PERF_RECORD_AUX && !backdate(queue, &step))
		return;
	queue->steps = grow(queue->steps, queue->nr, sizeof(step));
	queue->steps[queue->nr++] = step;
}

/* To be given every record. */
void queue_add(struct step_queue *queue, const struct record *record)
{
	if (record->type == RECORD_FINISHED_ROUND) {
		queue->safe = queue->newest_before;
		queue->newest_before = queue->newest;
	} else if (is_kernel_record(record->type)) {
		queue->newest = max_u64(queue->newest, record->moment);
	}
	if (is_step(record))
		add(queue, record);
}
