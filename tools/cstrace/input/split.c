// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "input/cpus.h"
#include "input/feed.h"
#include "input/folder.h"
#include "input/split.h"
#include "input/streams.h"

#define MAX_RECENT	64
#define JUST_BEFORE	50000	/* ns */
#define REPEATS_BYTES	"an AUX record repeats bytes of an earlier one"

struct ring {
	u64 moment;		/* of its last fragment */
	u64 position;		/* up to which its bytes have been read */
	u64 head;		/* where its last AUX record ended */
	bool losing;		/* the gap before its next bytes has been told */
	bool passed_over;	/* no snapshot had its last record, at least not yet */
	struct extent recent[MAX_RECENT];	/* what its latest AUX records held */
	size_t nr_records;
};

struct splitter {
	struct recording *rec;
	const struct taker *taker;
	struct streams streams;
	struct merge merge;
	struct cpus cpus;
	struct table rings;
	struct table echoed;	/* for each thread, @nr_fragments + 1 when it was last told a gap */
	u64 nr_fragments, lost_at;

	/* The fragment in hand. */
	const struct step *step;
	struct ring *ring;
	u64 offset;
	bool reaches_back;	/* it may hold trace from before the record before it */
	bool ends_in_gap;
	struct cpu *seen[NR_TRACE_IDS];
};

/* A CPU's trace may be published by a task that is not traced, after ours has left. */
static s32 thread_for(const struct splitter *s, const struct step *step)
{
	const struct cpu *cpu;

	if (s->rec->cpu_wide)
		return -1;
	if (s->rec->per_thread || step->type != PERF_RECORD_AUX ||
	    tasks_thread(&s->rec->tasks, step->tid, step->moment))
		return step->tid;
	cpu = table_find(&s->cpus.cpus, step->cpu, 0);
	return cpu && cpu->running > 0 ? cpu->running : -1;
}

static struct piece piece_for(const struct splitter *s, const struct step *step)
{
	return (struct piece){
		.offset = step->offset,
		.source = { .cpu = step->cpu, .sink = SINK_UNKNOWN },
		.tid = thread_for(s, step),
		.to = step->moment,
		.lost_at = s->lost_at,
	};
}

/* Whether the thread has not been told of a gap since the last trace. Then it is now. */
static bool is_news_to(struct splitter *s, s32 tid)
{
	u64 *told = table_obtain(&s->echoed, tid, 0, sizeof(*told));
	bool is_news = *told != s->nr_fragments + 1;

	*told = s->nr_fragments + 1;
	return is_news;
}

static void emit_gap(struct splitter *s, enum gap_cause cause, const char *detail)
{
	struct piece piece = piece_for(s, s->step);

	piece.type = PIECE_GAP;
	piece.gap = (struct gap){ cause, detail };
	is_news_to(s, piece.tid);
	streams_emit(&s->streams, &piece);
}

static void echo_gap(struct splitter *s, const struct cpu *cpu, enum gap_cause cause)
{
	struct piece piece = piece_for(s, s->step);

	piece.type = PIECE_GAP;
	piece.is_echo = true;
	piece.gap.cause = cause;
	piece.source.cpu = cpu->number;
	for (size_t i = 0; i < cpu->nr_arrivals; i++) {
		piece.tid = cpu->arrivals[i].tid;
		if (is_news_to(s, piece.tid))
			streams_emit(&s->streams, &piece);
	}
}

/* What a sink has lost may be the trace of any of its CPUs, and of any thread on those. */
static void spread_loss(struct splitter *s, enum gap_cause cause)
{
	const struct cpu *own;
	size_t cursor = 0;
	struct cpu *cpu;

	s->ring->losing = true;
	s->lost_at = s->step->moment;
	if (s->rec->per_thread)
		return;
	own = cpus_get(&s->cpus, s->step->cpu);
	while ((cpu = table_next(&s->cpus.cpus, &cursor))) {
		if (cpu != own && (cpu->sink != own->sink || cpu->sink == SINK_UNKNOWN))
			continue;
		cpu->losing = true;
		if (s->taker->in_order)
			echo_gap(s, cpu, cause);
	}
}

static struct gap unsynced(const struct splitter *s)
{
	/* Whatever spoiled the start of these bytes has been told already. */
	if (s->ring->losing)
		return (struct gap){ GAP_NONE, NULL };
	return (struct gap){ s->rec->snapshot ? GAP_OVERWRITTEN : GAP_NO_SYNC, NULL };
}

