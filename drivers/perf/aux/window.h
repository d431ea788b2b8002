/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Windows in an AUX buffer, for a device that belongs to one CPU and writes from
 * a pointer up to a limit by virtual address: a TRBE, or SPE's profiling buffer.
 *
 * A position counts bytes since the buffer was made, and never wraps. The head
 * is a position, which leads to the rule for snapshots:
 *
 * 1. The head only grows, by what the device wrote and by padding. So a reader
 *    knows from two heads what is new, and whether the buffer has wrapped.
 * 2. Padding is written, not just skipped, as a snapshot has no means to skip.
 * 3. The oldest byte is one at which a decoder may start.
 *
 * There is no locking, and nothing here knows of perf's core or of registers.
 * It is all inline, so that neither driver needs a module of the other's.
 */
#ifndef _CSPERF_AUX_WINDOW_H
#define _CSPERF_AUX_WINDOW_H

#include <linux/align.h>
#include <linux/minmax.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/string.h>

/* No window is larger, whatever the buffer's size. */
#define CSPERF_AUX_MAX_WINDOW	SZ_2M

/**
 * struct csperf_aux_device - what a device needs of a window
 * @align: the alignment of its pointer, a power of two. Its limit is a page's.
 * @least: the smallest window worth starting; at most half a page
 * @most: the largest window that it should get
 * @guard: bytes past the limit that it may write to; whole pages
 * @pad: the byte that its decoder passes over
 * @trigger: it can ask for service and go on writing
 * @ragged: its data has no sync marks, and a record may span a multiple of @align
 */
struct csperf_aux_device {
	u32 align;
	u32 least;
	u32 most;
	u32 guard;
	u8 pad;
	bool trigger;
	bool ragged;
};

/**
 * struct csperf_aux_ring - the memory of an AUX buffer
 * @base: its bytes, and then csperf_aux_overhang() in which its start appears again
 * @size: a power of two, and at least a page
 * @overwrite: a snapshot buffer, in which the newest data replaces the oldest
 * @clean: for ragged data in a snapshot, where the padding after the head ends
 */
struct csperf_aux_ring {
	void *base;
	size_t size;
	bool overwrite;
	u64 clean;
};

/**
 * struct csperf_aux_space - the free part of a ring
 * @head: where it begins
 * @end: where it ends, exclusive
 * @wakeup: the head at which the reader is woken
 */
struct csperf_aux_space {
	u64 head;
	u64 end;
	u64 wakeup;
};

/**
 * struct csperf_aux_window - what a device may fill without being touched again
 * @start: the position of its first byte; from the head to here is padding
 * @data: the address of that byte
 * @size: the bytes from there to the limit
 * @service: after how many of them the device should interrupt
 */
struct csperf_aux_window {
	u64 start;
	void *data;
	size_t size;
	size_t service;
};

/* A window may run over the end of the ring, so that all free space is in one piece. */
static inline size_t csperf_aux_overhang(size_t size)
{
	return min_t(size_t, size, CSPERF_AUX_MAX_WINDOW);
}

static inline void *csperf_aux_address(const struct csperf_aux_ring *ring, u64 pos)
{
	return ring->base + (pos & (ring->size - 1));
}

static inline void csperf_aux_pad(const struct csperf_aux_ring *ring,
				  const struct csperf_aux_device *device, u64 from, u64 to)
{
	if (to > from)
		memset(csperf_aux_address(ring, from), device->pad, to - from);
}

/*
 * Ragged data can be decoded only from where a window began. So a snapshot's
 * windows begin at the same places on each lap, and each is wiped before it is
 * used. That costs the snapshot at most this much.
 */
static inline size_t csperf_aux_stride(size_t size)
{
	return clamp_t(size_t, size / 16, PAGE_SIZE, SZ_64K);
}

static inline u64 csperf_aux_next_stride(struct csperf_aux_ring *ring,
					 const struct csperf_aux_device *device, u64 *start)
{
	size_t stride = csperf_aux_stride(ring->size);
	u64 limit = ALIGN(*start + device->least, stride);

	*start = max(*start, limit - stride);
	if (ring->clean < limit) {
		csperf_aux_pad(ring, device, *start, limit);
		ring->clean = limit;
	}

	return limit;
}

/* After how many bytes a window of @size bytes from @start on needs service. */
static inline size_t csperf_aux_service(const struct csperf_aux_ring *ring,
					const struct csperf_aux_device *device,
					const struct csperf_aux_space *space, u64 start, size_t size)
{
	/* The second half is for what is written while the interrupt is on its way. */
	size_t most = device->trigger ? ALIGN_DOWN(size / 2, device->align) : size;
	u64 due = max(space->wakeup, start + PAGE_SIZE);

	if (ring->overwrite)
		return most;
	/* A device without a trigger stops a record short of its limit. */
	due = device->trigger ? ALIGN(due, device->align) : PAGE_ALIGN(due + device->least);

	return min_t(u64, most, due - start);
}

/**
 * csperf_aux_open() - choose the next window, and pad up to it
 * @ring: the buffer
 * @device: who will fill it
 * @space: its free part. For a snapshot, that is at most one lap.
 * @window: the result
 *
 * Return: false, with nothing written, if the buffer is too full.
 */
static inline bool csperf_aux_open(struct csperf_aux_ring *ring,
				   const struct csperf_aux_device *device,
				   const struct csperf_aux_space *space,
				   struct csperf_aux_window *window)
{
	u64 start = ALIGN(space->head, device->align);
	u64 limit;

	if (ring->overwrite && device->ragged) {
		limit = csperf_aux_next_stride(ring, device, &start);
	} else {
		limit = PAGE_ALIGN_DOWN(min(space->end, space->head + device->most));
		if (limit < start + device->least + device->guard)
			return false;
		limit -= device->guard;
	}
	csperf_aux_pad(ring, device, space->head, start);

	window->start = start;
	window->data = csperf_aux_address(ring, start);
	window->service = csperf_aux_service(ring, device, space, start, limit - start);
	window->size = device->trigger ? limit - start : window->service;

	return true;
}

/* How many bytes the device wrote, given its pointer, or -EIO if that is astray. */
static inline ssize_t csperf_aux_written(const struct csperf_aux_window *window, u64 pointer)
{
	u64 size = pointer - (unsigned long)window->data;

	return size <= window->size ? (ssize_t)size : -EIO;
}

#endif /* _CSPERF_AUX_WINDOW_H */
