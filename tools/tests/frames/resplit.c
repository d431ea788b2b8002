// SPDX-License-Identifier: GPL-2.0-only
/*
 * Passes formatter frames through the kernel's splitter, from standard input
 * to standard output, where each source has frames of its own.
 */
#include <stdio.h>

#include "sink/frames.h"

#define ID_LIMIT	0x70
#define BATCH		7

static u8 latest[CSPERF_FRAME_SIZE];
static bool have_latest;

/* A frame is complete once the next is asked for. */
void *csperf_aux_push(struct csperf_aux *aux)
{
	if (have_latest)
		fwrite(latest, sizeof(latest), 1, stdout);
	have_latest = true;
	return latest;
}

int main(void)
{
	struct csperf_framer framers[ID_LIMIT] = {};
	struct csperf_splitter splitter = {};
	u8 frames[BATCH][CSPERF_FRAME_SIZE];
	size_t count;

	for (u8 id = 1; id < ID_LIMIT; id++) {
		csperf_framer_init(&framers[id], NULL, id);
		splitter.to[id] = &framers[id];
	}
	while ((count = fread(frames, CSPERF_FRAME_SIZE, BATCH, stdin)))
		csperf_split(&splitter, frames, count * CSPERF_FRAME_SIZE);
	for (u8 id = 1; id < ID_LIMIT; id++)
		csperf_framer_finish(&framers[id]);
	csperf_aux_push(NULL);
	return ferror(stdin) || fflush(stdout);
}
