/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _CSPERF_FW_H
#define _CSPERF_FW_H

#include "core/graph.h"

/* All return 0, -ENOMEM, or -ENOLINK for an ETR with a bad link to its CATU. */
int csperf_fw_read_ports(struct csperf_node *node, struct csperf_why *why);

/* For the readers, one for each kind of firmware. */
unsigned int csperf_fw_port_limit(const struct csperf_desc *desc, bool out);
int csperf_fw_add_port(struct csperf_node *node, bool out, u32 nr, const void *self,
		       const void *remote, bool mutual);
int csperf_of_read_side(struct csperf_node *node, bool out);
int csperf_acpi_read_side(struct csperf_node *node, bool out);

#endif /* _CSPERF_FW_H */
