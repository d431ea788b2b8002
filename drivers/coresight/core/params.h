/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_PARAMS_H
#define _CSPERF_PARAMS_H

struct csperf_ids;

void csperf_params_apply_to(struct csperf_ids *ids);

#endif /* _CSPERF_PARAMS_H */
