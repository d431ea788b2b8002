// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "report/calls/timing.h"

#define BIN_BITS	14
#define EXAMPLE_BITS	6

struct bin {
	u64 duration;		/* of the first call in it */
	u64 count;
};

/* A track's state. */
struct in_hand {
	struct timed_call call;
	/* An inlined call may go on after other code, so each copy's waits for the next. */
	struct table inlined;
	struct timed_call *open;
	size_t interrupted;	/* the depth of the handler that runs, or 0 */
};

/* The first @bits of @duration. */
static u64 rounded(double duration, unsigned int bits)
{
	u64 value = (u64)(duration + 0.5);
	unsigned int width = 64 - __builtin_clzll(value | 1);

	return width <= bits ? value : value >> (width - bits) << (width - bits);
}

static void spread_add(struct spread *spread, double duration)
{
	struct bin *bin = table_obtain(&spread->bins, rounded(duration, BIN_BITS), 0, sizeof(*bin));

	if (!bin->count++)
		bin->duration = rounded(duration, 64);
	if (duration > spread->worst)
		spread->worst = duration;
}

double spread_median(const struct spread *spread, u64 nr)
{
	struct bin *bins = table_sorted(&spread->bins, sizeof(*bins), by_u64), *bin = bins;
	double median;

	for (u64 below = (nr - 1) / 2; below >= bin->count; bin++)
		below -= bin->count;
	median = (double)bin->duration;
	free(bins);
	return median;
}

const struct timed_call *timing_example(const struct timing *timing, double duration)
{
	return table_find(&timing->examples, rounded(duration, EXAMPLE_BITS), 0);
}

static struct timed_call copy_of(const struct timed_call *call)
{
	size_t size = call->tree.nr * sizeof(*call->tree.nodes);
	struct timed_call copy = *call;

	copy.tree.nodes = memcpy(zalloc(size), call->tree.nodes, size);
	return copy;
}

static void rank(struct timing *timing, const struct timed_call *call)
{
	size_t at = timing->nr_slowest;

	while (at && timing->slowest[at - 1].duration < call->duration)
		at--;
	if (at == timing->max_slowest)
		return;
	if (timing->nr_slowest == timing->max_slowest)
		calltree_free(&timing->slowest[--timing->nr_slowest].tree);
	memmove(&timing->slowest[at + 1], &timing->slowest[at],
		(timing->nr_slowest++ - at) * sizeof(*call));
	timing->slowest[at] = copy_of(call);
}

/* @call is whole. Its tree is left empty. */
static void count_call(struct timing *timing, struct timed_call *call)
{
	struct timed_call *example;
	double away = 0;

	if (!call->tree.nr)
		return;
	for (size_t i = 0; i < NR_AWAYS; i++)
		away += call->away[i];
	timing->nr++;
	timing->doubted += call->doubted;
	timing->has_away |= away > 0;
	spread_add(&timing->all, call->duration);
	spread_add(&timing->running, call->duration > away ? call->duration - away : 0);
	rank(timing, call);
	example = table_obtain(&timing->examples, rounded(call->duration, EXAMPLE_BITS), 0,
			       sizeof(*example));
	if (!example->tree.nr)
		*example = copy_of(call);
	call->tree.nr = 0;
}

static void begin_call(struct track *track, struct frame *frame)
{
	struct in_hand *own = track->state;

	own->open = &own->call;
	if (frame->is_inlined) {
		own->open = table_obtain(&own->inlined, frame->site.address, 0, sizeof(*own->open));
		if (!frame->called)
			return;
		count_call(track->shared, own->open);
	}
	*own->open = (struct timed_call){
		.start = track->origin + (u64)frame->start,
		.tid = track->tid,
		.tree.nodes = own->open->tree.nodes,
	};
}

static void enter(struct track *track, struct frame *frame)
{
	struct timing *timing = track->shared;
	struct in_hand *own = track->state;
	struct calltree *tree;

	if (!has_caller(track, frame)) {
		begin_call(track, frame);
		frame->node = frame->is_inlined && !frame->called && !own->open->tree.nr ?
			      CALLTREE_ROOT :
			      calltree_call(&own->open->tree, CALLTREE_ROOT, frame->function);
		return;
	}
	frame->node = CALLTREE_ROOT;
	if (frame[-1].node == CALLTREE_ROOT)
		return;
	tree = &own->open->tree;
	timing->recursive += frame->function == tree->nodes[CALL_NODE].function && frame->called;
	frame->node = calltree_call(tree, frame[-1].node, frame->function);
	if (is_interrupt(frame) && !own->interrupted)
		own->interrupted = frame - track->stack + 1;
}

static void leave(struct track *track, struct frame *frame)
{
	double duration = track->time - frame->start;
	struct timing *timing = track->shared;
	struct in_hand *own = track->state;
	struct timed_call *call = own->open;

	/* Instructions of an inlined function may run with no call, if they do no harm. */
	if (frame->node == CALLTREE_ROOT)
		return;
	call->tree.nodes[frame->node].time += duration;
	/* Deep in a recursion, a callee's node lies beside its caller's. */
	if (has_caller(track, frame) && call->tree.nodes[frame[-1].node].repeats)
		call->tree.nodes[frame[-1].node].time -= duration;
	call->tree.nodes[frame->node].calls += !frame->is_inlined || frame->whole;
	if (frame->away && !own->interrupted)
		call->away[frame->away] += duration;
	if (track->stack + own->interrupted == frame + 1) {
		call->away[AWAY_INTERRUPT] += duration;
		own->interrupted = 0;
	}
	if (has_caller(track, frame))
		return;
	call->duration += duration;
	call->doubted |= frame->doubted;
	if (frame->is_inlined ? !frame->returned : !frame->whole) {
		timing->cut++;
		call->tree.nr = 0;
	} else if (!frame->is_inlined) {
		count_call(timing, call);
	}
}

static void close_track(struct track *track)
{
	struct in_hand *own = track->state;
	struct timed_call *call;
	size_t cursor = 0;

	while ((call = table_next(&own->inlined, &cursor))) {
		count_call(track->shared, call);
		calltree_free(&call->tree);
	}
	table_free(&own->inlined);
	calltree_free(&own->call.tree);
}

/* @timing is all zeros but for its max_slowest. */
void timing_collect(struct timing *timing, struct decoder *decoder)
{
	static const struct player player = {
		.state_size = sizeof(struct in_hand),
		.enter = enter,
		.leave = leave,
		.close = close_track,
	};

	timing->slowest = zalloc(timing->max_slowest * sizeof(*timing->slowest));
	decoder_play(decoder, &player, timing);
}

void timing_free(struct timing *timing)
{
	struct timed_call *example;
	size_t cursor = 0;

	while ((example = table_next(&timing->examples, &cursor)))
		calltree_free(&example->tree);
	for (size_t i = 0; i < timing->nr_slowest; i++)
		calltree_free(&timing->slowest[i].tree);
	free(timing->slowest);
	table_free(&timing->examples);
	table_free(&timing->all.bins);
	table_free(&timing->running.bins);
}
