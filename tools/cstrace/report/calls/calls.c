// SPDX-License-Identifier: GPL-2.0-only
/* cstrace calls: how long one function's calls took, and what the slowest spent it on. */
#include <stdlib.h>

#include "report/calls/timing.h"
#include "report/json.h"

#define DEFAULT_COUNT	5
#define LEAST_SHARE	0.05	/* of a call, for a callee to be listed */
#define MAX_HEAVY	20	/* so many can have that share */
#define MAX_LEVELS	64

/* A function's own time in the slowest call, and in a median one. */
struct change {
	const struct function *function;
	double time[2];
	u64 calls[2];
};

struct calls {
	FILE *out;
	const char *symbol;
	const struct clock *clock;
	struct timing timing;
	double median;
	struct change *changes;		/* the largest first */
	size_t nr_changes;
};

static int falling(double a, double b)
{
	return (a < b) - (a > b);
}

static int by_time(const void *left, const void *right)
{
	return falling(((const struct call_node *)left)->time,
		       ((const struct call_node *)right)->time);
}

static int by_growth(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return falling(a->time[0] - a->time[1], b->time[0] - b->time[1]) ?:
	       strcmp(a->function->name, b->function->name);
}

static struct change *change_for(struct table *changes, const struct function *function)
{
	struct change *change = table_obtain(changes, function->number, 0, sizeof(*change));

	change->function = function;
	return change;
}

static void find_changes(struct calls *calls)
{
	const struct timed_call *pair[] = {
		calls->timing.slowest, timing_example(&calls->timing, calls->median),
	};
	double growth = pair[0]->duration - pair[1]->duration;
	struct table changes = {};

	if (growth <= LEAST_SHARE * pair[0]->duration)
		return;
	for (size_t side = 0; side < ARRAY_SIZE(pair); side++) {
		const struct call_node *nodes = pair[side]->tree.nodes;

		for (size_t i = CALL_NODE; i < pair[side]->tree.nr; i++) {
			change_for(&changes, nodes[i].function)->time[side] += nodes[i].time;
			change_for(&changes, nodes[i].function)->calls[side] += nodes[i].calls;
			if (i != CALL_NODE)
				change_for(&changes, nodes[nodes[i].parent].function)->time[side] -=
					nodes[i].time;
		}
	}
	calls->changes = table_sorted(&changes, sizeof(*calls->changes), by_growth);
	for (const struct change *change = calls->changes; calls->nr_changes < changes.used &&
	     change->time[0] - change->time[1] > LEAST_SHARE * growth; change++)
		calls->nr_changes++;
	table_free(&changes);
}

/* The callees of @node that are to be listed, the slowest first. */
static size_t find_heavy(const struct timed_call *call, const struct call_node *node,
			 struct call_node heavy[MAX_HEAVY])
{
	size_t nr = 0;

	if (node->depth >= MAX_LEVELS)
		return 0;
	for (u32 at = node->child; at && nr < MAX_HEAVY; at = call->tree.nodes[at].sibling)
		if (call->tree.nodes[at].time > LEAST_SHARE * call->duration)
			heavy[nr++] = call->tree.nodes[at];
	sort(heavy, nr, sizeof(*heavy), by_time);
	return nr;
}

static void print_span(const struct calls *calls, double span)
{
	char text[CLOCK_TEXT_MAX];

	fprintf(calls->out, "%*s", calls->clock->unit == UNIT_NANOSECONDS ? 12 : 24,
		clock_span_text(calls->clock, span > 0 ? span : 0, text));
}

static void print_callees(const struct calls *calls, const struct timed_call *call,
			  const struct call_node *node)
{
	struct call_node heavy[MAX_HEAVY];
	size_t nr = find_heavy(call, node, heavy);

	print_span(calls, node->time);
	fprintf(calls->out, " %5.1f%%  %*s%s",
		call->duration ? 100 * node->time / call->duration : 100,
		2 * (int)(node->depth - 1), "", node->function->name);
	if (node->calls > 1)
		fprintf(calls->out, " (%llu times)", node->calls);
	fputc('\n', calls->out);
	for (size_t i = 0; i < nr; i++)
		print_callees(calls, call, &heavy[i]);
}

static void print_spread(const struct calls *calls, const struct spread *spread)
{
	char median[CLOCK_TEXT_MAX], worst[CLOCK_TEXT_MAX];

	fprintf(calls->out, "median %s, worst %s\n",
		clock_span_text(calls->clock, spread_median(spread, calls->timing.nr), median),
		clock_span_text(calls->clock, spread->worst, worst));
}

static void print_summary(const struct calls *calls)
{
	const struct timing *timing = &calls->timing;
	FILE *out = calls->out;

	fprintf(out, "%s: %llu call%s, ", calls->symbol, timing->nr, timing->nr == 1 ? "" : "s");
	print_spread(calls, &timing->all);
	if (timing->has_away) {
		fputs("without the time away: ", out);
		print_spread(calls, &timing->running);
	}
	if (timing->recursive)
		fprintf(out, "recursive calls, counted as part of those: %llu\n",
			timing->recursive);
	if (timing->cut)
		fprintf(out, "left out, as only a part is in the trace: %llu\n", timing->cut);
	if (timing->doubted)
		fprintf(out, "in doubt, as other calls waited at the same place: %llu\n",
			timing->doubted);
}

