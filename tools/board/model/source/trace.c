// SPDX-License-Identifier: GPL-2.0-only
#include "source/trace.h"

#define FIFO_DRAIN_LEVEL	128
#define FIFO_OVERFLOW_LEVEL	(FIFO_SIZE / 2)

/* Requests that come faster than a timestamp can be sent are merged. */
#define MIN_TIMESTAMP_CYCLES	32

/* A forced overflow loses this stretch of each period, counted in boundaries. */
#define FORCED_OVERFLOW_PERIOD	100000
#define FORCED_OVERFLOW_FIRST	200
#define FORCED_OVERFLOW_LAST	299

/* As in a capture from a Juno, a third of the periodic syncs have a waypoint inside. */
static const enum sync_stage sync_pauses[6] = { [1] = SYNC_INFO_NEXT, [4] = SYNC_ADDRESS_NEXT };

/* Sends a sync sequence as far as @pause, or the rest of it but for the address. */
static void synchronise_to(struct trace *t, enum sync_stage pause)
{
	if (t->sync_stage == SYNC_DONE) {
		packet_async(&t->out);
		t->synced_at = fifo_written(&t->out);
	}
	if (t->sync_stage != SYNC_ADDRESS_NEXT && pause != SYNC_INFO_NEXT)
		packet_trace_info(&t->out);
	t->sync_stage = pause;
	t->return_count = 0;
	if (pause == SYNC_DONE)
		t->owed |= OWE_TIMESTAMP;
}

static void synchronise(struct trace *t)
{
	t->sync_stage = SYNC_DONE;
	synchronise_to(t, SYNC_DONE);
}

static void send_timestamp(struct trace *t)
{
	unsigned int period = t->config.timestamp_period;

	if (!t->config.timestamps ||
	    (!(t->owed & OWE_TIMESTAMP) && (!period || t->cycles < t->due)))
		return;
	packet_timestamp(&t->out, t->config.clock(), t->cycles - t->counted_at);
	if (period)
		t->due = t->cycles +
			 (period < MIN_TIMESTAMP_CYCLES ? MIN_TIMESTAMP_CYCLES : period);
}

static void advance_resources(struct trace *t, uint64_t now)
{
	struct resources *r = &t->config.resources;

	t->due = now + resources_advance(r, now - t->advanced_to);
	t->advanced_to = now;
	if (r->timestamp_requested)
		t->owed |= OWE_TIMESTAMP;
	r->timestamp_requested = false;
}

void trace_start(struct trace *t, const struct trace_config *config)
{
	t->config = *config;
	t->out.layout = config->layout;
	t->out.cycle_threshold = config->cycle_threshold;
	t->plain_atoms = !config->broadcast && !config->return_stack && !config->cycle_threshold;
	t->attention = true;
	t->on = false;
	t->overflowed = false;
	t->prohibited = false;
	t->owed = 0;
	t->boundaries = 0;
	t->counted_at = t->cycles;
	t->advanced_to = t->cycles;
	advance_resources(t, t->cycles);
	if (!config->resources.counter_count)
		t->due = UINT64_MAX;
	synchronise(t);
}

/* The CPU goes where the trace does not follow. */
void trace_break(struct trace *t)
{
	if (t->on) {
		if (t->owed & OWE_ERET)
			packet_exception_return(&t->out);
		if (t->sync_stage != SYNC_DONE)
			synchronise_to(t, SYNC_DONE);
		send_timestamp(t);
		t->owed = 0;
	}
	t->on = false;
	t->attention = true;
}

void trace_stop(struct trace *t)
{
	advance_resources(t, t->cycles);
	t->owed |= OWE_TIMESTAMP;
	trace_break(t);
	packet_flush_atoms(&t->out);
	if (t->overflowed)
		packet_overflow(&t->out);
}

void trace_set_context(struct trace *t, struct trace_context context)
{
	if (context.el == t->context.el && context.id == t->context.id)
		return;
	t->context = context;
	t->owed |= OWE_CONTEXT;
	t->attention = true;
}

static void push_return(struct trace *t, uint64_t address)
{
	t->returns[++t->return_top % RETURN_STACK_DEPTH] = address;
	if (t->return_count < RETURN_STACK_DEPTH)
		t->return_count++;
}

static bool pop_return(struct trace *t, uint64_t address)
{
	if (!t->return_count || t->returns[t->return_top % RETURN_STACK_DEPTH] != address)
		return false;
	t->return_top--;
	t->return_count--;
	return true;
}

static bool broadcasts(const struct trace *t, uint64_t address)
{
	const struct trace_config *c = &t->config;

	return c->broadcast && c->broadcast_inside ==
	       viewinst_in_ranges(&c->view, c->broadcast_pairs, address, t->context.el);
}

static void count_cycles(struct trace *t)
{
	if (t->config.cycle_threshold && t->cycles - t->counted_at >= t->config.cycle_threshold) {
		packet_cycle_count(&t->out, t->cycles - t->counted_at);
		t->counted_at = t->cycles;
		t->attention = true;
	}
}

