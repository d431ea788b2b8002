// SPDX-License-Identifier: GPL-2.0-only
/* Splitting formatter frames between owners, and making frames of raw trace. */
#include <linux/prandom.h>

#include "stream.h"

#define OWNERS		3
#define IDS		6
#define STREAM_SIZE	SZ_4K

/* The IDs 1 and 5 have the first owner, 2 and 3 the next two, and 4 none. */
static const u8 owner_of[CSPERF_FRAME_IDS] = { 0, 1, 2, 3, 0, 1 };

struct rig {
	struct csperf_output outputs[OWNERS + 1];
	u8 frames[STREAM_SIZE], split[OWNERS][STREAM_SIZE], want[STREAM_SIZE], got[STREAM_SIZE];
};

static struct rig *make_rig(struct kunit *test)
{
	struct rig *rig = test_memory(test, sizeof(*rig));

	for (int i = 0; i < OWNERS; i++)
		rig->outputs[i + 1] = (struct csperf_output) { rig->split[i], STREAM_SIZE };
	return rig;
}

static void expect_bytes(struct kunit *test, struct rig *rig, u8 id, const void *want, size_t size)
{
	for (int owner = 1; owner <= OWNERS; owner++) {
		struct csperf_output *output = &rig->outputs[owner];
		size_t count = stream_extract(output->base, output->at, id, rig->got);

		KUNIT_ASSERT_EQ(test, count, owner == owner_of[id] ? size : 0);
		KUNIT_EXPECT_MEMEQ(test, rig->got, want, count);
	}
}

static void a_frame_worked_out_by_hand(struct kunit *test)
{
	static const u8 frame[] = {
		0x03, 0xa1, 0xa2, 0xa4,	/* ID 1; the even byte's low bit is in the last byte */
		0x05, 0xa5, 0xb0, 0xb1,	/* ID 2, from the byte after next */
		0x01, 0xee, 0x03, 0xa6,	/* padding, and then ID 1 at once */
		0x09, 0xdd, 0x07, 0x06,	/* ID 4, which is nobody's; ID 3 for the next frame */
	};
	struct rig *rig = make_rig(test);

	csperf_split(frame, sizeof(frame), owner_of, rig->outputs);
	expect_bytes(test, rig, 1, "\xa1\xa3\xa4\xa5\xa6", 5);
	expect_bytes(test, rig, 2, "\xb0\xb1", 2);
	expect_bytes(test, rig, 3, "", 0);
	KUNIT_EXPECT_MEMEQ(test, rig->split[1], "\1\0\0\0\5\0\xb0\xb1\1\0\1\0\1\0\1\4", 16);
}

static void every_length_is_framed(struct kunit *test)
{
	struct rig *rig = make_rig(test);

	for (unsigned int i = 0; i < STREAM_SIZE; i++)
		rig->want[i] = 0xff - 7 * i;
	for (unsigned int size = 0; size <= 3 * CSPERF_GROUP_BYTES; size++) {
		size_t framed = csperf_frame(rig->frames, rig->want, size, 0x6f);

		KUNIT_ASSERT_LE(test, framed, CSPERF_FRAME_SIZE +
				DIV_ROUND_UP(size, CSPERF_GROUP_BYTES) * CSPERF_GROUP_SIZE);
		KUNIT_ASSERT_EQ(test, stream_extract(rig->frames, framed, 0x6f, rig->got), size);
		KUNIT_ASSERT_MEMEQ(test, rig->got, rig->want, size);
	}
}

/* Any bytes are valid frames. One even byte in @rarity is made an ID. */
static void randomise(u8 *frames, unsigned int seed, unsigned int rarity)
{
	struct rnd_state random;

	prandom_seed_state(&random, seed);
	prandom_bytes_state(&random, frames, STREAM_SIZE);
	for (size_t at = 0; at < STREAM_SIZE; at += 2) {
		if (prandom_u32_state(&random) % rarity)
			frames[at] &= ~1;
		else
			frames[at] = 2 * (frames[at] / 2 % IDS) + 1;
	}
}

static void each_owner_gets_its_own_bytes_and_no_others(struct kunit *test)
{
	for (unsigned int seed = 1; seed <= 40; seed++) {
		struct rig *rig = make_rig(test);

		randomise(rig->frames, seed, 1 << seed % 8);
		csperf_split(rig->frames, STREAM_SIZE, owner_of, rig->outputs);
		for (u8 id = 1; id < IDS; id++)
			expect_bytes(test, rig, id, rig->want,
				     stream_extract(rig->frames, STREAM_SIZE, id, rig->want));

		/* Nor do they hide in the padding. */
		for (int i = 1; i <= OWNERS; i++) {
			struct csperf_output *output = &rig->outputs[i];
			size_t size = stream_extract(output->base, output->at, 0, rig->got);

			KUNIT_EXPECT_NULL(test, memchr_inv(rig->got, 0, size));
		}
	}
}

static void frames_outside_an_output_are_only_counted(struct kunit *test)
{
	struct rig *whole = make_rig(test), *part = make_rig(test);

	randomise(whole->frames, 1, 8);
	csperf_split(whole->frames, STREAM_SIZE, owner_of, whole->outputs);
	part->outputs[1] = (struct csperf_output) { part->split[0] + 32, 64, -48 };
	csperf_split(whole->frames, STREAM_SIZE, owner_of, part->outputs);

	KUNIT_EXPECT_EQ(test, part->outputs[1].at + 48, whole->outputs[1].at);
	KUNIT_EXPECT_NULL(test, memchr_inv(part->split[0], 0, 32));
	KUNIT_EXPECT_MEMEQ(test, part->split[0] + 32, whole->split[0] + 48, 64);
	KUNIT_EXPECT_NULL(test, memchr_inv(part->split[0] + 96, 0, STREAM_SIZE - 96));
	KUNIT_EXPECT_MEMEQ(test, part->split[1], whole->split[1], STREAM_SIZE);
}

static struct kunit_case frames_cases[] = {
	KUNIT_CASE(a_frame_worked_out_by_hand),
	KUNIT_CASE(every_length_is_framed),
	KUNIT_CASE(each_owner_gets_its_own_bytes_and_no_others),
	KUNIT_CASE(frames_outside_an_output_are_only_counted),
	{ }
};

static struct kunit_suite frames_suite = {
	.name = "csperf-frames",
	.test_cases = frames_cases,
};

kunit_test_suite(frames_suite);
