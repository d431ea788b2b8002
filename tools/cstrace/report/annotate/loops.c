// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loops, in the graph of what ran. A backward branch need not be one, as compilers move
 * rare paths out of the way. So a loop is a "head" that is reached again from code which
 * can be reached only through that head.
 */
#include <stdlib.h>

#include "report/annotate/listing.h"

#define MAX_WORK	BIT(28)		/* instructions times the places where paths join */

struct graph {
	const struct listing *listing;
	u64 *jumped_to;		/* from within the function */
	bool *is_root, *seen;
	size_t *todo;
};

/* Where @jump leads within the function, or beyond its end. */
static size_t target_of(const struct listing *listing, const struct insn *from,
			const struct tally_jump *jump)
{
	return from->kind < BRANCH_CALL && jump->target == listing->function ?
	       min_u64(jump->to / INSN_SIZE, listing->nr) : listing->nr;
}

static bool runs_on(const struct listing *listing, size_t at)
{
	const struct insn *insn = &listing->insns[at];

	return at + 1 < listing->nr && insn[1].count &&
	       (insn->kind == BRANCH_CALL ? insn->count : insn->count > insn->taken);
}

/* Mark all that can be reached from @start, but not through what is marked. */
static void visit(const struct graph *graph, size_t start)
{
	const struct listing *listing = graph->listing;
	size_t nr = 0;

	if (graph->seen[start])
		return;
	graph->seen[start] = true;
	graph->todo[nr++] = start;
	while (nr) {
		size_t at = graph->todo[--nr];
		const struct insn *insn = &listing->insns[at];

		for (size_t i = 0; i <= insn->nr_jumps; i++) {
			size_t next = i < insn->nr_jumps ?
				      target_of(listing, insn, &insn->jumps[i]) :
				      runs_on(listing, at) ? at + 1 : listing->nr;

			if (next < listing->nr && !graph->seen[next]) {
				graph->seen[next] = true;
				graph->todo[nr++] = next;
			}
		}
	}
}

/* How often @head was reached from the instructions whose mark is @marked. */
static u64 flow_to(const struct graph *graph, size_t head, bool marked)
{
	const struct listing *listing = graph->listing;
	u64 flow = 0, count = listing->insns[head].count;

	for (size_t at = 0; at < listing->nr; at++) {
		const struct insn *insn = &listing->insns[at];

		for (size_t i = 0; i < insn->nr_jumps && graph->seen[at] == marked; i++)
			if (target_of(listing, insn, &insn->jumps[i]) == head)
				flow += insn->jumps[i].count;
	}
	if (head && graph->seen[head - 1] == marked && runs_on(listing, head - 1))
		flow += count - min_u64(graph->jumped_to[head], count);
	return flow;
}

/* Whether the path from @start comes back to @head without leaving its loop. */
static bool comes_back(const struct graph *graph, const bool *outside, size_t head, size_t start)
{
	size_t nr = graph->listing->nr;
	u64 before;

	if (start == head || start >= nr || outside[start])
		return start == head;
	memcpy(graph->seen, outside, nr);
	graph->seen[head] = true;
	before = flow_to(graph, head, true);
	visit(graph, start);
	return flow_to(graph, head, true) > before;
}

/* A loop that tests at its top comes to its head once more than it runs its body. */
static u64 exits_at_top(const struct graph *graph, size_t head)
{
	const struct listing *listing = graph->listing;
	bool *outside = memcpy(zalloc(listing->nr), graph->seen, listing->nr);
	const struct insn *test;
	size_t at = head, target;
	u64 exits = 0;

	while (listing->insns[at].kind != BRANCH_COND && runs_on(listing, at) &&
	       !graph->jumped_to[at + 1])
		at++;
	test = &listing->insns[at];
	target = test->nr_jumps ? target_of(listing, test, test->jumps) : listing->nr;
	if (test->kind == BRANCH_COND && target != head && at + 1 != head) {
		if (!comes_back(graph, outside, head, target))
			exits += test->taken;
		if (!comes_back(graph, outside, head, at + 1))
			exits += test->count - test->taken;
	}
	free(outside);
	return exits;
}

static void try_head(const struct graph *graph, size_t head)
{
	const struct listing *listing = graph->listing;
	struct insn *insn = &listing->insns[head];
	u64 back;

	memset(graph->seen, 0, listing->nr);
	graph->seen[head] = true;
	for (size_t at = 0; at < listing->nr; at++)
		if (graph->is_root[at])
			visit(graph, at);
	graph->seen[head] = false;
	back = flow_to(graph, head, false);
	if (!back || back >= insn->count)
		return;
	insn->loop_entries = insn->count - back;
	insn->loop_trips = insn->count - min_u64(exits_at_top(graph, head), insn->count);
}

void listing_find_loops(struct listing *listing)
{
	size_t nr = listing->nr;
	struct graph graph = {
		.listing = listing,
		.jumped_to = zalloc((nr + 1) * sizeof(*graph.jumped_to)),
		.is_root = zalloc(nr),
		.seen = zalloc(nr),
		.todo = zalloc(nr * sizeof(*graph.todo)),
	};
	u64 work = 0;

	for (size_t at = 0; at < nr; at++) {
		const struct insn *insn = &listing->insns[at];

		for (size_t i = 0; i < insn->nr_jumps; i++)
			graph.jumped_to[target_of(listing, insn, &insn->jumps[i])] +=
				insn->jumps[i].count;
		/* An exception, or the start of the trace, may lead anywhere. */
		graph.is_root[at] = insn->count && !graph.seen[at];
		if (graph.is_root[at])
			visit(&graph, at);
	}
	for (size_t at = 0; at < nr && work < MAX_WORK; at++) {
		if (!graph.jumped_to[at])
			continue;
		try_head(&graph, at);
		work += nr;
	}
	free(graph.jumped_to);
	free(graph.is_root);
	free(graph.seen);
	free(graph.todo);
}
