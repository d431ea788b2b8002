// SPDX-License-Identifier: GPL-2.0-only
/* A tracer sends a timestamp as it starts. So trace ourselves for an instant, and again later. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "machine/machine.h"
#include "machine/rate.h"
#include "machine/ring.h"
#include "trace/frames.h"
#include "trace/packet.h"

#define CONFIG_TIMESTAMP	BIT(28)
#define AUX_BYTES		BIT(17)
#define NR_TRIES		3	/* as we may be preempted between two readings */
#define SPAN_US			50000

/* A timestamp, and when it was taken, give or take @doubt; in seconds. */
struct reading {
	u64 timestamp;
	double time, doubt;
};

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static u64 timestamp_in(const struct buf *trace, bool raw)
{
	static const struct tracer tracer;
	struct deframer deframer = { .id = ID_NONE };
	const struct buf *stream = raw ? trace : NULL;
	u64 timestamp;

	if (!raw)
		deframe(&deframer, trace->data, trace->len);
	if (deframer.nr_streams)
		stream = &deframer.streams[deframer.order[0]];
	timestamp = stream ? first_timestamp(&tracer, stream->data, stream->len) : 0;
	deframer_free(&deframer);
	return timestamp;
}

/* The first in the ring, which is emptied. */
static u64 take_timestamp(struct event_ring *ring)
{
	struct buf record = {}, trace = {};
	u64 timestamp = 0;

	while (ring_next(ring, &record)) {
		if (load32(record.data) != PERF_RECORD_AUX)
			continue;
		trace.len = 0;
		ring_take_trace(ring, &record, &trace);
		if (!timestamp)
			timestamp = timestamp_in(&trace, aux_record_of(&record).flags &
							 PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW);
	}
	free(record.data);
	free(trace.data);
	return timestamp;
}

static struct reading read_both(struct event_ring *ring)
{
	struct reading best = {};

	for (int i = 0; i < NR_TRIES; i++) {
		double before = now(), after;
		u64 timestamp;

		ioctl(ring->fd, PERF_EVENT_IOC_ENABLE, 0);
		after = now();
		ioctl(ring->fd, PERF_EVENT_IOC_DISABLE, 0);
		timestamp = take_timestamp(ring);
		if (timestamp && (!best.timestamp || after - before < best.doubt))
			best = (struct reading){ timestamp, after, after - before };
	}
	return best;
}

/* In Hz. 0 if the tracers count by perf's clock, whose rate is known, or if it fails. */
double measure_timestamp_rate(void)
{
	const struct machine machine = { .root = "" };
	struct perf_event_attr attr = {
		.type = take_number(machine_text(&machine, PMU_DIR "/type"), 0),
		.size = sizeof(attr),
		.config = CONFIG_TIMESTAMP,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	struct reading first, second;
	struct event_ring ring;

	if (!attr.type || take_number(machine_text(&machine, PMU_DIR "/cpu0/ts_source"), -1) == 1 ||
	    ring_open(&ring, &attr, 0, -1, 1, AUX_BYTES))
		return 0;
	first = read_both(&ring);
	usleep(SPAN_US);
	second = read_both(&ring);
	ring_close(&ring);
	if (!first.timestamp || second.timestamp <= first.timestamp)
		return 0;
	return (double)(second.timestamp - first.timestamp) / (second.time - first.time);
}
