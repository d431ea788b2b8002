/* SPDX-License-Identifier: GPL-2.0-only */
/* OpenCSD, as the judge of what the model writes. */
#ifndef TESTS_OPENCSD_H
#define TESTS_OPENCSD_H

#include <opencsd/c_api/opencsd_c_api.h>

#include "rig.h"

#define MAX_STREAM	0x20000

struct stream {
	size_t len;
	uint8_t bytes[MAX_STREAM];
};

struct image {
	uint64_t address;
	const uint32_t *code;
	size_t size;
};

/* The bytes of the whole packets that @frames hold under @id. */
const struct stream *deframe(const void *frames, size_t len, uint8_t id);

/* Decodes etm0's trace in the usual buffer of the stopped ETR, or of an ETE's TRBE. */
void decode(const struct image *images, size_t count, FnTraceElemIn element);

#endif
