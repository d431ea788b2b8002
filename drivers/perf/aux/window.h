/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Windows in an AUX buffer, for a device that belongs to one CPU and writes from
 * a pointer up to a limit by virtual address: a TRBE, or SPE's profiling buffer.
 *
 * A position counts bytes since the buffer was made, and never wraps. There is no
 * locking, and nothing here knows of perf's core or of registers. This folder is
 * all inline, so that neither driver needs a module of the other's.
 */
#ifndef _CSPERF_AUX_WINDOW_H
#define _CSPERF_AUX_WINDOW_H

#include <linux/align.h>
#include <linux/minmax.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/string.h>

/**
 * struct csperf_aux_device - what a device needs of a window
 * @align: the alignment of its pointer, a power of two
 * @granule: that of its limit, at most a page
 * @least: the smallest window that it can use; if @ragged, at most half a granule
 * @pad: the byte that its decoder passes over
 * @ragged: its data has no sync marks, and a record may span a multiple of @align
 */
struct csperf_aux_device {
	size_t align;
	size_t granule;
	size_t least;
	u8 pad;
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
 * struct csperf_aux_window - what a device may fill without being touched again
 * @start: the position of its first byte; from the head to here is padding
 * @data: the address of that byte
 * @size: the bytes from there to the limit
 */
struct csperf_aux_window {
	u64 start;
	void *data;
	size_t size;
};

/* How far a window may reach past the end of a buffer of this size. No window is larger. */
static inline size_t csperf_aux_overhang(size_t size)
{
	return min_t(size_t, size, SZ_512K);
}

static inline void *csperf_aux_address(const struct csperf_aux_ring *ring, u64 pos)
{
	return ring->base + (pos & (ring->size - 1));
}

/* Padding is written and not just skipped, as the reader of a snapshot cannot skip. */
static inline void csperf_aux_pad(const struct csperf_aux_ring *ring,
				  const struct csperf_aux_device *device, u64 from, u64 to)
{
	if (to > from)
		memset(csperf_aux_address(ring, from), device->pad, to - from);
}

/*
 * The oldest byte of a snapshot must be one at which a decoder may start, and for
 * ragged data that is only where a window began. So its windows begin at the same
 * places on each lap, and each is wiped before it is used. Returns the limit.
 */
static inline u64 csperf_aux_wipe_ahead(struct csperf_aux_ring *ring,
					const struct csperf_aux_device *device, u64 *start)
{
	size_t stride = clamp_t(size_t, ring->size / 16, device->granule, SZ_64K);
	u64 limit = ALIGN(*start + device->least, stride);

	*start = max(*start, limit - stride);
	if (ring->clean < limit) {
		csperf_aux_pad(ring, device, *start, limit);
		ring->clean = limit;
	}

	return limit;
}

/**
 * csperf_aux_open() - choose the next window, and pad up to it
 * @ring: the buffer
 * @device: who will fill it
 * @head: where the data so far ends
 * @room: how many bytes may be written from there on; for a snapshot, its size
 * @window: the result
 *
 * Return: false, with nothing written, if the buffer is too full.
 */
static inline bool csperf_aux_open(struct csperf_aux_ring *ring,
				   const struct csperf_aux_device *device, u64 head, size_t room,
				   struct csperf_aux_window *window)
{
	u64 limit = ALIGN_DOWN(head + min(room, csperf_aux_overhang(ring->size)), device->granule);
	u64 start = ALIGN(head, device->align);

	if (ring->overwrite && device->ragged)
		limit = csperf_aux_wipe_ahead(ring, device, &start);
	else if (limit < start + device->least)
		return false;
	csperf_aux_pad(ring, device, head, start);

	window->start = start;
	window->data = csperf_aux_address(ring, start);
	window->size = limit - start;

	return true;
}

/* How many bytes a device wrote from @data on, or -EIO if its pointer is past @size of them. */
static inline ssize_t csperf_aux_written(const void *data, size_t size, u64 pointer)
{
	u64 written = pointer - (unsigned long)data;

	return written <= size ? (ssize_t)written : -EIO;
}

#endif /* _CSPERF_AUX_WINDOW_H */
