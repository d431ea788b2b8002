/* SPDX-License-Identifier: GPL-2.0-only */
/* Decoding trace of the counted loops, with OpenCSD. */
#ifndef STRESS_DECODE_H
#define STRESS_DECODE_H

#include <stddef.h>

#include "cs_event.h"
#include "loops.h"
#include "story.h"

/* What has been found in one owner's trace. */
struct findings {
	unsigned int owner;
	bool wants_context;
	bool raw;			/* it has no frames */
	unsigned long turns[LOOPS_PER_OWNER];
	struct story story;
	unsigned long foreign;		/* pieces of other owners' loops */
	unsigned long kernel;		/* kernel addresses */
	unsigned long context_ids;
	unsigned long overflows;
	unsigned long bad_packets;
	uint64_t bytes[CS_NR_IDS];
};

/* Learns what kind of tracer the machine has. */
void decode_prepare(void);
/* Adds what is in some trace, which begins with a sync. */
void decode(const uint8_t *trace, size_t size, struct findings *findings);

#endif /* STRESS_DECODE_H */
