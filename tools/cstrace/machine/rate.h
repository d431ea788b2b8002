/* SPDX-License-Identifier: GPL-2.0-only */
/* Measuring how fast this machine's trace timestamps count, which no register tells. */
#ifndef CSTRACE_RATE_H
#define CSTRACE_RATE_H

double measure_timestamp_rate(void);

#endif