/* Threads may have come and gone before @tid, but they have left no trace. */
static void keep_to_thread(struct piece *piece, s32 tid)
{
	while (piece->nr_arrivals && piece->arrivals[piece->nr_arrivals - 1].tid != tid)
		piece->nr_arrivals--;
	if (piece->nr_arrivals) {
		piece->arrivals += piece->nr_arrivals - 1;
		piece->nr_arrivals = 1;
	}
	piece->tid = tid;
}

/* Describe the bytes of @id in the fragment, which makes a gap if no known CPU made them. */
static struct piece describe(void *context, unsigned int id)
{
	struct splitter *s = context;
	const struct recording *rec = s->rec;
	const struct step *step = s->step;
	s32 ring = recording_ring(rec, step->cpu, step->tid);
	struct source own = { step->cpu, idmap_sink(&rec->ids, ring, step->cpu), ID_RAW };
	const struct source *source = id == ID_RAW ? &own :
				      idmap_find(&rec->ids, ring, step->cpu, id);
	struct piece piece = piece_for(s, step);
	struct cpu *cpu;

	piece.offset = s->offset;
	if (source)
		piece.tracer = table_find(&rec->tracers, source->cpu, 0);
	if (!source || !piece.tracer) {
		piece.type = PIECE_GAP;
		piece.gap = id == ID_NONE ? unsynced(s) : (struct gap){ GAP_UNKNOWN_ID, NULL };
		return piece;
	}
	piece.source = *source;
	piece.gap = unsynced(s);
	piece.from = s->reaches_back ? 0 : s->ring->moment;
	piece.starts_blind = s->reaches_back || s->ring->losing;
	piece.ends_in_gap = s->ends_in_gap;
	if (rec->per_thread)
		return piece;

	cpu = cpus_get(&s->cpus, source->cpu);
	s->seen[id] = cpu;
	piece.starts_blind |= cpu->losing;
	if (!s->reaches_back)
		piece.from = cpu->moment;
	if (!s->reaches_back && cpu->nr_arrivals < MAX_ARRIVALS) {
		piece.arrivals = cpu->arrivals;
		piece.nr_arrivals = cpu->nr_arrivals;
	}
	/* The record names the task of the CPU that emptied the sink, and no other. */
	if (step->words[2] & CSPERF_AUX_ONE_THREAD)
		keep_to_thread(&piece, step->tid);
	else if (piece.nr_arrivals && !rec->cpu_wide)
		piece.tid = piece.arrivals[0].tid;
	else if (source->cpu != step->cpu)
		piece.tid = !rec->cpu_wide && cpu->running > 0 ? cpu->running : -1;
	return piece;
}

static void take_part(struct splitter *s, const struct aux_copy *copy, struct extent within,
		      bool goes_on)
{
	const struct fragment part = {
		.fd = s->rec->file.fd,
		.bytes = { copy->bytes.offset + within.offset, within.size },
		.data = copy->data ? copy->data + within.offset : NULL,
		.raw = s->step->words[2] & PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW,
		.goes_on = goes_on,
	};
	struct gap gap;

	if (!s->streams.goes_on)
		s->offset = part.bytes.offset;
	s->nr_fragments++;
	gap = streams_read(&s->streams, &part);
	if (gap.cause)
		emit_gap(s, gap.cause, gap.detail);
	s->ring->losing &= goes_on;
}

static void lose(struct splitter *s, enum gap_cause cause)
{
	if (!s->ring->losing)
		emit_gap(s, cause, NULL);
	spread_loss(s, cause);
}

/* Find in the file what is left of the bytes from @start to @end of a ring. */
static void take_range(struct splitter *s, s32 ring, u64 start, u64 end)
{
	const struct aux_copy *copy = copies_find(&s->rec->copies, ring, start, end);
	u64 unit = s->step->words[2] & PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW ? 1 : FRAME_SIZE;
	u64 skip, size;

	/* What follows the last snapshot was never asked for. */
	if (!copy && s->rec->snapshot) {
		s->ring->passed_over = true;
		return;
	}
	if (start < s->ring->position && !s->rec->snapshot) {
		emit_gap(s, GAP_DECODE, REPEATS_BYTES);
		return;
	}
	if (!copy || copy->position > start || s->ring->passed_over)
		lose(s, s->rec->snapshot ? GAP_OVERWRITTEN : GAP_TRUNCATED);
	s->ring->passed_over = false;
	if (!copy || copy->position >= end)
		return;
	/* Frames are counted from the fragment's start, wherever the copy begins. */
	if (copy->position > start)
		start += (copy->position - start + unit - 1) / unit * unit;
	skip = start - copy->position;
	if (start >= end || skip >= copy->bytes.size)
		return;
	if (start < s->ring->position) {
		emit_gap(s, GAP_DECODE, REPEATS_BYTES);
		return;
	}
	size = min_u64(end - start, copy->bytes.size - skip);
	s->ring->position = start + size;
	s->ends_in_gap |= size < end - start;
	take_part(s, copy, (struct extent){ skip, size }, false);
	if (size < end - start)
		lose(s, GAP_TRUNCATED);
}

