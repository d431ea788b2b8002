// SPDX-License-Identifier: GPL-2.0-only
/* cstrace calls: how long one function's calls took, and what the slowest spent it on. */
#include <stdlib.h>

#include "report/calltree.h"

#define DEFAULT_COUNT	5
#define LEAST_SHARE	0.05	/* of a call, for a callee to be listed */
#define MAX_LEVELS	64
#define CALL_NODE	1	/* the first after the root */

struct slow_call {
	double duration;
	u64 start;
	s32 tid;
	struct calltree tree;
};

struct calls {
	struct clock clock;
	double *durations;
	size_t nr;
	struct slow_call *slowest;	/* slowest first */
	size_t nr_slowest, max_slowest;
	u64 cut, recursive;
};

/* A track's state is the tree of the call that it is in. */
static void enter(struct track *track, struct frame *frame)
{
	const struct function *function = frame->function;
	u32 parent = has_caller(track, frame) ? frame[-1].node : CALLTREE_ROOT;
	struct calltree *tree = track->state;
	struct calls *calls = track->shared;

	if (parent != CALLTREE_ROOT)
		calls->recursive += function == tree->nodes[CALL_NODE].function;
	else
		tree->nr = 0;
	frame->node = calltree_call(tree, parent, function);
}

static void rank(struct calls *calls, const struct slow_call *call, struct calltree *tree)
{
	size_t at = calls->nr_slowest;

	while (at && calls->slowest[at - 1].duration < call->duration)
		at--;
	if (at == calls->max_slowest)
		return;
	if (calls->nr_slowest == calls->max_slowest)
		calltree_free(&calls->slowest[--calls->nr_slowest].tree);
	memmove(&calls->slowest[at + 1], &calls->slowest[at],
		(calls->nr_slowest++ - at) * sizeof(*call));
	calls->slowest[at] = *call;
	calls->slowest[at].tree = *tree;
	*tree = (struct calltree){};
}

static void leave(struct track *track, struct frame *frame)
{
	struct calltree *tree = track->state;
	struct calls *calls = track->shared;
	struct slow_call call = {
		.duration = track->time - frame->start,
		.start = track->origin + (u64)frame->start,
		.tid = track->tid,
	};

	tree->nodes[frame->node].time += call.duration;
	tree->nodes[frame->node].calls++;
	if (has_caller(track, frame))
		return;
	if (!frame->whole) {
		calls->cut++;
		return;
	}
	calls->durations = grow(calls->durations, calls->nr, sizeof(call.duration));
	calls->durations[calls->nr++] = call.duration;
	rank(calls, &call, tree);
}

static void close_thread(struct track *track)
{
	calltree_free(track->state);
}

static int by_duration(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

static int by_time_falling(const void *left, const void *right)
{
	return by_duration(&((const struct call_node *)right)->time,
			   &((const struct call_node *)left)->time);
}

static void print_callees(FILE *out, const struct clock *clock, const struct slow_call *call,
			  const struct call_node *node)
{
	struct call_node heavy[(int)(1 / LEAST_SHARE) + 1];
	char text[CLOCK_TEXT_MAX];
	size_t nr = 0;

	fprintf(out, "%*s %5.1f%%  %*s%s", clock->unit == UNIT_NANOSECONDS ? 12 : 24,
		clock_span_text(clock, node->time, text),
		call->duration ? 100 * node->time / call->duration : 100,
		2 * (int)(node->depth - 1), "", node->function->name);
	if (node->calls > 1)
		fprintf(out, " (%llu times)", node->calls);
	fputc('\n', out);

	for (u32 at = node->child; at && nr < ARRAY_SIZE(heavy); at = call->tree.nodes[at].sibling)
		if (call->tree.nodes[at].time > LEAST_SHARE * call->duration)
			heavy[nr++] = call->tree.nodes[at];
	sort(heavy, nr, sizeof(*heavy), by_time_falling);
	for (size_t i = 0; i < nr && node->depth < MAX_LEVELS; i++)
		print_callees(out, clock, call, &heavy[i]);
}

static void print_summary(FILE *out, struct calls *calls, const char *symbol)
{
	char median[CLOCK_TEXT_MAX], worst[CLOCK_TEXT_MAX];

	sort(calls->durations, calls->nr, sizeof(*calls->durations), by_duration);
	fprintf(out, "%s: %zu call%s, median %s, worst %s\n", symbol, calls->nr,
		calls->nr == 1 ? "" : "s",
		clock_span_text(&calls->clock, calls->durations[(calls->nr - 1) / 2], median),
		clock_span_text(&calls->clock, calls->durations[calls->nr - 1], worst));
	if (calls->recursive)
		fprintf(out, "recursive calls, counted as part of those: %llu\n", calls->recursive);
	if (calls->cut)
		fprintf(out, "left out, as only a part is in the trace: %llu\n", calls->cut);
}

static void print_slowest(FILE *out, const struct calls *calls)
{
	for (size_t i = 0; i < calls->nr_slowest; i++) {
		const struct slow_call *call = &calls->slowest[i];
		char text[CLOCK_TEXT_MAX];

		fprintf(out, "\n#%zu at %s in thread %d\n", i + 1,
			clock_time_text(&calls->clock, call->start, text), call->tid);
		print_callees(out, &calls->clock, call, &call->tree.nodes[CALL_NODE]);
	}
}

static int run_calls(struct decoder *decoder, const struct options *options)
{
	static const struct player player = {
		.state_size = sizeof(struct calltree),
		.enter = enter,
		.leave = leave,
		.close = close_thread,
	};
	struct calls calls = { .max_slowest = options->count ?: DEFAULT_COUNT };
	const char *symbol = options->selection.symbol;

	calls.slowest = zalloc(calls.max_slowest * sizeof(*calls.slowest));
	calls.clock = *decoder_clock(decoder);
	clock_warn_of_ticks(&calls.clock);
	decoder_play(decoder, &player, &calls);
	if (calls.nr) {
		print_summary(options->out, &calls, symbol);
		print_slowest(options->out, &calls);
	} else if (calls.cut) {
		complain("no call of %s is in the trace from its start to its return", symbol);
	} else {
		complain("%s did not run; \"cstrace profile\" lists what did", symbol);
	}
	for (size_t i = 0; i < calls.nr_slowest; i++)
		calltree_free(&calls.slowest[i].tree);
	free(calls.slowest);
	free(calls.durations);
	return calls.nr ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int vet(const struct options *options)
{
	return options->selection.symbol ? 0 : complain("calls needs --symbol NAME");
}

DEFINE_COMMAND(calls) = {
	.name = "calls",
	.rank = 50,
	.operands = "--symbol NAME [FILE]",
	.summary = "how long a function's calls took, and why the slowest did",
	.details = "Print the number of calls, and their median and worst duration. Then list\n"
		   "the five slowest, each with the callees that took its time. Without\n"
		   "timestamps the unit is instructions. Exits 1 if there is no whole call.\n",
	.options = SELECTING_OPTIONS " count",
	.vet = vet,
	.read = run_calls,
};
