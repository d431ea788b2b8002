/* SPDX-License-Identifier: GPL-2.0-only */
/* A perf event of our own, with its buffers, for what the perf tool is too slow to do. */
#ifndef CSTRACE_RING_H
#define CSTRACE_RING_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "util.h"

/* An event that counts nothing, and that any user may open. The arguments are more fields. */
#define DUMMY_ATTR(...) \
	((struct perf_event_attr){ \
		.type = PERF_TYPE_SOFTWARE, .size = sizeof(struct perf_event_attr), \
		.config = PERF_COUNT_SW_DUMMY, .exclude_kernel = 1, .exclude_hv = 1, __VA_ARGS__ \
	})

struct event_ring {
	int fd;
	struct perf_event_mmap_page *page;
	u8 *aux;		/* or NULL */
};

struct aux_record {
	struct perf_event_header header;
	u64 offset, size, flags;
};

int ring_open(struct event_ring *ring, struct perf_event_attr *attr, pid_t pid, int cpu,
	      size_t pages, size_t aux_bytes);
bool ring_next(struct event_ring *ring, struct buf *record);
void ring_take_trace(struct event_ring *ring, const struct buf *record, struct buf *trace);
void ring_close(struct event_ring *ring);

static inline struct aux_record aux_record_of(const struct buf *record)
{
	struct aux_record aux;

	memcpy(&aux, record->data, sizeof(aux));
	return aux;
}

#endif
