// SPDX-License-Identifier: GPL-2.0-only
/* See stream.h. */
#include "stream.h"

void *test_memory(struct kunit *test, size_t size)
{
	void *memory = kunit_kzalloc(test, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, memory);
	return memory;
}

struct csperf_ring *test_ring(struct kunit *test, size_t size, bool overwrite)
{
	struct csperf_ring *ring = test_memory(test, sizeof(*ring));

	ring->base = test_memory(test, size);
	ring->size = size;
	ring->overwrite = overwrite;
	csperf_ring_set_space(ring, 0, size);
	return ring;
}

void stream_frame(u8 *frame, u8 id, u8 value)
{
	memset(frame, value, CSPERF_FRAME_SIZE);
	frame[0] = 2 * id + 1;
	frame[CSPERF_FRAME_SIZE - 1] = 0;
}

size_t stream_extract(const u8 *frames, size_t size, u8 id, u8 *bytes)
{
	u8 now = 0, next = 0;
	size_t count = 0;

	for (size_t at = 0; at < size; at++) {
		unsigned int place = at % CSPERF_FRAME_SIZE;
		bool flag = frames[at | (CSPERF_FRAME_SIZE - 1)] & BIT(place / 2);

		if (place % 2 == 0 && frames[at] % 2) {
			next = frames[at] / 2;
			if (!flag)
				now = next;
			continue;
		}
		if (now == id && place != CSPERF_FRAME_SIZE - 1)
			bytes[count++] = frames[at] + (place % 2 == 0 && flag);
		now = next;
	}
	return count;
}

static void expect_next(struct kunit *test, struct csperf_ring *ring, struct csperf_record want)
{
	struct csperf_record record;

	KUNIT_EXPECT_EQ(test, csperf_ring_pop(ring, &record), want.size || want.gap);
	KUNIT_EXPECT_EQ(test, record.skip, want.skip);
	KUNIT_EXPECT_EQ(test, record.size, want.size);
	KUNIT_EXPECT_EQ(test, record.gap, want.gap);
}

void expect_record(struct kunit *test, struct csperf_ring *ring, u64 skip, u64 size)
{
	expect_next(test, ring, (struct csperf_record) { .skip = skip, .size = size });
}

void expect_gap(struct kunit *test, struct csperf_ring *ring, enum csperf_gap gap)
{
	expect_next(test, ring, (struct csperf_record) { .gap = gap });
}
