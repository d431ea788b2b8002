// SPDX-License-Identifier: GPL-2.0-only
/*
 * A snapshot buffer is filled window by window, like any other, and wraps in place.
 * <uapi/linux/csperf.h> says how its records describe it.
 *
 * perf decodes each record by itself, from its first sync on. So the trace of one
 * window never straddles the buffer's end, or its newest part could be lost.
 */
#include <linux/align.h>
#include <linux/string.h>

#include "aux.h"
#include "frames.h"

/* Moves @aux->fill to where @size bytes fit before the buffer's end. */
void csperf_snapshot_wrap(struct csperf_aux *aux, size_t size)
{
	size_t keep = ALIGN_DOWN(CSPERF_SNAPSHOT_END(aux) - size, CSPERF_FRAME_SIZE);
	size_t offset = csperf_aux_offset(aux, aux->fill);
	s64 step = aux->size - offset;

	aux->older = offset;
	/* One window can be much of a small buffer, too much to leave unused. */
	if (aux->size <= CSPERF_SNAPSHOT_SMALL && step > aux->size / 16) {
		memmove(aux->base, aux->base + offset - keep, keep);
		aux->older = 0;
		step = keep - offset;
	}
	aux->skipped += step;
	WRITE_ONCE(aux->fill, aux->fill + step);
}

/*
 * Makes up to four @records of the whole buffer, and returns how many. perf's tests
 * expect a packet just below the head, so the last holds a sync with the trace ID @id.
 */
unsigned int csperf_snapshot_records(struct csperf_aux *aux, u8 id, struct csperf_record *records)
{
	static const u8 sync[CSPERF_FRAME_SIZE] = { [11] = 0x80, [12 ... 15] = CSPERF_RAW_PAD };
	size_t offset = csperf_aux_offset(aux, aux->fill), last = aux->size - CSPERF_FRAME_SIZE;
	size_t older = aux->older - min(aux->older, offset);
	u64 count = aux->fill - aux->skipped;
	unsigned int n = 0;

	if (aux->ended)
		records[n++] = (struct csperf_record) { .ended = aux->ended, .deferred = true };
	if (older)
		records[n++] = (struct csperf_record) { offset, older, count - offset };
	records[n++] = (struct csperf_record) { 0, offset, count };
	records[n++] = (struct csperf_record) { last, CSPERF_FRAME_SIZE, count };
	WRITE_ONCE(aux->published, count);

	if (aux->raw)
		memcpy(aux->base + last, sync, sizeof(sync));
	else
		csperf_frame(aux->base + last, sync, 12, id);

	return n;
}
