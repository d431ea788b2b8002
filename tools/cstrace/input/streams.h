/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading a fragment into one stream for each trace ID, and giving those away as pieces. */
#ifndef CSTRACE_STREAMS_H
#define CSTRACE_STREAMS_H

#include "input/piece.h"
#include "trace/port.h"

#define READ_SIZE	0x8000

struct fragment {
	int fd;
	struct extent bytes;
	const u8 *data;		/* the same, if they are in memory and not in @fd */
	bool raw;		/* without frames */
	struct port *port;	/* set if it came through a trace port */
	bool goes_on;		/* in another part */
};

/* How far the stream of one ID has got in the fragment. */
struct progress {
	size_t searched;	/* no place to cut before here */
	size_t lead;		/* set once it has been cut */
	struct buf *heritage;
};

struct streams {
	const struct recording *rec;
	/* All of a piece but its bytes. If it is a gap with no cause, they are dropped. */
	struct piece (*describe)(void *owner, unsigned int id);
	void *owner;
	void (*take)(void *context, const struct piece *piece);
	void *context;

	bool begun;		/* the fragment has given a piece */
	bool goes_on;
	struct buf from_port;
	struct deframer deframer;
	struct progress progress[NR_TRACE_IDS + 1];
	u8 frames[READ_SIZE];
};

void streams_init(struct streams *s, const struct recording *rec,
		  struct piece (*describe)(void *owner, unsigned int id), void *owner,
		  void (*take)(void *context, const struct piece *piece), void *context);
struct gap streams_read(struct streams *s, const struct fragment *fragment);
void streams_emit(struct streams *s, struct piece *piece);
void streams_free(struct streams *s);

#endif
