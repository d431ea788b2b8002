// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "report/tally.h"

#define MAX_UNCOUNTED	BIT(20)		/* bytes of runs that wait for a cycle count */

struct job {
	struct table *tally;
	const struct selection *selection;
	bool by_cycles;
};

/* What one scan has of a symbol. */
struct known {
	struct tally_function tally;
	bool selected;
};

struct counter {
	struct table by_symbol;
	const struct symbol *symbol;
	struct known *known;		/* of that */
	struct cycle_rate rate;
	struct buf uncounted;
};

static struct known *known_for(struct scan *scan, const struct spot *spot)
{
	const struct selection *selection = ((struct job *)scan->shared)->selection;
	struct counter *own = scan->state;
	struct known *known = table_obtain(&own->by_symbol, (unsigned long)spot->symbol, 0,
					   sizeof(*known));
	size_t nr_copies;

	if (!known->tally.function) {
		known->tally.function = function_of(spot->image, spot->symbol);
		selection_copies(selection, known->tally.function, &nr_copies);
		known->selected = nr_copies ||
				  selection_has_function(selection, known->tally.function);
	}
	return known;
}

/* NULL unless the code at @spot is selected. */
static struct tally_function *tally_at(struct scan *scan, const struct spot *spot)
{
	struct counter *own = scan->state;

	if (!spot->symbol || !scan->selected)
		return NULL;
	if (own->symbol != spot->symbol)
		own->known = known_for(scan, spot);
	own->symbol = spot->symbol;
	return own->known->selected ? &own->known->tally : NULL;
}

static struct tally_run *add_run(struct tally_function *tally, const struct tally_run *part)
{
	struct tally_run *run = table_obtain(&tally->runs, part->offset, part->length,
					     sizeof(*run));

	run->offset = part->offset;
	run->length = part->length;
	run->count += part->count;
	run->cycles += part->cycles;
	tally->instructions += part->count * part->length;
	tally->cycles += part->cycles * (double)part->length;
	return run;
}

static void add_jump(struct tally_function *tally, const struct tally_jump *part)
{
	struct tally_jump *jump = table_obtain(&tally->jumps, part->from,
					       part->target ? (u64)part->target->number << 32 ^
							      part->to : 0, sizeof(*jump));
	u64 count = jump->count + part->count;

	*jump = *part;
	jump->count = count;
}

static void share_cycles(struct counter *own, double each)
{
	struct tally_run **runs = (struct tally_run **)own->uncounted.data;

	for (size_t i = 0; i < own->uncounted.len / sizeof(void *); i++)
		runs[i]->cycles += each;
	own->uncounted.len = 0;
}

static void on_event(struct scan *scan, const struct event *event)
{
	struct tally_function *tally = scan->count ? tally_at(scan, &scan->start) : NULL;
	bool by_cycles = ((struct job *)scan->shared)->by_cycles;
	struct counter *own = scan->state;
	const struct spot *to = &event->to;

	if (tally) {
		struct tally_run *run = add_run(tally, &(struct tally_run){
			scan->start.offset, scan->count, 1, 0 });

		if (by_cycles)
			buf_add(&own->uncounted, (void *)&run, sizeof(void *));
	}
	cycle_rate_note(&own->rate, event, scan->count);
	if (event->type == EVENT_CYCLES)
		share_cycles(own, cycle_rate_close(&own->rate, event->value));
	else if (event->type == EVENT_END || own->uncounted.len > MAX_UNCOUNTED)
		share_cycles(own, cycle_rate_usual(&own->rate));
	if (event->type != EVENT_BRANCH || event->kind == BRANCH_NONE)
		return;
	tally = tally_at(scan, &event->from);
	if (tally)
		add_jump(tally, &(struct tally_jump){
			.from = event->from.offset,
			.target = to->symbol ? known_for(scan, to)->tally.function : NULL,
			.to = to->symbol ? to->offset - to->symbol->start : 0,
			.count = 1,
		});
}

static void add_function(struct table *tally, const struct tally_function *part)
{
	struct tally_function *sum = table_obtain(tally, part->function->number, 0, sizeof(*sum));
	const struct tally_jump *jump;
	const struct tally_run *run;
	size_t cursor = 0;

	sum->function = part->function;
	while ((run = table_next(&part->runs, &cursor)))
		add_run(sum, run);
	for (cursor = 0; (jump = table_next(&part->jumps, &cursor));)
		add_jump(sum, jump);
}

static void finish(struct scan *scan)
{
	struct counter *own = scan->state;
	const struct known *known;
	size_t cursor = 0;

	while ((known = table_next(&own->by_symbol, &cursor)))
		if (known->tally.instructions)
			add_function(((struct job *)scan->shared)->tally, &known->tally);
	tally_free(&own->by_symbol);
	free(own->uncounted.data);
}

void tally_recording(struct table *tally, struct decoder *decoder,
		     const struct selection *selection)
{
	static const struct scanner scanner = {
		.detail = DETAIL_BRANCHES,
		.cycles = true,
		.state_size = sizeof(struct counter),
		.event = on_event,
		.finish = finish,
	};

	decoder_scan(decoder, &scanner,
		     &(struct job){ tally, selection, decoder_has_cycles(decoder) });
}

void tally_free(struct table *tally)
{
	struct tally_function *each;
	size_t cursor = 0;

	while ((each = table_next(tally, &cursor))) {
		table_free(&each->runs);
		table_free(&each->jumps);
	}
	table_free(tally);
}
