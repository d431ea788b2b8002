// SPDX-License-Identifier: GPL-2.0-only
/* Folded stacks: a line for each, from the outermost function, and then its weight. */
#include <stdlib.h>

#include "report/export/export.h"

/* A semicolon, which Rust's arrays have, would split the frame. */
static void print_name(FILE *out, const char *name)
{
	for (; *name; name++)
		fputc_unlocked(*name == ';' ? ':' : *name, out);
}

static void write_folded(FILE *out, const struct calltree *tree)
{
	u32 *path = zalloc(tree->nr * sizeof(*path));

	for (u32 leaf = 1; leaf < tree->nr; leaf++) {
		u64 weight = (u64)(tree->nodes[leaf].weight + 0.5);
		size_t depth = 0;

		if (!weight)
			continue;
		for (u32 at = leaf; at; at = tree->nodes[at].parent)
			path[depth++] = at;
		while (depth--) {
			print_name(out, tree->nodes[path[depth]].function->name);
			fputc_unlocked(depth ? ';' : ' ', out);
		}
		fprintf(out, "%llu\n", weight);
	}
	free(path);
}

DEFINE_FORMAT(folded) = { .name = "folded", .weighs = true, .write_stacks = write_folded };
