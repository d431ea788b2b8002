/* SPDX-License-Identifier: GPL-2.0-only */
/* From the sink ID in a HW_ID record back to the sink's name. */
#ifndef CSTRACE_SINKNAME_H
#define CSTRACE_SINKNAME_H

#include "util.h"

#define SINK_NAME_MAX	32

void sink_name(u32 sink, char name[SINK_NAME_MAX]);

#endif
