/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_BUFFER_H
#define _CSPERF_BUFFER_H

#include <linux/perf_event.h>

#include "announce.h"
#include "aux/output.h"
#include "session.h"
#include "sink/source.h"

/**
 * struct csperf_buffer - an AUX buffer
 * @aux: the sinks' view of it
 * @session: that of the event that mapped it. Other events may be redirected
 *	here, and they too use its paths and IDs.
 * @output: perf's side of it
 * @rcu: for the sake of @output
 * @announcer: which CPUs have sent their HW_ID
 * @cpu: the last that began to trace into it, or the session's
 * @dying: it is being freed
 * @late_wakeup: the reader may sleep on while the buffer is too full to use
 * @told: the user has been told that an inherited event is kept out
 * @last_sink: the sink of the latest trace
 * @maps: room for a mapping for each of the session's CPUs; those on one sink share the first
 * @map_of: each CPU's mapping, or NULL
 */
struct csperf_buffer {
	struct csperf_aux aux;
	struct csperf_session *session;
	struct csperf_aux_output output;
	struct rcu_head rcu;
	struct csperf_announcer announcer;
	int cpu;
	bool dying;
	bool late_wakeup;
	bool told;
	struct csperf_sink *last_sink;
	struct csperf_dma *maps;
	struct csperf_dma *map_of[];
};

void *csperf_buffer_setup(struct perf_event *event, void **pages, int nr_pages, bool overwrite);
void csperf_buffer_free(void *aux);

bool csperf_buffer_prepare(struct perf_event *event, struct csperf_request *request);
bool csperf_buffer_serves(const struct csperf_request *request);
void csperf_buffer_publish(const struct csperf_request *request, bool last);
void csperf_buffer_announce(const struct csperf_request *request);

#endif /* _CSPERF_BUFFER_H */
