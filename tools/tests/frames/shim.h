/* SPDX-License-Identifier: GPL-2.0-only */
/* What sink/frames.c needs of the kernel, for a little-endian host. */
#ifndef _CSPERF_HOST_SHIM_H
#define _CSPERF_HOST_SHIM_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define u8	uint8_t
#define u32	uint32_t
#define u64	uint64_t

#define CSPERF_FRAME_SIZE	16
#define CSPERF_RAW_PAD		0x70
#define CSPERF_EXPORT(sym)	_Static_assert(true, #sym)

#define BIT(n)			(1UL << (n))
#define GENMASK_ULL(high, low)	(~0ULL >> (63 - (high)) & ~0ULL << (low))

#define OPTIMIZER_HIDE_VAR(var)	((void)(var))
#define __ffs(word)		((unsigned int)__builtin_ctzl(word))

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

#endif /* _CSPERF_HOST_SHIM_H */
