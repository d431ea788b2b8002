/* SPDX-License-Identifier: GPL-2.0-only */
/* Comparing our decoder with OpenCSD. A difference is printed, and ends the program. */
#ifndef ORACLE_H
#define ORACLE_H

#include <opencsd/c_api/opencsd_c_api.h>

#include "trace/packet.h"

dcd_tree_handle_t oracle_create(const struct tracer *tracer, int flags, u8 *id);
u64 compare_packets(const struct tracer *tracer, const u8 *bytes, size_t len, const char *name);
u64 compare_random_packets(unsigned int streams);

#endif
