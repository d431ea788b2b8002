// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "input/folder.h"
#include "input/split.h"
#include "input/streams.h"
#include "perfdata/order.h"

#define MAX_ARRIVALS	4096
#define MAX_RECENT	64

struct ring {
	u64 moment;		/* of its last fragment */
	u64 position;		/* up to which its bytes have been read */
	u64 head;		/* where its last AUX record ended */
	bool losing;		/* the gap before its next bytes has been told */
	struct extent recent[MAX_RECENT];	/* what its latest AUX records held */
	size_t nr_records;
};

/* What happened on a CPU since its trace was last seen. */
struct cpu {
	u64 moment, epoch;
	s32 running;
	struct arrival *arrivals;
	size_t nr_arrivals;
};

/* Where a thread last arrived. */
struct whereabouts {
	const struct cpu *cpu;
	u64 epoch;
};

struct splitter {
	struct recording *rec;
	struct streams streams;
	struct table rings, cpus, threads;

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
	cpu = table_find(&s->cpus, step->cpu, 0);
	return cpu && cpu->running > 0 ? cpu->running : -1;
}

static struct piece piece_for(const struct splitter *s, const struct step *step)
{
	return (struct piece){
		.offset = step->offset,
		.source = { .cpu = step->cpu, .sink = SINK_UNKNOWN },
		.tid = thread_for(s, step),
		.to = step->moment,
	};
}

static void emit_gap(struct splitter *s, enum gap_cause cause, const char *detail)
{
	struct piece piece = piece_for(s, s->step);

	piece.type = PIECE_GAP;
	piece.gap = (struct gap){ cause, detail };
	streams_emit(&s->streams, &piece);
}

static struct cpu *cpu_state(struct splitter *s, s32 cpu)
{
	return table_obtain(&s->cpus, cpu, 0, sizeof(struct cpu));
}

static void arrive(struct splitter *s, struct cpu *cpu, s32 tid, u64 moment)
{
	struct whereabouts *last = table_obtain(&s->threads, tid, 0, sizeof(*last));

	cpu->running = tid;
	if (tid <= 0 || (last->cpu == cpu && last->epoch == cpu->epoch) ||
	    cpu->nr_arrivals == MAX_ARRIVALS)
		return;
	*last = (struct whereabouts){ cpu, cpu->epoch };
	cpu->arrivals = grow(cpu->arrivals, cpu->nr_arrivals, sizeof(*cpu->arrivals));
	cpu->arrivals[cpu->nr_arrivals++] = (struct arrival){ moment, tid };
}

/* All that @cpu has run so far is accounted for. */
static void catch_up(struct splitter *s, struct cpu *cpu)
{
	cpu->moment = s->step->moment;
	cpu->nr_arrivals = 0;
	cpu->epoch++;
	if (s->rec->cpu_wide)
		arrive(s, cpu, cpu->running, cpu->moment);
}

static struct gap unsynced(const struct splitter *s)
{
	/* Whatever spoiled the start of these bytes has been told already. */
	if (s->ring->losing)
		return (struct gap){ GAP_NONE, NULL };
	return (struct gap){ s->rec->snapshot ? GAP_OVERWRITTEN : GAP_NO_SYNC, NULL };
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

	cpu = cpu_state(s, source->cpu);
	s->seen[id] = cpu;
	if (!s->reaches_back) {
		piece.from = cpu->moment;
		piece.arrivals = cpu->arrivals;
		piece.nr_arrivals = cpu->nr_arrivals;
	}
	/* The record names the task of the CPU that emptied the sink, and no other. */
	if (source->cpu != step->cpu)
		piece.tid = !rec->cpu_wide && !cpu->nr_arrivals && cpu->running > 0 ?
			    cpu->running : -1;
	return piece;
}

static void take_fragment(struct splitter *s, struct extent bytes)
{
	bool raw = s->step->words[2] & PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW;
	struct gap gap;

	s->offset = bytes.offset;
	gap = streams_read(&s->streams, s->rec->file.fd, bytes, raw);
	if (gap.cause)
		emit_gap(s, gap.cause, gap.detail);
	s->ring->losing = false;
}

static void lose(struct splitter *s, enum gap_cause cause)
{
	if (!s->ring->losing)
		emit_gap(s, cause, NULL);
	s->ring->losing = true;
}

