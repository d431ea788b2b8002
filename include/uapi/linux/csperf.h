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

#include <linux/types.h>

#define CSPERF_AUX_GAP_SHIFT	16
#define CSPERF_AUX_GAP_MASK	0xf0000

/*
 * perf copies (head - previous head) mod size bytes of a snapshot buffer, and the
 * driver never learns when. So each stop of the event moves the head on by the
 * buffer's whole size, and describes the contents anew, with these records:
 *
 * 1. The older trace, from the write position up, if the buffer has wrapped.
 * 2. The newer trace, up to the write position. It begins with a sync.
 * 3. The buffer's last 16 bytes, which hold no trace. This has CSPERF_AUX_LAST.
 *
 * Only those of the last stop before a snapshot lie in the block that perf stores.
 * Each of them, and each gap, has CSPERF_AUX_COUNTED and the number of bytes that
 * the buffer had ever taken in at its end, in units of 16. By that count a reader
 * can leave out what an earlier snapshot has, and tell which stop a byte is from.
 */
#define CSPERF_AUX_COUNTED	0x100000
#define CSPERF_AUX_LAST		0x200000
#define CSPERF_AUX_COUNT_SHIFT	24

/* All the trace that is new in this record is of the thread that the record names. */
#define CSPERF_AUX_ONE_THREAD	0x400000

/*
 * A decoder needs the time at which a record's trace ended, to know what was mapped
 * then and which buffer's trace came first. That is the record's own time, unless CPUs
 * share the sink, as they run on before it is written. It then has the lag, in ns.
 *
 * A record with CSPERF_AUX_COUNTED has no room for that, and a thread's buffer may have
 * no times. So there an empty record with CSPERF_AUX_DEFERRED goes first. Its place and
 * lag stand for the records of a snapshot's stop, or for the next if that has the flag.
 */
#define CSPERF_AUX_LAG_SHIFT	24
#define CSPERF_AUX_DEFERRED	0x800000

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

/* What a decoder needs to know of a tracer, for trace that perf has not recorded. */
struct csperf_tracer_regs {
	__u32 configr;
	__u32 idr0, idr1, idr2, idr8;
	__u32 authstatus;
	__u32 devarch;
	__s32 ts_source;	/* 1 if timestamps are the virtual counter's; -1 if unknown */
};

#endif /* _UAPI_LINUX_CSPERF_H */
