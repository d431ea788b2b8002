/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_LOG_H
#define _CSPERF_LOG_H

#include <linux/compiler.h>

#define CSPERF_LINE_MAX		192
#define CSPERF_NO_MEMORY	"no memory to set up the recording; free some and try again"

/* Why something was refused. Only the caller knows whether that is worth a log line. */
struct csperf_why {
	char text[CSPERF_LINE_MAX];
};

__printf(3, 4) int csperf_explain(struct csperf_why *why, int err, const char *fmt, ...);
__printf(1, 2) void csperf_log(const char *fmt, ...);
void csperf_log_refusal(const struct csperf_why *why);
void csperf_log_exit(void);

#endif /* _CSPERF_LOG_H */
