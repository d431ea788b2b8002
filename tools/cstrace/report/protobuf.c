// SPDX-License-Identifier: GPL-2.0-only
#include "report/protobuf.h"

#define WIRE_VARINT	0
#define WIRE_BYTES	2
#define VARINT_MAX	10

static size_t encode(u8 *to, u64 value)
{
	size_t len = 0;

	for (; value >= 0x80; value >>= 7)
		to[len++] = value | 0x80;
	to[len++] = value;
	return len;
}

void pb_varint(struct buf *buf, u64 value)
{
	u8 *to = buf_reserve(buf, VARINT_MAX);

	buf->len += encode(to, value);
}

void pb_number(struct buf *buf, unsigned int field, u64 value)
{
	pb_varint(buf, field << 3 | WIRE_VARINT);
	pb_varint(buf, value);
}

void pb_string(struct buf *buf, unsigned int field, const char *text)
{
	size_t start = pb_open(buf, field);

	buf_add(buf, text, strlen(text));
	pb_close(buf, start);
}

/* Returns where the content starts. One byte is left for its length, which mostly does. */
size_t pb_open(struct buf *buf, unsigned int field)
{
	pb_varint(buf, field << 3 | WIRE_BYTES);
	pb_varint(buf, 0);
	return buf->len;
}

void pb_close(struct buf *buf, size_t start)
{
	size_t len = buf->len - start, more;
	u8 length[VARINT_MAX];

	more = encode(length, len) - 1;
	if (more) {
		buf_reserve(buf, more);
		memmove(buf->data + start + more, buf->data + start, len);
		buf->len += more;
	}
	memcpy(buf->data + start - 1, length, more + 1);
}
