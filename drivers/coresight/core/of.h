/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_OF_H
#define _CSPERF_OF_H

struct csperf_node;

int csperf_of_read_ports(struct csperf_node *node);

#endif /* _CSPERF_OF_H */
