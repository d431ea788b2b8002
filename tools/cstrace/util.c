// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "util.h"

#define FIRST_ROOM	16

void *checked(void *memory)
{
	if (!memory) {
		fputs("cstrace: out of memory\n", stderr);
		_exit(EXIT_UNREADABLE);
	}
	return memory;
}

void *zalloc(size_t size)
{
	return checked(calloc(1, size ? size : 1));
}

char *format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		text = NULL;
	va_end(args);
	return checked(text);
}

/* Make room for one more element. The capacity follows from @used alone. */
void *grow(void *array, size_t used, size_t size)
{
	if (array && (used < FIRST_ROOM || (used & (used - 1))))
		return array;
	return checked(reallocarray(array, max_u64(2 * used, FIRST_ROOM), size));
}

/* For APPEND(). @array is the address of a pointer of any type. */
void *append_to(void *array, size_t *nr, size_t size)
{
	u8 *elements;

	memcpy((void *)&elements, array, sizeof(elements));
	elements = grow(elements, *nr, size);
	memcpy(array, (void *)&elements, sizeof(elements));
	return elements + size * (*nr)++;
}

void buf_enlarge(struct buf *buf, size_t len)
{
	buf->room = max_u64(buf->len + len, 2 * buf->room + FIRST_ROOM);
	buf->data = checked(realloc(buf->data, buf->room));
}

void buf_add(struct buf *buf, const void *data, size_t len)
{
	if (!len)
		return;
	memcpy(buf_reserve(buf, len), data, len);
	buf->len += len;
}

/* qsort() must not be given NULL, which is what an empty array is here. */
void sort(void *array, size_t nr, size_t size, int (*cmp)(const void *, const void *))
{
	if (nr)
		qsort(array, nr, size, cmp);
}

int by_u64(const void *left, const void *right)
{
	return compare(load64(left), load64(right));
}

/* How many of the @nr sorted @values are at most @limit. */
size_t count_up_to(const u64 *values, size_t nr, u64 limit)
{
	return count_keys_up_to(values, nr, sizeof(*values), limit);
}

u64 hash_bytes(const void *data, size_t len)
{
	u64 hash = len;

	for (size_t i = 0; i < len; i++)
		hash = (hash ^ ((const u8 *)data)[i]) * 0x100000001b3ULL;
	return hash;
}

u64 hash_text(const char *text)
{
	u64 hash = 0;

	for (; *text; text++)
		hash = (hash ^ (u8)*text) * 0x100000001b3ULL;
	return hash;
}

/* The length of the UTF-8 character at @text, or 0 if it is malformed or a control. */
static size_t printable_length(const u8 *text)
{
	static const u32 least[] = { ' ', 0xa0, 0x800, 0x10000 };
	size_t more = (*text >= 0xc0) + (*text >= 0xe0) + (*text >= 0xf0);
	u32 code = *text & 0x7f >> more;

	if (*text >= 0x7f && !more)
		return 0;
	for (size_t i = 1; i <= more; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	return code < least[more] || code > 0x10ffff || code >> 11 == 0xd800 >> 11 ? 0 : more + 1;
}

/* Names come from files: none may break a line or a format's UTF-8, or steer a terminal. */
void make_printable(char *text)
{
	while (*text) {
		size_t len = *text >= ' ' && *text <= '~' ? 1 : printable_length((u8 *)text);

		if (!len)
			*text = '?';
		text += len ?: 1;
	}
}

/* Print one line on standard error, and return -1 for the caller to pass on. */
int complain(const char *fmt, ...)
{
	va_list args;

	fputs("cstrace: ", stderr);
	va_start(args, fmt);
	vfprintf(stderr, fmt, args);
	va_end(args);
	fputc('\n', stderr);
	return -1;
}
