/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing protocol buffers. A message is built between pb_open() and pb_close(). */
#ifndef CSTRACE_PROTOBUF_H
#define CSTRACE_PROTOBUF_H

#include "util.h"

void pb_varint(struct buf *buf, u64 value);
void pb_number(struct buf *buf, unsigned int field, u64 value);
void pb_string(struct buf *buf, unsigned int field, const char *text);
size_t pb_open(struct buf *buf, unsigned int field);
void pb_close(struct buf *buf, size_t start);

#endif
