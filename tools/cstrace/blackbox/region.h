/* SPDX-License-Identifier: GPL-2.0-only */
/* A copy of the black box's region, and what is made of it. */
#ifndef CSTRACE_BLACKBOX_REGION_H
#define CSTRACE_BLACKBOX_REGION_H

#include <linux/csperf-blackbox.h>

#include "perfdata/perffile.h"
#include "program/image.h"

struct box {
	const u8 *bytes;
	size_t size;
	const struct csperf_box_header *header;
};

/* What "start" gives the kernel to keep, compressed. The kernel's lines of kallsyms follow. */
struct box_notes {
	struct build_id kernel;
};

/* A ring's trace, the oldest first. Some is missing between two parts. */
struct box_trace {
	struct buf parts[2];
};

/* region.c */
int box_check(struct box *box, u64 address);
const struct csperf_box_item *box_next(const struct box *box, const struct csperf_box_item *item,
				       enum csperf_box_item_type type);

static inline const void *box_item_bytes(const struct csperf_box_item *item)
{
	return item + 1;
}

/* Whether entry @index of the header is a CPU that was traced into @ring. */
static inline bool box_feeds(const struct box *box, u32 index, u32 ring)
{
	const struct csperf_box_cpu *cpu = &box->header->entries[index].cpu;

	return cpu->trace_id && cpu->ring == ring;
}

/* rings.c */
struct box_trace box_unroll(const struct box *box, u32 ring);

/* perfdata.c */
struct buf box_make_perf_data(const struct box *box, const struct box_trace *traces,
			      const struct build_id *kernel);

/* save.c */
int box_save(const struct box *box, const char *folder);

#endif
