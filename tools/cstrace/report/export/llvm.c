// SPDX-License-Identifier: GPL-2.0-only
/* llvm-profgen's "unsymbolized profile": the ranges and then the branches, each after a count. */
#include <stdlib.h>

#include "report/export/export.h"

#define EXTERNAL	1	/* llvm-profgen's address for all that is outside the object */

static void write_table(FILE *out, const struct table *table, const char *joint)
{
	struct edge *edges = edges_sorted(table);
	size_t nr = 0;

	for (size_t i = 0; i < table->used; i++) {
		const struct edge *edge = &edges[i];

		if (nr && edges[nr - 1].from == edge->from && edges[nr - 1].to == edge->to)
			edges[nr - 1].count += edge->count;
		else if (edge->to != OUTSIDE)
			edges[nr++] = *edge;
	}
	fprintf(out, "%zu\n", nr);
	for (size_t i = 0; i < nr; i++)
		fprintf(out, "%llx%s%llx:%llu\n",
			edges[i].from == OUTSIDE ? EXTERNAL : edges[i].from, joint, edges[i].to,
			edges[i].count);
	free(edges);
}

static void write_llvm(FILE *out, const struct object *object)
{
	write_table(out, &object->edges.ranges, "-");
	write_table(out, &object->edges.branches, "->");
}

DEFINE_FORMAT(llvm) = { .name = "llvm", .needs_object = true, .write_object = write_llvm };
