// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "perfdata/idmap.h"
#include "perfdata/sinkname.h"

#define MAX_SINKS_OF_A_KIND	256

static u64 rotate(u64 value, unsigned int bits)
{
	return value << bits | value >> (64 - bits);
}

/* The value of an arm64 kernel's hashlen_string() for up to 15 letters, padded with zeros. */
static u32 sink_id(const char name[SINK_NAME_MAX])
{
	const u64 golden = 0x61c8864680b583ebULL;
	bool is_long = name[7];
	u64 head = is_long ? load64(name) : 0;
	u64 x = (rotate(head, 12) + head) ^ load64(name + (is_long ? 8 : 0));

	return (((9 * rotate(head, 45)) ^ (x * golden)) * golden) >> 32;
}

/* A recording holds only the hash of a sink's name, so try the names that sinks have. */
void sink_name(u32 sink, char name[SINK_NAME_MAX])
{
	static const char * const kinds[] = { "tmc_etr", "tmc_etf", "tmc_etb", "trbe" };

	for (unsigned int n = 0; n < MAX_SINKS_OF_A_KIND && sink != SINK_UNKNOWN; n++) {
		for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
			memset(name, 0, SINK_NAME_MAX);
			snprintf(name, SINK_NAME_MAX, "%s%u", kinds[i], n);
			if (sink_id(name) == sink)
				return;
		}
	}
	if (sink == SINK_UNKNOWN)
		snprintf(name, SINK_NAME_MAX, "unknown");
	else
		snprintf(name, SINK_NAME_MAX, "%#x", sink);
}
