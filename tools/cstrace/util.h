/* SPDX-License-Identifier: GPL-2.0-only */
/* Integer types, memory that cannot fail, and messages. */
#ifndef CSTRACE_UTIL_H
#define CSTRACE_UTIL_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;
typedef __s64 s64;

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))
#define BIT(n)		(1ULL << (n))
#define fallthrough	__attribute__((__fallthrough__))
#define PRINTF(f, a)	__attribute__((__format__(__printf__, f, a)))

enum exit_status {
	EXIT_WHOLE,
	EXIT_GAPS,
	EXIT_UNREADABLE,
};

struct buf {
	u8 *data;
	size_t len, room;
};

/* All of these end the program when memory runs out. */
void *checked(void *memory);
void *zalloc(size_t size);
char *format(const char *fmt, ...) PRINTF(1, 2);
void *grow(void *array, size_t used, size_t size);
void *append_to(void *array, size_t *nr, size_t size);
void buf_enlarge(struct buf *buf, size_t len);
void buf_add(struct buf *buf, const void *data, size_t len);

void sort(void *array, size_t nr, size_t size, int (*cmp)(const void *, const void *));
int by_u64(const void *left, const void *right);
size_t count_up_to(const u64 *values, size_t nr, u64 limit);
u64 hash_bytes(const void *data, size_t len);
u64 hash_text(const char *text);
void make_printable(char *text);
int complain(const char *fmt, ...) PRINTF(1, 2);

/* Return room for @len bytes at the end. The caller adds what it uses to @buf->len. */
static inline u8 *buf_reserve(struct buf *buf, size_t len)
{
	if (!buf->data || buf->room - buf->len < len)
		buf_enlarge(buf, len);
	return buf->data + buf->len;
}

static inline int compare(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

static inline u64 min_u64(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 max_u64(u64 a, u64 b)
{
	return a > b ? a : b;
}

static inline u32 load32(const void *p)
{
	u32 value;

	memcpy(&value, p, sizeof(value));
	return value;
}

static inline u64 load64(const void *p)
{
	u64 value;

	memcpy(&value, p, sizeof(value));
	return value;
}

/* How many of @nr sorted elements of @size bytes begin with a u64 that is at most @limit. */
static inline size_t count_keys_up_to(const void *array, size_t nr, size_t size, u64 limit)
{
	size_t low = 0;

	while (low < nr) {
		size_t middle = low + (nr - low) / 2;

		if (load64((const u8 *)array + middle * size) <= limit)
			low = middle + 1;
		else
			nr = middle;
	}
	return low;
}

/* Add an element to an array that grow() has made, and give its address. */
#define APPEND(array, nr) ({ \
	__auto_type list_ = &(array); \
	(typeof(*list_))append_to((void *)list_, &(nr), sizeof(**list_)); \
})

#endif
