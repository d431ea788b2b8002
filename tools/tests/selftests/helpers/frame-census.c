// SPDX-License-Identifier: GPL-2.0-only
/* Print each trace ID in the formatter frames on standard input, and its bytes. */
#include <inttypes.h>
#include <stdio.h>

#include "cs_event.h"

int main(void)
{
	uint64_t bytes[CS_NR_IDS] = {};
	uint8_t frame[CS_FRAME_SIZE];
	unsigned int id = 0;

	while (fread(frame, sizeof(frame), 1, stdin))
		id = cs_frame_count(frame, id, bytes);
	for (id = 1; id < CS_NR_IDS; id++)
		if (bytes[id])
			printf("0x%02x %" PRIu64 "\n", id, bytes[id]);
	return ferror(stdin);
}
