// SPDX-License-Identifier: GPL-2.0-only
/* cstrace check: the ID map over time, every gap, and the amounts for each CPU and sink. */
#include <stdlib.h>

#include "report/command.h"
#include "report/json.h"

struct amount {
	s32 cpu;
	u32 sink;
	u64 bytes, instructions, timestamps, cycles;
};

/* Each scan has one, and so has the command for their sum. */
struct tally {
	FILE *out;
	struct json *json;	/* or NULL */
	const struct decoder *decoder;
	struct table amounts;	/* by CPU and sink */
	struct table told;	/* the lasting gaps that have had their line */
	u64 timestamps;		/* in the part in hand */
};

static struct amount *amount_for(struct tally *tally, s32 cpu, u32 sink)
{
	struct amount *amount = table_obtain(&tally->amounts, cpu, sink, sizeof(*amount));

	amount->cpu = cpu;
	amount->sink = sink;
	return amount;
}

static bool is_news(struct tally *tally, const struct gap *gap)
{
	size_t known = tally->told.used;

	if (gap->cause < GAP_FIRST_LASTING)
		return true;
	table_obtain(&tally->told, gap->cause, (unsigned long)gap->detail, 1);
	return tally->told.used != known;
}

static void begin_json_event(struct json *json, const char *type, const struct scan *scan)
{
	json_object(json, NULL);
	json_text(json, "type", type);
	json_signed(json, "cpu", scan->cpu);
	json_signed(json, "tid", scan->tid);
	json_number(json, "offset", scan_part(scan).offset);
}

static void print_id(const struct tally *all, const struct scan *scan)
{
	struct part part = scan_part(scan);
	char *sink = decoder_sink_name(all->decoder, part.sink);

	if (all->json) {
		begin_json_event(all->json, "id", scan);
		json_text(all->json, "sink", sink);
		json_number(all->json, "id", part.trace_id);
		json_close(all->json);
	} else {
		fprintf(all->out, "id cpu=%d sink=%s id=0x%02x tid=%d offset=%#llx\n", scan->cpu,
			sink, part.trace_id, scan->tid, part.offset);
	}
	free(sink);
}

static void print_gap(const struct tally *all, const struct scan *scan, const struct gap *gap)
{
	if (all->json) {
		begin_json_event(all->json, "gap", scan);
		json_text(all->json, "cause", gap_name(gap));
		json_text(all->json, "detail", gap_detail(gap));
		json_close(all->json);
	} else {
		fprintf(all->out, "gap cpu=%d tid=%d offset=%#llx: %s: %s\n", scan->cpu, scan->tid,
			scan_part(scan).offset, gap_name(gap), gap_detail(gap));
	}
}

static void on_event(struct scan *scan, const struct event *event)
{
	struct tally *own = scan->state, *all = scan->shared;
	struct part part;

	if (event->type == EVENT_TIME) {
		own->timestamps++;
		return;
	}
	part = scan_part(scan);
	if (event->type == EVENT_END) {
		struct amount *amount = amount_for(own, scan->cpu, part.sink);

		amount->bytes += part.bytes;
		amount->instructions += part.instructions;
		amount->cycles += part.cycles;
		amount->timestamps += own->timestamps;
		own->timestamps = 0;
	} else if (event->type == EVENT_HW_ID) {
		scan_wait_for_turn(scan);
		print_id(all, scan);
	} else if (event->type == EVENT_GAP && is_news(own, &event->gap)) {
		scan_wait_for_turn(scan);
		if (is_news(all, &event->gap))
			print_gap(all, scan, &event->gap);
	}
}

static void add_up(struct amount *sum, const struct amount *part)
{
	sum->bytes += part->bytes;
	sum->instructions += part->instructions;
	sum->timestamps += part->timestamps;
	sum->cycles += part->cycles;
}

static void finish(struct scan *scan)
{
	struct tally *own = scan->state;
	const struct amount *amount;
	size_t cursor = 0;

	while ((amount = table_next(&own->amounts, &cursor)))
		add_up(amount_for(scan->shared, amount->cpu, amount->sink), amount);
	table_free(&own->amounts);
	table_free(&own->told);
}

static int by_cpu_and_sink(const void *left, const void *right)
{
	const struct amount *a = left, *b = right;

	return a->cpu != b->cpu ? compare(a->cpu, b->cpu) : compare(a->sink, b->sink);
}

static void print_amount(const struct tally *all, const struct amount *amount)
{
	char *sink = decoder_sink_name(all->decoder, amount->sink);

	if (all->json) {
		json_object(all->json, NULL);
		json_signed(all->json, "cpu", amount->cpu);
		json_text(all->json, "sink", sink);
		json_number(all->json, "bytes", amount->bytes);
		json_number(all->json, "instructions", amount->instructions);
		json_number(all->json, "timestamps", amount->timestamps);
		json_number(all->json, "cycles", amount->cycles);
		json_close(all->json);
	} else {
		fprintf(all->out, "trace cpu=%d sink=%s bytes=%llu instructions=%llu", amount->cpu,
			sink, amount->bytes, amount->instructions);
		fprintf(all->out, " timestamps=%llu cycles=%llu\n", amount->timestamps,
			amount->cycles);
	}
	free(sink);
}

static void print_verdict(FILE *out, const struct verdict *verdict)
{
	char *why = verdict_why(verdict);

	if (*why)
		fprintf(out, "verdict %s: %s\n", verdict_word(verdict), why);
	if (verdict->gaps)
		fprintf(out, "incomplete: %llu gap%s, ", verdict->gaps,
			verdict->gaps == 1 ? "" : "s");
	else if (verdict_has_loss(verdict))
		fprintf(out, "incomplete: %s, ", why);
	else
		fprintf(out, "%s: ", verdict_word(verdict));
	fprintf(out, "%llu bytes, %llu instructions\n", verdict->bytes, verdict->instructions);
	free(why);
}

static int run_check(struct decoder *decoder, const struct options *options)
{
	static const struct scanner scanner = {
		.quiet = true,
		.state_size = sizeof(struct tally),
		.event = on_event,
		.finish = finish,
	};
	struct tally all = { .out = options->out, .decoder = decoder };
	struct amount *rows;
	struct json json;

	if (options->json) {
		all.json = &json;
		json_begin(&json, all.out, "check");
		json_array(&json, "events");
	}
	decoder_scan(decoder, &scanner, &all);
	if (options->json) {
		json_close(&json);
		json_array(&json, "amounts");
	}
	rows = table_sorted(&all.amounts, sizeof(*rows), by_cpu_and_sink);
	for (size_t i = 0; i < all.amounts.used; i++)
		print_amount(&all, &rows[i]);
	if (options->json) {
		json_close(&json);
		json_verdict(&json, "verdict", decoder_verdict(decoder));
		json_close(&json);
	} else {
		print_verdict(all.out, decoder_verdict(decoder));
	}

	free(rows);
	table_free(&all.amounts);
	table_free(&all.told);
	return verdict_has_loss(decoder_verdict(decoder)) ? EXIT_GAPS : EXIT_WHOLE;
}

DEFINE_COMMAND(check) = {
	.name = "check",
	.rank = 10,
	.operands = "[FILE]",
	.summary = "amounts, trace IDs and gaps; exits 0 whole, 1 gaps, 2 unreadable",
	.details = "Print each trace ID and each gap in order, then the amounts for each CPU\n"
		   "and sink, and the verdict. Exits 0 if all that was asked for is there, 1 if\n"
		   "the trace has gaps, is empty or lacks threads, and 2 if it is unreadable.\n",
	.options = READING_OPTIONS " json",
	.read = run_check,
};
