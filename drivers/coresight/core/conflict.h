/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_CONFLICT_H
#define _CSPERF_CONFLICT_H

int csperf_conflict_init(void);
void csperf_conflict_exit(void);

#endif /* _CSPERF_CONFLICT_H */
