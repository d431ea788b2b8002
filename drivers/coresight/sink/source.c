// SPDX-License-Identifier: GPL-2.0-only
/*
 * A CPU's side of tracing: its tracer, its place on a sink, and when to publish.
 *
 * A source publishes only between a start and the end of its stop. So each record
 * is written by a traced task, and a reader that has disabled its events has all
 * their trace. A source is touched only by its own CPU, with interrupts off.
 */
#include <linux/timekeeping.h>

#include "sink.h"
#include "trace.h"

/* How often to try again when there is no room or a device has failed. */
#define RETRY_NS	NSEC_PER_MSEC

unsigned int csperf_drain_us = CSPERF_DRAIN_AUTO;

static void tracer_switch(struct csperf_source *source, bool on)
{
	const struct csperf_request *request = &source->request;
	struct csperf_node *tracer = request->path->tracer;
	int ret;

	if (on) {
		trace_csperf_start(request->path->sink, request->id);
		ret = tracer->desc.source->enable(tracer->hw, source->config, request->id);
	} else {
		ret = tracer->desc.source->disable(tracer->hw);
		trace_csperf_stop(request->path->sink, request->id);
	}
	source->tracing = on && !ret;
	source->failed |= !!ret;
}

static bool should_trace(const struct csperf_source *source)
{
	return source->running && !source->failed && !READ_ONCE(source->request.paused);
}

/* Returns false if we have interrupted work on the source. */
static bool source_enter(struct csperf_source *source)
{
	lockdep_assert_irqs_disabled();

	if (READ_ONCE(source->busy))
		return false;
	WRITE_ONCE(source->busy, true);
	barrier();

	return true;
}

/* The tracer goes on last, to keep our own work out of the trace. */
static void source_exit(struct csperf_source *source)
{
	do {
		if (should_trace(source) != source->tracing)
			tracer_switch(source, !source->tracing);
		barrier();
		WRITE_ONCE(source->busy, false);
		/* An NMI that found us busy has left its pause or resume to us. */
	} while (unlikely(should_trace(source) != source->tracing) && source_enter(source));
}

static void source_arm_and_exit(struct csperf_source *source)
{
	unsigned int drain_us = READ_ONCE(csperf_drain_us);
	const struct csperf_request *request = &source->request;
	u64 when = source->running ? READ_ONCE(source->sink->next_look) : 0;

	if (when && drain_us == CSPERF_DRAIN_AUTO && (!source->armed || source->armed > when))
		csperf_cpu_arm(source, max(when, ktime_get_mono_fast_ns() + CSPERF_LOOK_MIN_NS));
	else if (source->running && drain_us != CSPERF_DRAIN_AUTO && drain_us != CSPERF_DRAIN_OFF)
		csperf_cpu_arm(source, ktime_get_mono_fast_ns() + drain_us * NSEC_PER_USEC);
	source_exit(source);

	if (unlikely(source->failed || !source->running) && source->config && !request->gap &&
	    READ_ONCE(request->path->connected))
		csperf_cpu_arm(source, ktime_get_mono_fast_ns() + RETRY_NS);
}

static void source_halt(struct csperf_source *source)
{
	if (source->tracing)
		tracer_switch(source, false);
	/* Pairs with sink_pause(). */
	smp_store_release(&source->running, false);
}

void csperf_source_publish(struct csperf_source *source)
{
	if (source->config && !READ_ONCE(source->request.aux->up_to_date))
		source->client->publish(&source->request, false);
}

/* Makes this CPU its buffer's writer, and marks any gap after the trace so far. */
static void source_leave(struct csperf_source *source, bool flush, enum csperf_gap gap)
{
	struct csperf_path *path = source->request.path;

	source_halt(source);
	if (unlikely(source->failed))
		gap = CSPERF_GAP_FAULT;
	source->failed = false;
	if (source->sink)
		csperf_source_publish(source);
	if (source->sink && !csperf_sink_leave(source->sink, source, flush || gap, gap))
		source->sink = NULL;
	if (unlikely(gap))
		csperf_sink_lose(path ? path->sink->sink : NULL, source->request.aux, gap, 0);
}

/* Returns why the tracer may not start, if so. */
static enum csperf_gap source_refusal(struct csperf_source *source)
{
	const struct csperf_aux *aux = source->request.aux;
	struct csperf_path *path = source->request.path;

	if (source->request.gap)
		return source->request.gap;
	if (!READ_ONCE(path->connected))
		return CSPERF_GAP_REMOVED;
	if (source->failed || csperf_node_is_resting(path->tracer) ||
	    (unlikely(path->sleeps != source->sleeps) && csperf_path_wake(path, source->sleeps)))
		return CSPERF_GAP_FAULT;

