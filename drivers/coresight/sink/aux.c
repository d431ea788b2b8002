// SPDX-License-Identifier: GPL-2.0-only
/*
 * The arithmetic of an AUX buffer: where trace may go, and what the reader must
 * be told. A drain writes trace and commits it, on any CPU. The traced CPU pops
 * what is committed, as records for perf.
 *
 * perf takes as a snapshot the (head - previous head) mod size bytes that end
 * at the head, which after a wrap can be next to nothing. So a snapshot never
 * wraps past the anchor, where the last one ended. When it is nearly full, a
 * sweep drops its oldest part and moves the rest down, a little for each new
 * frame. The hole that the sweep carries along is padding, so the buffer decodes
 * at every moment, and no step takes longer for a larger buffer.
 */
#include <linux/align.h>
#include <linux/string.h>

#include "aux.h"

/* A sweep frees this part of a snapshot, and passes so many bytes for each new one. */
#define SWEEP_PARTS	12
#define SWEEP_PACE	16

static void aux_sweep(struct csperf_aux *aux, size_t hole, size_t budget)
{
	size_t length = aux->fill - aux->anchor;

	while (budget && aux->swept < length) {
		void *from = csperf_aux_at(aux, aux->anchor + aux->swept);
		size_t size = min3(budget, length - aux->swept, hole - aux->swept % hole);

		if (aux->swept >= hole)
			memcpy(csperf_aux_at(aux, aux->anchor + aux->swept - hole), from, size);
		memset(from, 0, size);
		aux->swept += size;
		budget -= size;
	}

	aux->sweeping = true;
	if (aux->swept == length) {
		aux->fill -= hole;
		aux->swept = 0;
	} else {
		*(u8 *)csperf_aux_at(aux, aux->anchor + max(aux->swept, hole) - hole) =
			CSPERF_FRAME_PAD;
	}
}

/* Moves @aux->stop on. Returns false if the buffer is full. */
bool csperf_aux_extend(struct csperf_aux *aux)
{
	size_t step = csperf_aux_room(aux, aux->fill);

	if (aux->overwrite) {
		size_t hole = ALIGN(aux->size / SWEEP_PARTS, CSPERF_FRAME_SIZE);

		step = min_t(size_t, aux->size / 256, SZ_1K);
		if (aux->fill + step - aux->anchor > aux->size - hole)
			aux_sweep(aux, hole, SWEEP_PACE * step);
	}
	aux->stop = aux->fill + step;

	return step;
}

/* Takes in trace that a sink wrote at @pos. All earlier trace must be published. */
void csperf_aux_take(struct csperf_aux *aux, u64 pos, size_t size)
{
	if (!size)
		return;
	aux->first = pos;
	aux->fill = pos + size;
}

/* Passes over a window, and stops short of it on the next lap, for as long as *@stuck. */
void csperf_aux_fence(struct csperf_aux *aux, u64 pos, size_t size, const bool *stuck)
{
	raw_spin_lock(&aux->lock);
	aux->stuck = stuck;
	aux->fence = pos + aux->size;
	aux->first = pos + size;
	aux->fill = aux->first;
	aux->start = aux->first;
	aux->end = aux->first;
	raw_spin_unlock(&aux->lock);
}

/*
 * When perf's packet queue fills inside the last frame of a record, it drops
 * the rest of that frame. So let the last frame be an empty one. The limit
 * leaves room for it.
 */
static void aux_seal(struct csperf_aux *aux)
{
	size_t size = aux->raw ? -aux->fill % CSPERF_FRAME_SIZE : CSPERF_FRAME_SIZE;
	u8 *seal;

	if (aux->overwrite && aux->fill >= aux->stop)
		csperf_aux_extend(aux);
	seal = csperf_aux_at(aux, aux->fill);
	aux->fill += size;

	if (aux->raw) {
		memset(seal, CSPERF_RAW_PAD, size);
	} else {
		memset(seal, 0, CSPERF_FRAME_SIZE);
		*seal = CSPERF_FRAME_PAD;
	}
}