/* Likewise for a buffer that wraps in place, from where its last range ended up to @end. */
static void take_unrolled(struct splitter *s, s32 ring, u64 end)
{
	const struct copies *copies = &s->rec->snapshots.unrolled;
	u64 at = s->ring->position;

	s->ring->position = end;
	while (at < end) {
		const struct aux_copy *copy = copies_find(copies, ring, at, at), *next;
		u64 stop;

		if (copy && (copy->position > at || s->ring->passed_over))
			lose(s, GAP_OVERWRITTEN);
		s->ring->passed_over = !copy;
		if (!copy || copy->position >= end)
			return;
		at = max_u64(at, copy->position);
		stop = min_u64(end, copy->position + copy->bytes.size);
		next = stop < end ? copies_find(copies, ring, stop, stop) : NULL;
		take_part(s, copy, (struct extent){ at - copy->position, stop - at },
			  next && next->position == stop);
		at = stop;
	}
}

/* Wherever it stands, a record for the same bytes as an earlier one is that one again. */
static bool seen_before(struct ring *ring, u64 start, u64 size)
{
	for (size_t i = 0; start < ring->position && i < MAX_RECENT; i++)
		if (ring->recent[i].offset == start && ring->recent[i].size == size)
			return true;
	ring->recent[ring->nr_records++ % MAX_RECENT] = (struct extent){ start, size };
	return false;
}

static void tell_loss(struct splitter *s, enum gap_cause cause)
{
	emit_gap(s, cause, NULL);
	spread_loss(s, cause);
}

static void catch_up(struct splitter *s, const struct step *step)
{
	s->ring->moment = step->moment;
	cpus_get(&s->cpus, step->cpu)->publisher = step->tid;
	if (s->rec->per_thread)
		merge_owe(&s->merge, step->cpu, step->tid, DEBT_NONE);
	else
		cpus_catch_up(&s->cpus, cpus_get(&s->cpus, step->cpu), step->moment);
	for (size_t id = 0; id < NR_TRACE_IDS; id++) {
		if (s->seen[id])
			cpus_catch_up(&s->cpus, s->seen[id], step->moment);
		s->seen[id] = NULL;
	}
	merge_pass_on(&s->merge);
}

/* A gap, or the last record of a stop, stands for all the bytes since the one before. */
static void take_counted(struct splitter *s, const struct step *step, s32 ring)
{
	u64 flags = step->words[2], end = snapshot_count(flags);
	enum gap_cause cause = gap_from_aux_flags(flags);
	bool has_bytes = end > s->ring->position;

	if (!cause && !(flags & CSPERF_AUX_LAST))
		return;
	s->reaches_back = false;
	s->ends_in_gap = cause;
	if (has_bytes)
		take_unrolled(s, ring, end);
	copies_drop(&s->rec->snapshots.unrolled, ring, end);
	copies_drop(&s->rec->copies, ring, step->words[0]);
	if (cause)
		tell_loss(s, cause);
	else if (has_bytes)
		catch_up(s, step);
}

static void take_aux(struct splitter *s, const struct step *step)
{
	u64 start = step->words[0], size = step->words[1], flags = step->words[2];
	s32 ring = recording_ring(s->rec, step->cpu, step->tid);
	enum gap_cause cause = gap_from_aux_flags(flags);

	s->ring = table_obtain(&s->rings, ring, 0, sizeof(*s->ring));
	if (flags & CSPERF_AUX_COUNTED) {
		take_counted(s, step, ring);
		return;
	}
	/* A TRBE stops when it is full, so mainline's flag is for what comes after the bytes. */
	s->ends_in_gap = cause && size && (flags & PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW) &&
			 !(flags & PERF_AUX_FLAG_PARTIAL);
	if (cause && !s->ends_in_gap)
		tell_loss(s, cause);
	if (!size)
		return;
	/* In snapshot mode a record gives the end of its bytes. */
	if (flags & PERF_AUX_FLAG_OVERWRITE) {
		size = min_u64(size, start);
		start -= size;
	}
	if (seen_before(s->ring, start, size))
		return;
	/* A snapshot's ring that has wrapped may be published again as a whole. */
	s->reaches_back = s->rec->snapshot && start != s->ring->head;
	s->ring->head = start + size;
	if (!s->ends_in_gap)
		cause = GAP_NONE;
	take_range(s, ring, start, start + size);
	copies_drop(&s->rec->copies, ring, start + size);
	if (cause)
		tell_loss(s, cause);
	catch_up(s, step);
}