static void print_call(const struct calls *calls, const struct timed_call *call)
{
	const char *lead = "away: ";
	char text[CLOCK_TEXT_MAX];

	fprintf(calls->out, "\n#%zu at %s in thread %d%s\n", call - calls->timing.slowest + 1,
		clock_time_text(calls->clock, call->start, text), call->tid,
		call->doubted ? ", in doubt" : "");
	print_callees(calls, call, &call->tree.nodes[CALL_NODE]);
	for (enum away away = AWAY_NOT + 1; away < NR_AWAYS; away++) {
		if (!call->away[away])
			continue;
		fprintf(calls->out, "%s%s %s", lead,
			clock_span_text(calls->clock, call->away[away], text), away_name(away));
		lead = ", ";
	}
	if (*lead == ',')
		fputc('\n', calls->out);
}

static void print_changes(const struct calls *calls)
{
	int width = calls->clock->unit == UNIT_NANOSECONDS ? 12 : 24;

	fprintf(calls->out, "\nwhere #1 took longer than a median call, without callees:\n");
	fprintf(calls->out, "%*s %8s%*s %8s\n", width, "#1", "calls", width, "median", "calls");
	for (size_t i = 0; i < calls->nr_changes; i++) {
		const struct change *change = &calls->changes[i];

		for (size_t side = 0; side < ARRAY_SIZE(change->time); side++) {
			print_span(calls, change->time[side]);
			fprintf(calls->out, " %8llu", change->calls[side]);
		}
		fprintf(calls->out, "  %s\n", change->function->name);
	}
}

static void print_text(const struct calls *calls)
{
	print_summary(calls);
	for (size_t i = 0; i < calls->timing.nr_slowest; i++)
		print_call(calls, &calls->timing.slowest[i]);
	if (calls->nr_changes)
		print_changes(calls);
}

static void json_span(struct json *json, const char *key, double span)
{
	json_number(json, key, span > 0 ? (u64)(span + 0.5) : 0);
}

static void json_callees(struct json *json, const char *key, const struct timed_call *call,
			 const struct call_node *node)
{
	struct call_node heavy[MAX_HEAVY];
	size_t nr = find_heavy(call, node, heavy);

	json_object(json, key);
	json_text(json, "function", node->function->name);
	json_span(json, "duration", node->time);
	json_number(json, "calls", node->calls);
	json_array(json, "callees");
	for (size_t i = 0; i < nr; i++)
		json_callees(json, NULL, call, &heavy[i]);
	json_close(json);
	json_close(json);
}

static void json_call(struct json *json, const struct timed_call *call)
{
	json_object(json, NULL);
	json_number(json, "start", call->start);
	json_signed(json, "tid", call->tid);
	json_flag(json, "doubted", call->doubted);
	json_object(json, "away");
	for (enum away away = AWAY_NOT + 1; away < NR_AWAYS; away++)
		if (call->away[away])
			json_span(json, away_name(away), call->away[away]);
	json_close(json);
	json_callees(json, "tree", call, &call->tree.nodes[CALL_NODE]);
	json_close(json);
}

static void print_json(const struct calls *calls, const struct verdict *verdict)
{
	const struct timing *timing = &calls->timing;
	struct json json;

	json_begin(&json, calls->out, "calls");
	json_verdict(&json, "verdict", verdict);
	json_text(&json, "unit", clock_unit_name(calls->clock));
	json_number(&json, "calls", timing->nr);
	json_number(&json, "recursive", timing->recursive);
	json_number(&json, "left_out", timing->cut);
	json_number(&json, "doubted", timing->doubted);
	json_span(&json, "median", calls->median);
	json_span(&json, "worst", timing->all.worst);
	json_span(&json, "median_running", spread_median(&timing->running, timing->nr));
	json_span(&json, "worst_running", timing->running.worst);
	json_array(&json, "slowest");
	for (size_t i = 0; i < timing->nr_slowest; i++)
		json_call(&json, &timing->slowest[i]);
	json_close(&json);
	json_array(&json, "against_median");
	for (size_t i = 0; i < calls->nr_changes; i++) {
		json_object(&json, NULL);
		json_text(&json, "function", calls->changes[i].function->name);
		json_span(&json, "slowest", calls->changes[i].time[0]);
		json_number(&json, "slowest_calls", calls->changes[i].calls[0]);
		json_span(&json, "median", calls->changes[i].time[1]);
		json_number(&json, "median_calls", calls->changes[i].calls[1]);
		json_close(&json);
	}
	json_close(&json);
	json_close(&json);
}

static int run_calls(struct decoder *decoder, const struct options *options)
{
	struct calls calls = {
		.out = options->out,
		.symbol = options->selection.symbol,
		.clock = decoder_clock(decoder),
		.timing.max_slowest = options->count ?: DEFAULT_COUNT,
	};
	int status = EXIT_SUCCESS;

	timing_collect(&calls.timing, decoder);
	if (calls.timing.nr) {
		clock_warn_of_ticks(calls.clock);
		calls.median = spread_median(&calls.timing.all, calls.timing.nr);
		find_changes(&calls);
		if (options->json)
			print_json(&calls, decoder_verdict(decoder));
		else
			print_text(&calls);
	} else if (calls.timing.cut) {
		complain("no call of %s is in the trace from its start to its return",
			 calls.symbol);
		status = EXIT_FAILURE;
	} else {
		status = report_nothing(decoder, options) ?: EXIT_FAILURE;
	}
	timing_free(&calls.timing);
	free(calls.changes);
	return status;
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
		   "the five slowest, each with the callees that took its time, and how the\n"
		   "slowest differs from a median one. Without timestamps the unit is\n"
		   "instructions. Exits 1 if there is no whole call.\n",
	.options = SELECTING_OPTIONS " count json",
	.vet = vet,
	.read = run_calls,
};
