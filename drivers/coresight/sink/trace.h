/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM csperf

#if !defined(_CSPERF_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _CSPERF_TRACE_H

#include <linux/tracepoint.h>
#include <uapi/linux/csperf.h>

#include "core/graph.h"

DECLARE_EVENT_CLASS(csperf_tracer,
		    TP_PROTO(const struct csperf_node *sink, u8 id),
		    TP_ARGS(sink, id),
		    TP_STRUCT__entry(__string(sink, csperf_node_name(sink))
				     __field(u8, id)),
		    TP_fast_assign(__assign_str(sink);
				   __entry->id = id;),
		    TP_printk("sink=%s id=%#x", __get_str(sink), __entry->id)
);

DEFINE_EVENT(csperf_tracer, csperf_start,
	     TP_PROTO(const struct csperf_node *sink, u8 id),
	     TP_ARGS(sink, id)
);

DEFINE_EVENT(csperf_tracer, csperf_stop,
	     TP_PROTO(const struct csperf_node *sink, u8 id),
	     TP_ARGS(sink, id)
);

TRACE_EVENT(csperf_drain,
	    TP_PROTO(const struct csperf_node *sink, size_t bytes, bool direct, bool scattered),
	    TP_ARGS(sink, bytes, direct, scattered),
	    TP_STRUCT__entry(__string(sink, csperf_node_name(sink))
			     __field(size_t, bytes)
			     __field(bool, direct)
			     __field(bool, scattered)),
	    TP_fast_assign(__assign_str(sink);
			   __entry->bytes = bytes;
			   __entry->direct = direct;
			   __entry->scattered = scattered;),
	    TP_printk("sink=%s bytes=%zu direct=%d scattered=%d", __get_str(sink),
		      __entry->bytes, __entry->direct, __entry->scattered)
);

/* The values of the causes are fixed, as recordings hold them. */
TRACE_EVENT(csperf_loss,
	    TP_PROTO(const char *sink, enum csperf_gap cause),
	    TP_ARGS(sink, cause),
	    TP_STRUCT__entry(__string(sink, sink)
			     __field(unsigned int, cause)),
	    TP_fast_assign(__assign_str(sink);
			   __entry->cause = cause;),
	    TP_printk("sink=%s cause=%s", __get_str(sink),
		      __print_symbolic(__entry->cause, { 1, "full" }, { 2, "overrun" },
				       { 3, "no_path" }, { 4, "no_id" }, { 5, "fault" },
				       { 6, "removed" }, { 7, "busy" }))
);

#endif /* _CSPERF_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH sink
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
