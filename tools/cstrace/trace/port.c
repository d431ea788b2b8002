// SPDX-License-Identifier: GPL-2.0-only
/* No frame can hold either sync, as 0xff in an even place would be a reserved ID. */
#include "trace/port.h"

#define FULL_SYNC	0x7fffffffU
#define HALF_SYNC	0x7fffU
#define PROBE_BLOCK	512
#define PROBE_FOOTER	8

static const u32 barrier[] = { FULL_SYNC, FULL_SYNC, FULL_SYNC, FULL_SYNC };

/* A sink in memory has sync words only as whole frames. */
bool is_from_port(const u8 *bytes, size_t len)
{
	const u8 *found = bytes, *end = bytes + len - len % FRAME_SIZE;

	while ((found = memmem(found, end - found, barrier, sizeof(*barrier)))) {
		if ((found - bytes) % FRAME_SIZE || memcmp(found, barrier, FRAME_SIZE) != 0)
			return true;
		found += FRAME_SIZE;
	}
	return false;
}

/* Its first three bytes have gone into the frame, so more than those are a broken one. */
static void take_sync(struct port *port, struct buf *frames)
{
	if (port->len != sizeof(port->recent) - 1) {
		port->has_lost = true;
		buf_add(frames, barrier, FRAME_SIZE);
	}
	port->in_sync = true;
	port->len = 0;
}

static void take_byte(struct port *port, u8 byte, struct buf *frames)
{
	port->recent = port->recent >> 8 | (u32)byte << 24;
	if (port->recent == FULL_SYNC) {
		take_sync(port, frames);
	} else if (!port->in_sync) {
		port->len++;
	} else if (port->len % 2 && port->recent >> 16 == HALF_SYNC) {
		port->len--;
	} else {
		port->frame[port->len++] = byte;
		if (port->len == FRAME_SIZE)
			buf_add(frames, port->frame, FRAME_SIZE);
		port->len %= FRAME_SIZE;
	}
}

/* Add the frames that @bytes complete to @frames, with a barrier wherever some are lost. */
void port_to_frames(struct port *port, const u8 *bytes, size_t len, struct buf *frames)
{
	for (size_t i = 0; i < len; i++)
		if (!port->has_footers ||
		    port->position++ % PROBE_BLOCK < PROBE_BLOCK - PROBE_FOOTER)
			take_byte(port, bytes[i], frames);
}
