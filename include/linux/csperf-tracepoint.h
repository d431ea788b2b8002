/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finding one of the kernel's tracepoints that is not exported.
 */
#ifndef _LINUX_CSPERF_TRACEPOINT_H
#define _LINUX_CSPERF_TRACEPOINT_H

#include <linux/string.h>
#include <linux/tracepoint.h>

struct csperf_tracepoint_search {
	const char *name;
	struct tracepoint *found;
};

static inline void csperf_tracepoint_match(struct tracepoint *tracepoint, void *data)
{
	struct csperf_tracepoint_search *search = data;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

/* Returns NULL if the kernel has none of that name. */
static inline struct tracepoint *csperf_tracepoint(const char *name)
{
	struct csperf_tracepoint_search search = { name };

	if (IS_ENABLED(CONFIG_TRACEPOINTS))
		for_each_kernel_tracepoint(csperf_tracepoint_match, &search);

	return search.found;
}

#endif /* _LINUX_CSPERF_TRACEPOINT_H */