	/* Until it has lost trace, a full buffer may yet get room before the drain. */
	if (likely(!READ_ONCE(aux->last_gap)) ||
	    csperf_aux_room(aux) >= min_t(size_t, aux->size / 16, SZ_32K))
		return CSPERF_GAP_NONE;
	if (!csperf_aux_is_stuck(aux))
		return CSPERF_GAP_FULL;

	/* The room comes back when the sink that is stuck starts again. */
	return aux->stuck == &path->sink->sink->stuck ? CSPERF_GAP_NONE : CSPERF_GAP_FAULT;
}

/* Gets a halted source going, or marks why not. */
static void source_run(struct csperf_source *source)
{
	enum csperf_gap gap;

	/* The drain in progress may commit trace to the buffer. */
	if (!hlist_unhashed(&source->link) && !csperf_sink_resume(source->sink, source))
		source_leave(source, true, CSPERF_GAP_FAULT);
	csperf_source_publish(source);

	gap = source_refusal(source);
	if (!gap && hlist_unhashed(&source->link)) {
		source->sink = source->request.path->sink->sink;
		if (!csperf_sink_join(source->sink, source))
			gap = CSPERF_GAP_FAULT;
	}
	if (unlikely(gap)) {
		source_leave(source, true, gap);
		csperf_source_publish(source);
	} else {
		if (unlikely(!source->request.announced))
			source->request.announced = source->client->announce(&source->request);
		WRITE_ONCE(source->request.aux->last_gap, CSPERF_GAP_NONE);
	}
}

void csperf_source_start(struct csperf_source *source, const struct csperf_request *request,
			 struct csperf_config *config)
{
	if (!source_enter(source))
		return;

	if (source->sink && source->request.owner != request->owner)
		source_leave(source, true, CSPERF_GAP_NONE);
	source->request = *request;
	source->config = config;
	source_run(source);
	source_arm_and_exit(source);
}

/*
 * With @flush, no trace of the source stays in the sink. @gap is marked if it was running.
 * Returns false, having done nothing, from an NMI or a tracepoint of ours.
 */
bool csperf_source_stop(struct csperf_source *source, bool flush, enum csperf_gap gap)
{
	if (in_nmi() || !source_enter(source))
		return false;

	if (source->config) {
		source_leave(source, flush, source->running ? gap : CSPERF_GAP_NONE);
		source->client->publish(&source->request, true);
		source->config = NULL;
	}
	source_exit(source);

	return true;
}

/* Turns the tracer off or on within a request. Safe in NMI. */
void csperf_source_pause(struct csperf_source *source, bool paused)
{
	WRITE_ONCE(source->request.paused, paused);
	if (source_enter(source))
		source_exit(source);
}

/* Pauses for another CPU's drain, or goes on after a power-down. */
void csperf_source_interrupt(struct csperf_source *source)
{
	if (!source->config || !source_enter(source))
		return;

	source_halt(source);
	source_run(source);
	source_arm_and_exit(source);
}

/* The timer has fired, or with @due the sink's interrupt. A source that has left still looks. */
void csperf_source_tick(struct csperf_source *source, bool due)
{
	unsigned int drain_us = READ_ONCE(csperf_drain_us);

	if (!source_enter(source))
		return;

	csperf_source_publish(source);
	if (source->sink && (due || drain_us != CSPERF_DRAIN_OFF) &&
	    csperf_sink_look(source->sink, due || drain_us != CSPERF_DRAIN_AUTO)) {
		source_halt(source);
		/* The next window is to have all the room that there is by now. */
		if (source->config)
			source->client->publish(&source->request, false);
		csperf_sink_drain(source->sink, source);
	}
	if (source->config && (!source->running || source->failed)) {
		source_halt(source);
		source_run(source);
	}
	source_arm_and_exit(source);
}

/* Publishes all trace so far, and goes on if the path allows. A request for @forget ends. */
void csperf_source_flush(struct csperf_source *source, const struct csperf_aux *forget)
{
	if (!source->request.aux || !source_enter(source))
		return;

	source_leave(source, true, CSPERF_GAP_NONE);
	if (source->config)
		source->client->publish(&source->request, true);
	if (forget == source->request.aux) {
		source->request = (struct csperf_request) {};
		source->config = NULL;
	}
	if (source->config)
		source_run(source);
	source_arm_and_exit(source);
}

/* The CPU is about to power down, and so may the devices near it. None may hold trace then. */
void csperf_source_sleep(struct csperf_source *source)
{
	source->sleeps++;
	if (!source->sink || !source_enter(source))
		return;

	source_leave(source, source->request.path->buffered, CSPERF_GAP_NONE);
	csperf_source_publish(source);
	source_exit(source);
}
