/* SPDX-License-Identifier: GPL-2.0-only */
/* Call stacks merged into a tree. Nodes go by index, and a parent comes before its children. */
#ifndef CSTRACE_CALLTREE_H
#define CSTRACE_CALLTREE_H

#include "report/command.h"

#define CALLTREE_ROOT		0	/* stands for no function, and for no node in a list */
#define CALLTREE_FULL_DEPTH	1024	/* a deeper caller is kept only if it is new */

struct call_node {
	const struct function *function;
	u32 parent, child, sibling, depth;
	bool repeats;		/* its callees hang from its parent instead */
	u64 calls;
	u64 instructions;	/* in the function itself */
	double weight;		/* likewise */
	double time;		/* with its callees */
};

struct calltree {
	struct call_node *nodes;
	size_t nr;
};

u32 calltree_call(struct calltree *tree, u32 parent, const struct function *function);
void calltree_add_recording(struct calltree *tree, struct decoder *decoder);
double *calltree_inclusive(const struct calltree *tree);
void calltree_free(struct calltree *tree);

#endif
