// SPDX-License-Identifier: GPL-2.0-only
/* BOLT's "pre-aggregated" profile. The trace does not tell of mispredictions. */
#include <stdlib.h>

#include "report/export/export.h"

static u64 or_zero(u64 address)
{
	return address == ELSEWHERE ? 0 : address;
}

static void write_bolt(FILE *out, const struct object *object)
{
	struct edge *branches = edges_sorted(&object->edges.branches);
	struct edge *ranges = edges_sorted(&object->edges.ranges);

	for (size_t i = 0; i < object->edges.branches.used; i++)
		fprintf(out, "B %llx %llx %llu 0\n", or_zero(branches[i].from),
			or_zero(branches[i].to), branches[i].count);
	/* By "f", BOLT knows that the block of the call before it fell through as well. */
	for (size_t i = 0; i < object->edges.ranges.used; i++)
		fprintf(out, "%c %llx %llx %llu\n", ranges[i].after_return ? 'f' : 'F',
			ranges[i].from, ranges[i].to, ranges[i].count);
	free(ranges);
	free(branches);
}

DEFINE_FORMAT(bolt) = { .name = "bolt", .write_object = write_bolt };
