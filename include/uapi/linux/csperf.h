/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * What the cs_etm PMU adds to the records that perf stores.
 *
 * Trace that could not be delivered is marked, at the place where it is
 * missing, by an empty PERF_RECORD_AUX with PERF_AUX_FLAG_PARTIAL. Four flag
 * bits that perf ignores give the cause.
 */
#ifndef _UAPI_LINUX_CSPERF_H
#define _UAPI_LINUX_CSPERF_H

#define CSPERF_AUX_GAP_SHIFT	16
#define CSPERF_AUX_GAP_MASK	0xf0000

/* Where recordings of version 1 have the cause: in perf's byte for the trace format. */
#define CSPERF_AUX_V1_GAP_SHIFT	12
#define CSPERF_AUX_V1_GAP_MASK	0xf000

/**
 * enum csperf_gap - why trace is missing
 * @CSPERF_GAP_NONE: no cause given
 * @CSPERF_GAP_FULL: the AUX buffer was full, as its reader fell behind
 * @CSPERF_GAP_OVERRUN: the sink wrapped before it was drained
 * @CSPERF_GAP_NO_PATH: the task ran on a CPU that the recording cannot trace
 * @CSPERF_GAP_NO_ID: the sink had no trace ID left for the CPU
 * @CSPERF_GAP_FAULT: a trace device misbehaved
 * @CSPERF_GAP_REMOVED: a device on the path was unbound, suspended or taken offline
 * @CSPERF_GAP_BUSY: the CPU traced the kernel, and did not pause in time for a drain
 */
enum csperf_gap {
	CSPERF_GAP_NONE,
	CSPERF_GAP_FULL,
	CSPERF_GAP_OVERRUN,
	CSPERF_GAP_NO_PATH,
	CSPERF_GAP_NO_ID,
	CSPERF_GAP_FAULT,
	CSPERF_GAP_REMOVED,
	CSPERF_GAP_BUSY,
};

#endif /* _UAPI_LINUX_CSPERF_H */