void trace_waypoint_slow(struct trace *t, const struct insn *insn, uint64_t address, bool taken)
{
	count_cycles(t);
	if (!taken || insn->kind == INSN_ISB || insn->kind == INSN_WAIT)
		return;

	if (insn->link && t->config.return_stack)
		push_return(t, address + INSN_SIZE);
	if (insn->kind == INSN_ERET)
		t->owed |= OWE_ADDRESS | OWE_TIMESTAMP | (t->config.ete ? 0 : OWE_ERET);
	else if (broadcasts(t, address))
		t->owed |= OWE_ADDRESS;
	else if (insn->kind == INSN_INDIRECT)
		t->owed |= insn->link ? OWE_ADDRESS : OWE_ADDRESS | OWE_PREDICTABLE;
	if (t->owed)
		t->attention = true;
}

void trace_exception(struct trace *t, enum exception type, uint64_t return_address)
{
	t->past_boundary = false;
	if (!t->on)
		return;
	packet_exception(&t->out, type, return_address);
	count_cycles(t);
	t->owed |= OWE_ADDRESS | OWE_TIMESTAMP;
	t->attention = true;
}

static bool overflow_forced(struct trace *t)
{
	uint64_t phase = t->boundaries++ % FORCED_OVERFLOW_PERIOD;

	return phase >= FORCED_OVERFLOW_FIRST && phase <= FORCED_OVERFLOW_LAST;
}

/* After an overflow, nothing is traced until the FIFO has emptied. */
static bool has_room(struct trace *t)
{
	if (!t->overflowed && fifo_level(&t->out) >= FIFO_DRAIN_LEVEL)
		t->config.drain(t->config.owner);

	if (fifo_level(&t->out) >= FIFO_OVERFLOW_LEVEL ||
	    (t->config.force_overflow && overflow_forced(t))) {
		t->overflowed = true;
	} else if (t->overflowed && fifo_level(&t->out) < FIFO_DRAIN_LEVEL) {
		t->overflowed = false;
		packet_overflow(&t->out);
		synchronise(t);
	}
	return !t->overflowed;
}

static bool sync_due(const struct trace *t)
{
	return t->config.sync_period &&
	       fifo_written(&t->out) - t->synced_at >= t->config.sync_period;
}

static void enter(struct trace *t, uint64_t address)
{
	if (sync_due(t))
		synchronise(t);
	packet_trace_on(&t->out);
	packet_address_context(&t->out, address, t->context);
	t->return_count = 0;
	t->owed |= OWE_TIMESTAMP;
	t->on = true;
}

static void send_target(struct trace *t, uint64_t address, bool may_predict)
{
	if (t->owed & OWE_CONTEXT) {
		if (t->owed & OWE_ADDRESS)
			packet_address_context(&t->out, address, t->context);
		else
			packet_context(&t->out, t->context);
	} else if (t->owed & OWE_ADDRESS) {
		if (!(t->owed & OWE_PREDICTABLE) || !may_predict || !pop_return(t, address))
			packet_address(&t->out, address);
	}
}

static void follow(struct trace *t, uint64_t address, unsigned int count)
{
	bool sync = t->sync_stage != SYNC_DONE || sync_due(t);

	/* A decoder consults its return stack only when an atom comes next. */
	send_target(t, address, !sync && count);
	if (t->owed & OWE_ERET)
		packet_exception_return(&t->out);
	if (!sync)
		return;
	synchronise_to(t, t->sync_stage != SYNC_DONE ? SYNC_DONE :
		       sync_pauses[t->syncs++ % ARRAY_SIZE(sync_pauses)]);
	if (t->sync_stage == SYNC_DONE)
		packet_address_context(&t->out, address, t->context);
}

void trace_run_slow(struct trace *t, uint64_t address, unsigned int count)
{
	int first = t->prohibited ? -1 :
		    viewinst_first(&t->config.view, address, count, t->context.el);

	if (t->on && t->past_boundary) {
		t->instructions += count;
		return;
	}
	if (t->config.resources.counter_count && t->cycles - count >= t->due)
		advance_resources(t, t->cycles - count);
	if (!t->config.resources.viewing)
		first = -1;
	/* Only TRFCR keeps the address of an excluded level out of the trace. */
	if (first < 0 && t->on && t->config.sends_last_target && !t->prohibited)
		send_target(t, address, false);
	if (first < 0 || (!t->on && !count) || !has_room(t)) {
		trace_break(t);
		return;
	}

	if (t->on) {
		follow(t, address, count);
	} else {
		enter(t, address + (uint64_t)first * INSN_SIZE);
		count -= first;
	}
	send_timestamp(t);
	t->owed = 0;
	t->instructions += count;
	t->past_boundary = true;
	t->attention = viewinst_has_filters(&t->config.view) || t->config.force_overflow ||
		       t->sync_stage != SYNC_DONE;
}