static bool aux_is_committed(const struct csperf_aux *aux)
{
	return aux->fill == aux->first && !aux->sweeping;
}

/* Lets all that has been written be published. What follows must begin with a sync. */
void csperf_aux_commit(struct csperf_aux *aux)
{
	if (aux_is_committed(aux))
		return;
	aux_seal(aux);

	raw_spin_lock(&aux->lock);
	if (aux->start == aux->end)
		aux->start = aux->first;
	aux->end = aux->fill;
	aux->moved |= aux->sweeping;
	aux->last_gap = CSPERF_GAP_NONE;
	raw_spin_unlock(&aux->lock);

	aux->first = aux->fill;
	aux->sweeping = false;
}

/* Four frame syncs, at which a decoder forgets its state. */
static void aux_barrier(struct csperf_aux *aux)
{
	__le32 *words = csperf_aux_push(aux);

	for (unsigned int i = 0; i < CSPERF_FRAME_SIZE / sizeof(*words); i++)
		words[i] = cpu_to_le32(0x7fffffff);
}

/* Notes that trace is missing here. Returns false if this only prolongs the latest gap. */
bool csperf_aux_gap(struct csperf_aux *aux, enum csperf_gap cause)
{
	/* One record may come to span the gap, so the trace itself must show it. */
	if (aux->overwrite && aux->fill && (!aux->last_gap || !aux_is_committed(aux)))
		aux_barrier(aux);
	csperf_aux_commit(aux);
	if (!aux->overwrite)
		aux->stop = aux->fill;

	/* Only the writer changes this. */
	if (aux->last_gap == cause)
		return false;

	raw_spin_lock(&aux->lock);
	aux->last_gap = cause;
	if (!csperf_aux_has_trace(aux) && !aux->gap_before)
		aux->gap_before = cause;
	else if (!aux->gap_after)
		aux->gap_after = cause;
	raw_spin_unlock(&aux->lock);

	return true;
}

/* The reader has taken a snapshot of all that is published. */
void csperf_aux_rebase(struct csperf_aux *aux)
{
	if (csperf_aux_has_trace(aux))
		return;
	aux->anchor = aux->end;
	aux->swept = 0;
}

static void aux_pop(struct csperf_aux *aux, u64 head, size_t space, struct csperf_record *record)
{
	if (!aux->overwrite) {
		size_t spare = min(space, CSPERF_FRAME_SIZE + 1UL);

		WRITE_ONCE(aux->limit, ALIGN_DOWN(head + space - spare, CSPERF_FRAME_SIZE));
		/* A reader that moves its tail backwards has given up what was there. */
		if (aux->start < head || aux->end - head > space)
			return;
		record->skip = aux->start - head;
	}

	if (aux->gap_before) {
		swap(record->gap, aux->gap_before);
	} else if (!csperf_aux_has_trace(aux)) {
		swap(record->gap, aux->gap_after);
	} else {
		/* Earlier records no longer fit what is there, so leave them a lap behind. */
		if (aux->moved) {
			aux->moved = false;
			aux->laps += aux->size;
			aux->start = aux->anchor;
			record->skip = aux->anchor + aux->laps - head;
		}
		record->size = aux->end - aux->start;
		aux->start = aux->end;
	}
}

/**
 * csperf_aux_pop() - take the oldest thing that the reader does not know yet
 * @aux: the buffer
 * @head: perf's head
 * @space: how many bytes the reader has left free from there on
 * @record: the result, all zero if there is nothing
 *
 * The buffer is never let fill up, as perf would disable the event for that.
 *
 * Return: whether there was something.
 */
bool csperf_aux_pop(struct csperf_aux *aux, u64 head, size_t space, struct csperf_record *record)
{
	*record = (struct csperf_record) {};

	raw_spin_lock(&aux->lock);
	aux_pop(aux, head, space, record);
	raw_spin_unlock(&aux->lock);

	return record->gap || record->size;
}
