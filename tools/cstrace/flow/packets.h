/* SPDX-License-Identifier: GPL-2.0-only */
/* ETMv4 packets, parsed by OpenCSD and handed to a follower. */
#ifndef CSTRACE_PACKETS_H
#define CSTRACE_PACKETS_H

#include "flow/follow.h"

struct packet_reader {
	struct follower *follower;
	struct parser *parsers;		/* one for each kind of tracer */
	unsigned int nr_parsers;
	size_t base;			/* of what OpenCSD is being given, in the piece */
	size_t stopped_at;
	bool has_info;
	bool looking_ahead;

	/* An exception packet that waits for its address. */
	bool in_exception, exception_is_call, exception_at_target;
};

void packets_decode(struct packet_reader *reader, const struct piece *piece);
void packets_free(struct packet_reader *reader);

#endif
