/* SPDX-License-Identifier: GPL-2.0-only */
/* AUX buffers and formatter frames for tests, with a plain reader to judge the core's by. */
#ifndef _CSPERF_KUNIT_STREAM_H
#define _CSPERF_KUNIT_STREAM_H

#include <kunit/test.h>

#include "sink/aux.h"
#include "sink/frames.h"

/* An AUX buffer, and perf's side of it. */
struct test_buffer {
	struct csperf_aux aux;
	u64 head;
	u64 tail;
};

/* Zeroed memory, which is physically contiguous and goes with the test. */
void *test_memory(struct kunit *test, size_t size);
/* An empty buffer, made of contiguous runs of @run bytes in reverse order. */
struct test_buffer *test_buffer_of_runs(struct kunit *test, size_t size, size_t run);
struct test_buffer *test_buffer(struct kunit *test, size_t size, bool overwrite);
/* Does what perf does with the buffer's next gap or trace. Returns whether there was one. */
bool test_pop(struct test_buffer *buffer, struct csperf_record *record);

/* Copies out the bytes that belong to @id, and returns how many there are. */
size_t stream_extract(const u8 *frames, size_t size, u8 id, u8 *bytes);

/* The buffer's next record must be this. */
void expect_record(struct kunit *test, struct test_buffer *buffer, u64 size);
void expect_gap(struct kunit *test, struct test_buffer *buffer, enum csperf_gap gap);
#define expect_no_record(test, buffer)	expect_gap(test, buffer, CSPERF_GAP_NONE)

#endif /* _CSPERF_KUNIT_STREAM_H */
