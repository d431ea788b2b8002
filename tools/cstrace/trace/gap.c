// SPDX-License-Identifier: GPL-2.0-only
#include <linux/csperf.h>
#include <linux/perf_event.h>

#include "trace/gap.h"

static const struct {
	const char *name, *detail;
} words[NR_GAP_CAUSES] = {
	[GAP_FULL] = { "buffer full", "perf did not read in time; try a larger -m,SIZE" },
	[GAP_OVERRUN] = { "sink overrun", "the sink wrapped before it was drained" },
	[GAP_NO_PATH] = { "no path", "the task ran on a CPU that this recording cannot trace" },
	[GAP_NO_ID] = { "no trace ID", "the sink had no ID left for this CPU" },
	[GAP_FAULT] = { "device fault", "a trace device misbehaved; see the kernel's log" },
	[GAP_REMOVED] = { "device removed", "a device on the path was unbound or suspended" },
	[GAP_BUSY] = { "sink busy", "the CPU did not pause in time for a drain of its sink" },
	[GAP_PARTIAL] = { "partial", "the driver lost trace and gave no cause" },
	[GAP_RECORDS_LOST] = { "records lost", "perf's data buffer was full; enlarge it with -m" },
	[GAP_TRUNCATED] = { "truncated file", "the file lacks trace that the kernel delivered" },
	[GAP_OVERWRITTEN] = { "overwritten", "a snapshot keeps only the newest trace" },
	[GAP_UNKNOWN_ID] = { "unknown trace ID", "no recorded CPU has the ID of these bytes" },
	[GAP_NO_SYNC] = { "no sync", "bytes before the first sync cannot be decoded" },
	[GAP_OVERFLOW] = { "overflow", "the tracer made trace faster than it could send it" },
	[GAP_DECODE] = { "decode error", "a bad packet; skipped to the next sync" },
	[GAP_IMAGE] = { "missing image", "code ran where no mapping was recorded" },
	[GAP_AMBIGUOUS] = { "ambiguous image", "the trace does not show when code was replaced" },
	[GAP_UNKNOWN_THREAD] = { "unknown thread", "neither context IDs nor switches name it" },
	[GAP_UNSUPPORTED] = { "unsupported", "conditional or data trace" },
};

enum gap_cause gap_from_aux_flags(u64 flags)
{
	static const enum gap_cause causes[] = {
		[CSPERF_GAP_NONE] = GAP_PARTIAL,
		[CSPERF_GAP_FULL] = GAP_FULL,
		[CSPERF_GAP_OVERRUN] = GAP_OVERRUN,
		[CSPERF_GAP_NO_PATH] = GAP_NO_PATH,
		[CSPERF_GAP_NO_ID] = GAP_NO_ID,
		[CSPERF_GAP_FAULT] = GAP_FAULT,
		[CSPERF_GAP_REMOVED] = GAP_REMOVED,
		[CSPERF_GAP_BUSY] = GAP_BUSY,
	};
	size_t code = (flags & CSPERF_AUX_GAP_MASK) >> CSPERF_AUX_GAP_SHIFT |
		      (flags & CSPERF_AUX_V1_GAP_MASK) >> CSPERF_AUX_V1_GAP_SHIFT;

	if (flags & PERF_AUX_FLAG_PARTIAL)
		return code < ARRAY_SIZE(causes) ? causes[code] : GAP_PARTIAL;
	if (flags & PERF_AUX_FLAG_TRUNCATED)
		return GAP_FULL;
	return flags & PERF_AUX_FLAG_COLLISION ? GAP_OVERRUN : GAP_NONE;
}

const char *gap_name(const struct gap *gap)
{
	return words[gap->cause].name;
}

const char *gap_detail(const struct gap *gap)
{
	return gap->detail ? gap->detail : words[gap->cause].detail;
}
