// SPDX-License-Identifier: GPL-2.0-only
/*
 * The arithmetic of an AUX buffer: where trace may go, and what the reader must
 * be told. A drain commits trace, on any CPU. The buffer's own CPU pops what is
 * committed, as records for perf.
 */
#include <linux/align.h>
#include <linux/string.h>

#include "aux.h"
#include "frames.h"

/* Returns how many of @size bytes the CPU may write at @aux->fill, which a snapshot may move. */
size_t csperf_aux_reserve(struct csperf_aux *aux, size_t size)
{
	size = min(size, csperf_aux_room(aux));
	if (size && aux->overwrite &&
	    csperf_aux_offset(aux, aux->fill) + size > CSPERF_SNAPSHOT_END(aux))
		csperf_snapshot_wrap(aux, size);

	return size;
}

static void aux_pad(struct csperf_aux *aux, u64 from, u64 to)
{
	__le64 *word = csperf_aux_at(aux, from), *end = (void *)word + (to - from);

	if (aux->raw)
		memset(word, CSPERF_RAW_PAD, to - from);
	else
		for (; word < end; word[1] = 0, word += 2)
			word[0] = cpu_to_le64(CSPERF_ID_BYTE(0));
}

/* Asks for an empty record that marks the end of a window which is yet to be committed. */
void csperf_aux_defer(struct csperf_aux *aux)
{
	guard(raw_spinlock)(&aux->lock);
	aux->deferring = !aux->overwrite;
	WRITE_ONCE(aux->up_to_date, aux->up_to_date && aux->overwrite);
}

/*
 * Lets the @size bytes at @pos be published, and pads up to them. perf drops the rest
 * of a record's last frame if its packet queue fills there, so that is an empty one.
 */
void csperf_aux_commit(struct csperf_aux *aux, u64 pos, size_t size)
{
	u64 end = ALIGN(pos + size + !aux->raw, CSPERF_FRAME_SIZE);

	guard(raw_spinlock)(&aux->lock);
	/* The empty record stands for this trace only if it is out, and no other trace waits. */
	aux->deferred = aux->deferred && size && !aux->deferring && !csperf_aux_has_trace(aux);
	aux->deferring = false;
	if (!size)
		return;

	if (pos > aux->fill)
		aux_pad(aux, aux->fill, pos);
	aux_pad(aux, pos + size, end);
	aux->ended = aux->paused;
	WRITE_ONCE(aux->fill, end);
	WRITE_ONCE(aux->up_to_date, aux->up_to_date && aux->overwrite);
	WRITE_ONCE(aux->last_gap, CSPERF_GAP_NONE);
}

/*
 * Notes that trace is missing here, and that the next @skip bytes must not be used.
 * Returns false if this only prolongs the latest gap.
 */
bool csperf_aux_gap(struct csperf_aux *aux, enum csperf_gap cause, size_t skip)
{
	if ((aux->last_gap == cause && !skip) || READ_ONCE(aux->nr_gaps) == ARRAY_SIZE(aux->gaps))
		return false;

	/* A snapshot's record spans its gaps, so the trace itself must reset the decoder. */
	if (aux->overwrite && aux->fill && !aux->last_gap &&
	    csperf_aux_reserve(aux, CSPERF_FRAME_SIZE)) {
		csperf_frame_barrier(csperf_aux_at(aux, aux->fill), aux->raw);
		csperf_aux_commit(aux, aux->fill, CSPERF_FRAME_SIZE);
	}

	guard(raw_spinlock)(&aux->lock);
	aux->gaps[aux->nr_gaps] = (struct csperf_record) {
		.skip = skip, .count = aux->fill - aux->skipped, .gap = cause
	};
	WRITE_ONCE(aux->nr_gaps, aux->nr_gaps + 1);
	WRITE_ONCE(aux->fill, aux->fill + skip);
	WRITE_ONCE(aux->last_gap, cause);
	WRITE_ONCE(aux->up_to_date, false);

	return true;
}

/*
 * Takes the oldest gap or, unless this is a snapshot, trace that the reader does not know
 * of, and returns whether there is more. The reader has left @space free from perf's @head.
 * The buffer is never let fill up, as perf would disable the event for that.
 */
bool csperf_aux_pop(struct csperf_aux *aux, u64 head, size_t space, struct csperf_record *record)
{
	bool more;

	*record = (struct csperf_record) {};

	guard(raw_spinlock)(&aux->lock);
	if (!aux->overwrite) {
		size_t spare = min(space, CSPERF_FRAME_SIZE + 1UL);

		WRITE_ONCE(aux->limit, ALIGN_DOWN(head + space - spare, CSPERF_FRAME_SIZE));
		/* A reader that moves its tail backwards has given up what was there. */
		if (head != aux->published || aux->fill - head > space)
			return false;
		record->size = (aux->nr_gaps ? aux->gaps[0].count : aux->fill) - head;
	}
	if (!record->size && aux->nr_gaps) {
		*record = aux->gaps[0];
		aux->gaps[0] = aux->gaps[1];
		WRITE_ONCE(aux->nr_gaps, aux->nr_gaps - 1);
	} else if (record->size) {
		record->ended = aux->ended;
		swap(record->deferred, aux->deferred);
	} else if (aux->deferring) {
		swap(record->deferred, aux->deferring);
		aux->deferred = true;
	}
	WRITE_ONCE(aux->published, aux->published + record->skip + record->size);
	more = aux->nr_gaps || aux->deferring || (!aux->overwrite && csperf_aux_has_trace(aux));
	WRITE_ONCE(aux->up_to_date,
		   !more && (aux->overwrite || aux->limit >= aux->fill + aux->size / 2));

	return more;
}
