/* SPDX-License-Identifier: GPL-2.0-only */
/* The bytes of a piece, parsed from sync to sync and handed to a follower. */
#ifndef CSTRACE_PACKETS_H
#define CSTRACE_PACKETS_H

#include "flow/follow.h"
#include "trace/speculation.h"

struct packet_reader {
	struct follower *follower;
	struct parser parser;
	struct speculation speculation;
	size_t at;			/* in the piece, after the packet in hand */
	bool has_info;
	bool stamped;			/* a marker has taken the next timestamp */
	struct packet exception;	/* that waits for its address, if of that type */
};

void packets_decode(struct packet_reader *reader, const struct piece *piece);
void packets_free(struct packet_reader *reader);

#endif
