// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "trace/frames.h"
#include "perfdata/order.h"
#include "input/split.h"

#define READ_SIZE	0x8000
#define PIECE_SIZE	0x8000	/* a longer stream is cut at its next sync */
#define LOOKAHEAD	96	/* reaches the address that follows a sync */
#define MAX_ARRIVALS	4096
#define MAX_RECENT	64

struct ring {
	u64 moment;		/* of its last fragment */
	u64 position;		/* up to which its bytes have been read */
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
	void (*take)(void *context, const struct piece *piece);
	void *context;
	u64 nr_pieces;
	struct table rings, cpus, threads;

	/* The fragment in hand. */
	const struct step *step;
	struct ring *ring;
	u64 offset;
	struct deframer deframer;
	size_t searched[NR_TRACE_IDS + 1];	/* no place to cut a stream before here */
	struct cpu *seen[NR_TRACE_IDS];
	u8 frames[READ_SIZE];
};

static void emit(struct splitter *s, struct piece *piece)
{
	piece->number = s->nr_pieces++;
	s->take(s->context, piece);
}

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
	emit(s, &piece);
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
static struct piece describe(struct splitter *s, unsigned int id)
{
	const struct recording *rec = s->rec;
	const struct step *step = s->step;
	const struct source *source;
	struct piece piece = piece_for(s, step);

	piece.offset = s->offset;
	source = idmap_find(&rec->ids, recording_ring(rec, step->cpu, step->tid), step->cpu, id);
	if (source)
		piece.tracer = table_find(&rec->tracers, source->cpu, 0);
	if (!source || !piece.tracer) {
		piece.type = PIECE_GAP;
		piece.gap = id == ID_NONE ? unsynced(s) : (struct gap){ GAP_UNKNOWN_ID, NULL };
		return piece;
	}
	piece.source = *source;
	piece.gap = unsynced(s);
	piece.from = s->ring->moment;
	if (!rec->per_thread) {
		s->seen[id] = cpu_state(s, source->cpu);
		piece.from = s->seen[id]->moment;
		piece.arrivals = s->seen[id]->arrivals;
		piece.nr_arrivals = s->seen[id]->nr_arrivals;
		/* The record names the task of the CPU that emptied the sink, and no other. */
		if (source->cpu != step->cpu)
			piece.tid = -1;
	}
	return piece;
}

static void emit_stream(struct splitter *s, unsigned int id)
{
	struct piece piece = describe(s, id);

	if (piece.type == PIECE_TRACE) {
		piece.bytes = s->deframer.streams[id].data;
		piece.len = s->deframer.streams[id].len;
	}
	if (piece.len || piece.gap.cause)
		emit(s, &piece);
	s->searched[id] = 0;
}

static void emit_streams(struct splitter *s)
{
	for (unsigned int i = 0; i < s->deframer.nr_streams; i++)
		emit_stream(s, s->deframer.order[i]);
	deframer_empty(&s->deframer);
}

/*
 * Give away the front of a long stream, so that it decodes on several cores and
 * is never in memory as a whole. Not while an address changes its meaning: only
 * a decoder that has followed the trace from its start can tell when it did.
 */
static void cut_stream(struct splitter *s, unsigned int id)
{
	struct buf *stream = &s->deframer.streams[id];
	size_t from = max_u64(s->searched[id], PIECE_SIZE), cut;
	struct piece piece;

	if (stream->len <= from + LOOKAHEAD)
		return;
	piece = describe(s, id);
	if (piece.type != PIECE_TRACE || !tasks_steady(&s->rec->tasks, piece.from, piece.to))
		return;
	cut = from + find_sync(stream->data + from, stream->len - from);
	s->searched[id] = stream->len - LOOKAHEAD;
	if (cut + LOOKAHEAD > stream->len)
		return;
	piece.bytes = stream->data;
	piece.len = cut;
	piece.lookahead = LOOKAHEAD;
	emit(s, &piece);
	stream->len -= cut;
	memmove(stream->data, stream->data + cut, stream->len);
	s->searched[id] = 0;
}

static void take_frames(struct splitter *s, size_t len)
{
	struct deframer *deframer = &s->deframer;
	/* A thread's snapshot may hold one CPU after another, and their order matters. */
	size_t stride = s->rec->per_thread && s->rec->snapshot ? FRAME_SIZE : len;

	for (size_t at = 0; at < len;) {
		size_t wanted = min_u64(stride, len - at);
		size_t taken = deframe(deframer, s->frames + at, wanted);

		at += taken;
		if (taken < wanted) {
			emit_streams(s);
			deframer->id = ID_NONE;
			at += FRAME_SIZE;
		} else if (stride == FRAME_SIZE && deframer->nr_streams > 1) {
			emit_stream(s, deframer->order[0]);
			deframer->streams[deframer->order[0]].len = 0;
			memmove(deframer->order, deframer->order + 1, --deframer->nr_streams);
		}
	}
	for (unsigned int i = 0; i < deframer->nr_streams; i++)
		cut_stream(s, deframer->order[i]);
}