static void take_hw_id(struct splitter *s, const struct step *step)
{
	struct piece piece = piece_for(s, step);

	piece.type = PIECE_HW_ID;
	source_from_hw_id(&piece.source, step->words[0], step->cpu);
	idmap_announce(&s->rec->ids, recording_ring(s->rec, step->cpu, step->tid), &piece.source);
	cpus_get(&s->cpus, step->cpu)->sink = piece.source.sink;
	streams_emit(&s->streams, &piece);
}

static void take_switch(struct splitter *s, const struct step *step)
{
	struct cpu *cpu = cpus_get(&s->cpus, step->cpu);

	s->cpus.sees_switches |= s->rec->cpu_wide || step->type == PERF_RECORD_SWITCH;
	if (s->rec->per_thread && step->type == PERF_RECORD_ITRACE_START)
		merge_owe(&s->merge, step->cpu, step->tid, DEBT_TRACE);
	else if (!s->rec->per_thread && step->leaving)
		cpus_leave(&s->cpus, cpu, step->tid, step->moment);
	else if (!s->rec->per_thread)
		cpus_arrive(&s->cpus, cpu, step->tid, step->moment);
}

/*
 * A thread that exits is not seen to leave. If it has written an AUX record just before,
 * that has the end of its trace. Otherwise the end may come with any later one.
 */
static void take_exit(struct splitter *s, const struct step *step)
{
	struct cpu *cpu = cpus_get(&s->cpus, step->cpu);

	if (!cpu->is_busy || cpu->running != (s32)step->words[1])
		return;
	cpus_leave(&s->cpus, cpu, cpu->running, step->moment);
	if (s->rec->cpu_wide || cpu->nr_arrivals != 1 || cpu->arrivals->moment != cpu->moment ||
	    cpu->publisher != cpu->running)
		return;
	if (step->moment - cpu->moment <= JUST_BEFORE)
		cpus_catch_up(&s->cpus, cpu, step->moment);
	else
		merge_owe(&s->merge, cpu->number, cpu->running, DEBT_NONE);
}

static void take_step(void *context, const struct step *step)
{
	struct splitter *s = context;

	s->step = step;
	if (step->type == PERF_RECORD_AUX)
		take_aux(s, step);
	else if (step->type == PERF_RECORD_AUX_OUTPUT_HW_ID)
		take_hw_id(s, step);
	else if (step->type == PERF_RECORD_LOST)
		emit_gap(s, GAP_RECORDS_LOST, NULL);
	else if (step->type == PERF_RECORD_FORK)
		cpus_forget(&s->cpus, (s32)step->words[1]);
	else if (step->type == PERF_RECORD_EXIT)
		take_exit(s, step);
	else
		take_switch(s, step);
}

static void rest(void *context, bool fully)
{
	const struct taker *taker = ((struct splitter *)context)->taker;

	if (taker->rest)
		taker->rest(taker->context, fully);
}

static void split_file(struct splitter *s)
{
	struct step end = { .cpu = -1, .tid = -1 };
	struct recording *rec = s->rec;
	const struct ring *ring;
	size_t cursor = 0;

	streams_init(&s->streams, rec, describe, s, merge_add, &s->merge);
	idmap_rewind(&rec->ids);
	end.offset = feed(rec, &(struct eater){ take_step, rest, s });
	s->step = &end;
	if (end.offset)
		emit_gap(s, GAP_TRUNCATED, end.offset < rec->file.size && !rec->file.cut_short ?
			 "the records are damaged from here on" : "the file ends early");
	else if (rec->file.features_cut)
		emit_gap(s, GAP_TRUNCATED, "the file ends early, without all of its build IDs");
	if (rec->snapshots.cramped)
		emit_gap(s, GAP_OVERWRITTEN,
			 "-S took less than the buffer; give the size with -m,SIZE");
	while ((ring = table_next(&s->rings, &cursor)))
		if (ring->passed_over)
			rec->verdict.reasons |= WHY_OUTRAN;
	streams_free(&s->streams);
}

void split_recording(struct recording *rec, const struct taker *taker)
{
	struct splitter *s = zalloc(sizeof(*s));

	s->rec = rec;
	s->taker = taker;
	s->cpus.merge = &s->merge;
	s->merge = (struct merge){
		.rec = rec,
		.sorts = taker->in_order && rec->has_timestamps,
		.take = taker->take,
		.context = taker->context,
	};
	if (rec->folder)
		folder_split(rec, merge_add, &s->merge);
	else
		split_file(s);
	merge_finish(&s->merge);
	cpus_free(&s->cpus);
	table_free(&s->rings);
	table_free(&s->echoed);
	free(s);
}
