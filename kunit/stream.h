/* SPDX-License-Identifier: GPL-2.0-only */
/* Rings and formatter frames for tests, with a plain reader to judge the core's by. */
#ifndef _CSPERF_KUNIT_STREAM_H
#define _CSPERF_KUNIT_STREAM_H

#include <kunit/test.h>

#include "core/ring.h"

/* Zeroed memory, which is physically contiguous and goes with the test. */
void *test_memory(struct kunit *test, size_t size);
/* An empty ring whose reader is up to date. */
struct csperf_ring *test_ring(struct kunit *test, size_t size, bool overwrite);

/* Fills in a frame that starts with @id and has 14 bytes of an even @value. */
void stream_frame(u8 *frame, u8 id, u8 value);
/* Copies out the bytes that belong to @id, and returns how many there are. */
size_t stream_extract(const u8 *frames, size_t size, u8 id, u8 *bytes);

/* The ring's next record must be this. */
void expect_record(struct kunit *test, struct csperf_ring *ring, u64 skip, u64 size);
void expect_gap(struct kunit *test, struct csperf_ring *ring, enum csperf_gap gap);
#define expect_no_record(test, ring)	expect_gap(test, ring, CSPERF_GAP_NONE)

#endif /* _CSPERF_KUNIT_STREAM_H */