/* Find in the file what is left of the bytes from @start to @end of a ring. */
static void take_range(struct splitter *s, s32 ring, u64 start, u64 end)
{
	const struct aux_copy *copy = recording_copy_for(s->rec, ring, start, end);
	u64 unit = s->step->words[2] & PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW ? 1 : FRAME_SIZE;
	u64 skip, size;

	/* What follows the last snapshot was never asked for. */
	if (!copy && s->rec->snapshot) {
		s->rec->verdict.reasons |= WHY_OUTRAN;
		return;
	}
	if (!copy || copy->position > start)
		lose(s, s->rec->snapshot ? GAP_OVERWRITTEN : GAP_TRUNCATED);
	if (!copy || copy->position >= end)
		return;
	/* Frames are counted from the fragment's start, wherever the copy begins. */
	if (copy->position > start)
		start += (copy->position - start + unit - 1) / unit * unit;
	skip = start - copy->position;
	if (start >= end || skip >= copy->bytes.size)
		return;
	if (start < s->ring->position) {
		emit_gap(s, GAP_DECODE, "an AUX record repeats bytes of an earlier one");
		return;
	}
	size = min_u64(end - start, copy->bytes.size - skip);
	s->ring->position = start + size;
	s->ends_in_gap |= size < end - start;
	take_fragment(s, (struct extent){ copy->bytes.offset + skip, size });
	if (size < end - start)
		lose(s, GAP_TRUNCATED);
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
	s->ring->losing = true;
}

static void take_aux(struct splitter *s, const struct step *step)
{
	u64 start = step->words[0], size = step->words[1], flags = step->words[2];
	s32 ring = recording_ring(s->rec, step->cpu, step->tid);
	enum gap_cause cause = gap_from_aux_flags(flags);

	s->ring = table_obtain(&s->rings, ring, 0, sizeof(*s->ring));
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
	if (cause)
		tell_loss(s, cause);

	s->ring->moment = step->moment;
	if (s->rec->per_thread)
		return;
	catch_up(s, cpu_state(s, step->cpu));
	for (size_t id = 0; id < NR_TRACE_IDS; id++) {
		if (s->seen[id])
			catch_up(s, s->seen[id]);
		s->seen[id] = NULL;
	}
}

static void take_hw_id(struct splitter *s, const struct step *step)
{
	struct piece piece = piece_for(s, step);

	piece.type = PIECE_HW_ID;
	source_from_hw_id(&piece.source, step->words[0], step->cpu);
	idmap_announce(&s->rec->ids, recording_ring(s->rec, step->cpu, step->tid), &piece.source);
	streams_emit(&s->streams, &piece);
}

/* A thread that leaves without having arrived has been there since the last fragment. */
static void take_switch(struct splitter *s, const struct step *step)
{
	struct cpu *cpu = cpu_state(s, step->cpu);

	arrive(s, cpu, step->tid, step->leaving ? cpu->moment : step->moment);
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
	else if (!s->rec->per_thread)
		take_switch(s, step);
}

static void split_file(struct recording *rec,
		       void (*take)(void *context, const struct piece *piece), void *context)
{
	struct splitter *s = zalloc(sizeof(*s));
	struct step end = { .cpu = -1, .tid = -1 };
	size_t cursor = 0;
	struct cpu *cpu;

	s->rec = rec;
	streams_init(&s->streams, rec, describe, s, take, context);
	idmap_rewind(&rec->ids);
	end.offset = in_time_order(&rec->file, take_step, s);
	s->step = &end;
	if (end.offset)
		emit_gap(s, GAP_TRUNCATED, end.offset < rec->file.size && !rec->file.cut_short ?
			 "the records are damaged from here on" : "the file ends early");
	else if (rec->file.features_cut)
		emit_gap(s, GAP_TRUNCATED, "the file ends early, without all of its build IDs");

	while ((cpu = table_next(&s->cpus, &cursor)))
		free(cpu->arrivals);
	table_free(&s->cpus);
	table_free(&s->rings);
	table_free(&s->threads);
	streams_free(&s->streams);
	free(s);
}

void split_recording(struct recording *rec, void (*take)(void *context, const struct piece *piece),
		     void *context)
{
	if (rec->folder)
		folder_split(rec, take, context);
	else
		split_file(rec, take, context);
}
