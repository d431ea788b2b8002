/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CSMODEL_UTIL_H
#define CSMODEL_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define BIT(n)			(1U << (n))
#define BIT_ULL(n)		(1ULL << (n))
#define ARRAY_SIZE(a)		(sizeof(a) / sizeof(*(a)))
#define PRINTF_LIKE(f, a)	__attribute__((__format__(__printf__, f, a)))

/* Bits hi to lo of a value, both inclusive. */
static inline uint32_t bits(uint32_t value, unsigned int hi, unsigned int lo)
{
	return (value >> lo) & (~0U >> (31 - hi + lo));
}

/* The model is of no use without its memory, so running out ends the run. */
static inline void *must(void *allocation)
{
	if (!allocation)
		abort();
	return allocation;
}

#endif
