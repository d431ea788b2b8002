// SPDX-License-Identifier: GPL-2.0-only
/*
 * Passes formatter frames through the kernel's splitter, with an owner for each
 * source. Writes their frames to standard output, one owner after the other.
 */
#include <stdio.h>

#include "sink/frames.h"

#define ID_LIMIT	0x70
#define MOST		0x100000

int main(void)
{
	static u8 frames[MOST], split[ID_LIMIT][MOST], output_of[CSPERF_FRAME_IDS];
	static struct csperf_output outputs[ID_LIMIT];
	size_t size = fread(frames, CSPERF_FRAME_SIZE, MOST / CSPERF_FRAME_SIZE, stdin);

	for (u8 id = 1; id < ID_LIMIT; id++) {
		outputs[id] = (struct csperf_output) { .base = split[id], .size = MOST };
		output_of[id] = id;
	}
	csperf_split(frames, size * CSPERF_FRAME_SIZE, output_of, outputs);
	for (u8 id = 1; id < ID_LIMIT; id++) {
		static const u8 seal[CSPERF_FRAME_SIZE] = { CSPERF_ID_BYTE(0) };

		fwrite(split[id], 1, outputs[id].at, stdout);
		fwrite(seal, sizeof(seal), !!outputs[id].at, stdout);
	}
	return !feof(stdin) || fflush(stdout);
}
