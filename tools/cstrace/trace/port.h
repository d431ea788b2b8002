/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A trace port sends sync words between its frames, and half syncs within them
 * when it has nothing to say. A capture may begin at any byte.
 */
#ifndef CSTRACE_PORT_H
#define CSTRACE_PORT_H

#include "trace/frames.h"

/* All zeros is ready for use. */
struct port {
	bool has_footers;	/* Arm's DSTREAM probe ends each 512 bytes with 8 of its own */
	bool in_sync, has_lost;
	u64 position;
	u32 recent;		/* the last four bytes, the newest highest */
	u8 frame[FRAME_SIZE];
	size_t len;
};

bool is_from_port(const u8 *bytes, size_t len);
void port_to_frames(struct port *port, const u8 *bytes, size_t len, struct buf *frames);

#endif
