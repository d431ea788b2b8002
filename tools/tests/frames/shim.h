/* SPDX-License-Identifier: GPL-2.0-only */
/* What core/frames.c needs of the kernel, for a little-endian host. */
#ifndef _CSPERF_HOST_SHIM_H
#define _CSPERF_HOST_SHIM_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define u8	uint8_t
#define u32	uint32_t
#define u64	uint64_t

#define CSPERF_FRAME_SIZE	16

#define BIT(n)			(1UL << (n))
#define GENMASK_ULL(high, low)	(~0ULL >> (63 - (high)) & ~0ULL << (low))

#define get_unaligned		get_unaligned_le64
#define put_unaligned		put_unaligned_le64
#define swap(a, b)		swap_frames(&(a), &(b))

static inline u64 get_unaligned_le64(const void *from)
{
	u64 value;

	memcpy(&value, from, sizeof(value));
	return value;
}

static inline void put_unaligned_le64(u64 value, void *to)
{
	memcpy(to, &value, sizeof(value));
}

static inline void put_unaligned_le32(u32 value, void *to)
{
	memcpy(to, &value, sizeof(value));
}

static inline void swap_frames(void *a, void *b)
{
	u8 kept[CSPERF_FRAME_SIZE];

	memcpy(kept, a, sizeof(kept));
	memcpy(a, b, sizeof(kept));
	memcpy(b, kept, sizeof(kept));
}

/* In place of core/ring.h. */
#define _CSPERF_RING_H
struct csperf_ring;
void *csperf_ring_push(struct csperf_ring *ring);

#endif /* _CSPERF_HOST_SHIM_H */
