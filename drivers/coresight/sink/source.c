// SPDX-License-Identifier: GPL-2.0-only
/*
 * A CPU's side of tracing: its tracer, its place on a sink, and when to publish.
 *
 * Only the traced CPU can publish, and a thread's trace only the thread. So a
 * stop drains the sink and publishes before it returns, unless the trace may
 * linger: then only the tracer is turned off, and if the request starts again
 * before the next drain, only the tracer is turned on.
 *
 * A source is touched only by its own CPU, with interrupts off.
 */
#include "source.h"
#include "trace.h"

/* How often to try again when there is no room or a device has failed. */
#define RETRY_NS	NSEC_PER_MSEC

unsigned int csperf_drain_us = CSPERF_DRAIN_AUTO;

void csperf_source_init(struct csperf_source *source, const struct csperf_source_client *client,
			void (*kick)(struct csperf_member *member))
{
	*source = (struct csperf_source) { .client = client, .member.kick = kick };
	INIT_LIST_HEAD(&source->member.link);
}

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
	return source->member.running && !source->failed && !READ_ONCE(source->paused);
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

/* Nanoseconds until the source needs attention, or 0 for never. */
static u64 source_delay(const struct csperf_source *source)
{
	const struct csperf_request *request = &source->request;
	unsigned int drain_us = READ_ONCE(csperf_drain_us);

	if (!source->config)
		return request->aux ? CSPERF_PACE_MAX_NS : 0;
	if (unlikely(!source->member.running))
		return !request->gap && READ_ONCE(request->path->connected) ? RETRY_NS : 0;
	if (drain_us != CSPERF_DRAIN_AUTO)
		return drain_us == CSPERF_DRAIN_OFF ? 0 : (u64)drain_us * NSEC_PER_USEC;
	if (source->sink->node->desc.kind == CSPERF_TRBE && !csperf_sink_spills(source->sink))
		return 0;

	return csperf_pace_interval(&source->sink->pace);
}

static void source_arm_and_exit(struct csperf_source *source)
{
	u64 delay = source_delay(source);

	if (delay)
		source->client->arm(source, delay);
	source_exit(source);
	if (unlikely(source->failed))
		source->client->arm(source, RETRY_NS);
}

static void source_halt(struct csperf_source *source)
{
	if (source->tracing)
		tracer_switch(source, false);
	/* Pairs with sink_pause(). */
	smp_store_release(&source->member.running, false);
}

/* No sink may hold trace for the buffer. */
static void source_lose(struct csperf_source *source, enum csperf_gap cause)
{
	struct csperf_path *path = source->request.path;

	csperf_window_lose(path ? path->sink->sink->windows : NULL, source->request.aux, cause);
}

/* Learns what room the reader has made, if the next drain may need it. */
static void source_look_for_room(struct csperf_source *source)
{
	if (source->sink &&
	    (csperf_sink_spills(source->sink) || csperf_aux_is_tight(source->request.aux)))
		source->client->publish(source, false);
}

/* Gets all trace so far into the buffer. */
static void source_settle(struct csperf_source *source)
{
	source_halt(source);
	source_look_for_room(source);
	if (source->sink)
		csperf_sink_leave(source->sink, &source->member);
	source->sink = NULL;

	if (unlikely(source->failed))
		source_lose(source, CSPERF_GAP_FAULT);
	source->failed = false;
}

/* And tells the reader. That is the end of a request that has been stopped. */
static void source_publish_all(struct csperf_source *source)
{
	source_settle(source);
	source->client->publish(source, true);
	if (!source->config)
		source->request = (struct csperf_request) {};
}

/* Returns why the tracer may not start, if so. */
static enum csperf_gap source_join(struct csperf_source *source)
{
	struct csperf_path *path = source->request.path;
	int ret;

	if (source->request.gap)
		return source->request.gap;
	if (!READ_ONCE(path->connected))
		return CSPERF_GAP_REMOVED;
	if (source->failed || csperf_node_is_resting(path->tracer) ||
	    (unlikely(path->sleeps != source->sleeps) && csperf_path_wake(path, source->sleeps)))
		return CSPERF_GAP_FAULT;

	ret = csperf_sink_join(path->sink->sink, &source->member);
	if (ret)
		return ret == -ENOSPC ? CSPERF_GAP_FULL : CSPERF_GAP_FAULT;
	source->sink = path->sink->sink;
	source->client->announce(source);

	return CSPERF_GAP_NONE;
}