static void take_fragment(struct splitter *s, struct extent bytes)
{
	u64 whole = bytes.size - bytes.size % FRAME_SIZE;

	s->offset = bytes.offset;
	s->deframer.id = ID_NONE;
	for (u64 at = 0; at < whole; at += READ_SIZE) {
		size_t len = min_u64(READ_SIZE, whole - at);

		if (!perf_file_read(&s->rec->file, s->frames, len, bytes.offset + at)) {
			emit_gap(s, GAP_TRUNCATED, "the file could not be read");
			break;
		}
		take_frames(s, len);
	}
	emit_streams(s);
	if (whole != bytes.size)
		emit_gap(s, GAP_DECODE, "a fragment ends inside a frame");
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
	const struct aux_copy *copy = recording_copy_after(s->rec, ring, start);
	u64 skip, size;

	/* What follows the last snapshot was never asked for. */
	if (!copy && s->rec->snapshot)
		return;
	if (!copy || copy->position > start)
		lose(s, s->rec->snapshot ? GAP_OVERWRITTEN : GAP_TRUNCATED);
	if (!copy || copy->position >= end)
		return;
	/* Frames are counted from the fragment's start, wherever the copy begins. */
	if (copy->position > start)
		start += (copy->position - start + FRAME_SIZE - 1) / FRAME_SIZE * FRAME_SIZE;
	skip = start - copy->position;
	if (start >= end || skip >= copy->bytes.size)
		return;
	if (start < s->ring->position) {
		emit_gap(s, GAP_DECODE, "an AUX record repeats bytes of an earlier one");
		return;
	}
	size = min_u64(end - start, copy->bytes.size - skip);
	s->ring->position = start + size;
	take_fragment(s, (struct extent){ copy->bytes.offset + skip, size });
	if (size < end - start)
		lose(s, GAP_TRUNCATED);
}

/* perf 6.12 writes a record twice if it arrives just as perf starts to copy its ring. */
static bool seen_before(struct ring *ring, u64 start, u64 size)
{
	for (size_t i = 0; start < ring->position && i < MAX_RECENT; i++)
		if (ring->recent[i].offset == start && ring->recent[i].size == size)
			return true;
	ring->recent[ring->nr_records++ % MAX_RECENT] = (struct extent){ start, size };
	return false;
}

static void take_aux(struct splitter *s, const struct step *step)
{
	u64 start = step->words[0], size = step->words[1], flags = step->words[2];
	s32 ring = recording_ring(s->rec, step->cpu, step->tid);
	enum gap_cause cause = gap_from_aux_flags(flags);

	s->ring = table_obtain(&s->rings, ring, 0, sizeof(*s->ring));
	if (cause) {
		emit_gap(s, cause, NULL);
		s->ring->losing = true;
	}
	if (!size)
		return;
	/* In snapshot mode a record gives the end of its bytes. */
	if (flags & PERF_AUX_FLAG_OVERWRITE) {
		size = min_u64(size, start);
		start -= size;
	}
	if (seen_before(s->ring, start, size))
		return;
	if (flags & PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW)
		emit_gap(s, GAP_UNSUPPORTED, "trace without formatter frames");
	else
		take_range(s, ring, start, start + size);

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
	emit(s, &piece);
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

void split_recording(struct recording *rec, void (*take)(void *context, const struct piece *piece),
		     void *context)
{
	struct splitter *s = zalloc(sizeof(*s));
	struct step end = { .cpu = -1, .tid = -1 };
	size_t cursor = 0;
	struct cpu *cpu;

	s->rec = rec;
	s->take = take;
	s->context = context;
	end.offset = in_time_order(&rec->file, take_step, s);
	s->step = &end;
	if (end.offset)
		emit_gap(s, GAP_TRUNCATED, end.offset < rec->file.size && !rec->file.cut_short ?
			 "the records are damaged from here on" : "the file ends early");

	while ((cpu = table_next(&s->cpus, &cursor)))
		free(cpu->arrivals);
	table_free(&s->cpus);
	table_free(&s->rings);
	table_free(&s->threads);
	deframer_free(&s->deframer);
	free(s);
}
