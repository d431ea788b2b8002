// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "report/calltree.h"

static u32 add_node(struct calltree *tree, struct call_node node)
{
	tree->nodes = grow(tree->nodes, tree->nr, sizeof(node));
	tree->nodes[tree->nr] = node;
	return tree->nr++;
}

static bool repeats(const struct calltree *tree, u32 parent, const struct function *function)
{
	if (tree->nodes[parent].depth < CALLTREE_FULL_DEPTH)
		return false;
	while (parent && tree->nodes[parent].function != function)
		parent = tree->nodes[parent].parent;
	return parent;
}

/* The child of @parent for @function, which moves to the front of its siblings. */
u32 calltree_call(struct calltree *tree, u32 parent, const struct function *function)
{
	u32 *link, found;

	if (!tree->nr)
		add_node(tree, (struct call_node){});
	if (tree->nodes[parent].repeats)
		parent = tree->nodes[parent].parent;
	link = &tree->nodes[parent].child;
	while (*link && tree->nodes[*link].function != function)
		link = &tree->nodes[*link].sibling;
	found = *link;
	if (found)
		*link = tree->nodes[found].sibling;
	else
		found = add_node(tree, (struct call_node){
			.function = function,
			.parent = parent,
			.depth = tree->nodes[parent].depth + 1,
			.repeats = repeats(tree, parent, function),
		});
	tree->nodes[found].sibling = tree->nodes[parent].child;
	tree->nodes[parent].child = found;
	return found;
}

static void enter(struct track *track, struct frame *frame)
{
	u32 parent = has_caller(track, frame) ? frame[-1].node : CALLTREE_ROOT;
	struct calltree *tree = track->shared;

	frame->node = calltree_call(tree, parent, frame->function);
	tree->nodes[frame->node].calls += frame->called;
}

static void run(struct track *track, u64 count)
{
	struct calltree *tree = track->shared;

	tree->nodes[track_top(track)->node].instructions += count;
	tree->nodes[track_top(track)->node].weight += track->weight;
}

/* Count each selected instruction and call at its call stack. */
void calltree_add_recording(struct calltree *tree, struct decoder *decoder)
{
	static const struct player player = { .enter = enter, .run = run };

	decoder_play(decoder, &player, tree);
}

/*
 * For each function's number, the weight of all stacks that hold it, however
 * often. Element 0 is the total. The array is the caller's to free.
 */
double *calltree_inclusive(const struct calltree *tree)
{
	double *sums = zalloc((functions_count() + 1) * sizeof(*sums));
	u32 *last_leaf = zalloc((functions_count() + 1) * sizeof(*last_leaf));

	for (u32 leaf = 1; leaf < tree->nr; leaf++) {
		double count = tree->nodes[leaf].weight;

		sums[0] += count;
		for (u32 at = leaf; at && count; at = tree->nodes[at].parent) {
			u32 number = tree->nodes[at].function->number;

			if (last_leaf[number] != leaf)
				sums[number] += count;
			last_leaf[number] = leaf;
		}
	}
	free(last_leaf);
	return sums;
}

void calltree_free(struct calltree *tree)
{
	free(tree->nodes);
	*tree = (struct calltree){};
}