/* Gets a halted source going, or marks why not: after all the trace that is on its way. */
static void source_run(struct csperf_source *source)
{
	enum csperf_gap gap = source_join(source);

	if (unlikely(gap) && source->sink) {
		source_settle(source);
		source->client->publish(source, false);
		gap = source_join(source);
	}
	if (unlikely(gap)) {
		source_lose(source, gap);
		source->client->publish(source, false);
	}
}

/* Begins to trace. Without a @request, it takes up the one that lingers; else none may. */
void csperf_source_start(struct csperf_source *source, const struct csperf_request *request,
			 struct csperf_config *config, bool paused)
{
	struct csperf_member *member = &source->member;

	if (!source_enter(source))
		return;

	source->config = config;
	WRITE_ONCE(source->paused, paused);
	if (request) {
		source->request = *request;
		member->aux = request->aux;
		member->dma = request->dma;
		member->id = request->id;
		member->kernel = config->features & CSPERF_KERNEL;
		source_run(source);
	} else if (source->failed || !csperf_sink_rejoin(source->sink, member)) {
		source->client->publish(source, false);
		source_run(source);
	}
	source_arm_and_exit(source);
}

/* Returns false, having done nothing, from an NMI or a tracepoint of ours. */
bool csperf_source_stop(struct csperf_source *source, enum csperf_stop how)
{
	bool was_running = source->member.running;

	if (in_nmi() || !source_enter(source))
		return false;

	source_halt(source);
	source->config = NULL;
	if (how == CSPERF_STOP_CUT && was_running) {
		source_settle(source);
		source_lose(source, CSPERF_GAP_REMOVED);
	}
	/* Without the timer, switches are the only drains. */
	if (source->request.aux && (how != CSPERF_STOP_LINGER || !was_running ||
				    READ_ONCE(csperf_drain_us) == CSPERF_DRAIN_OFF))
		source_publish_all(source);
	source_arm_and_exit(source);

	return true;
}

/* Turns the tracer off or on within a request. Safe in NMI. */
void csperf_source_pause(struct csperf_source *source, bool paused)
{
	WRITE_ONCE(source->paused, paused);
	if (source_enter(source))
		source_exit(source);
}

/* Turns the tracer off until csperf_source_resume(), so that no drain waits for this CPU. */
void csperf_source_yield(struct csperf_source *source)
{
	if (!source_enter(source))
		return;
	source_halt(source);
	source_exit(source);
}

/* Publishes the last drain's trace while the present one stops the sink, and joins again. */
void csperf_source_resume(struct csperf_source *source)
{
	if (!source_enter(source))
		return;
	if (source->config && !source->member.running) {
		source->client->publish(source, false);
		source_run(source);
	}
	source_arm_and_exit(source);
}

/* The timer has fired, or with @due the sink's interrupt. */
void csperf_source_tick(struct csperf_source *source, bool due)
{
	unsigned int drain_us = READ_ONCE(csperf_drain_us);

	if (!source->request.aux || !source_enter(source))
		return;

	source_look_for_room(source);
	if (!source->config) {
		source_publish_all(source);
	} else if (!source->member.running || source->failed || due ||
		   (drain_us == CSPERF_DRAIN_AUTO ? csperf_sink_is_due(source->sink) :
						    drain_us != CSPERF_DRAIN_OFF)) {
		source_halt(source);
		if (source->sink)
			csperf_sink_drain(source->sink, &source->member);
		source->client->publish(source, false);
		source_run(source);
	} else if (csperf_aux_has_news(source->request.aux)) {
		source->client->publish(source, false);
	}
	source_arm_and_exit(source);
}

/*
 * Publishes all trace so far, and goes on if the path allows. A request whose
 * event or buffer is @forget ends.
 */
void csperf_source_flush(struct csperf_source *source, const void *forget)
{
	const struct csperf_request *request = &source->request;

	if (!request->aux || !source_enter(source))
		return;

	source_halt(source);
	if (forget == request->event || forget == request->aux)
		source->config = NULL;
	source_publish_all(source);
	if (source->config) {
		source->client->publish(source, false);
		source_run(source);
	}
	source_arm_and_exit(source);
}

/*
 * The CPU is about to power down, and so may the devices near it. None may hold
 * trace then, and nothing may linger, as the CPU would be slow to publish it.
 */
void csperf_source_sleep(struct csperf_source *source)
{
	source->sleeps++;
	if (!source->sink || !source_enter(source))
		return;

	source_halt(source);
	if (!source->config || source->request.path->buffered)
		source_publish_all(source);
	source_exit(source);
}
